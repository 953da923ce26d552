import { optionsOf } from "../../../shell/grammar.ts";
import { matches } from "../../../shell/match.ts";
import { has, lastValue, valuesOf } from "../../../shell/options.ts";
import type { Analysis, SimpleCommand } from "../../../shell/types.ts";
import { isKnown } from "../../../shell/unknown.ts";
import { commandsBefore, isMadeAgain, isOnThisMachine, isStartedAgain } from "../line.ts";
import { defineFamily } from "../rule.ts";
import { namesProduction } from "../verbs.ts";

const docker = "docker|podman|nerdctl|finch";
const kubectl = "kubectl|oc|k|kubecolor";

const picksOwn = (filter: string): boolean =>
  /^(name|label|ancestor|reference|publish|id)=.|^dangling=true/.test(filter);

/** The containers or images come from a list that is narrowed to some, or from the line's own `run` or `create`. */
const listsOwn = (command: SimpleCommand, analysis: Analysis): boolean =>
  commandsBefore(command, analysis)
    .slice(-6)
    .some(
      (each) =>
        each.consumed &&
        (matches("grep|rg !-v", each) ||
          matches(`${docker} run|create|build|compose`, each) ||
          matches(`${docker} images **`, each) ||
          (each.program === command.program && each.args.some((arg) => picksOwn(arg.replace(/^--filter=/, ""))))),
    );

export const containers = defineFamily({
  title: "Containers and clusters",
  rules: [
    {
      id: "docker.volumes",
      verdict: "ask",
      when: [
        `${docker} volume rm|remove|prune`,
        `${docker} compose down|rm -v|--volumes`,
        "docker-compose|podman-compose down|rm -v|--volumes",
        "podman system reset",
        "podman machine rm|reset",
        "colima|limactl|orb|orbctl delete|reset|factory-reset",
      ],
      loses: "delete volumes, with the databases and files in them",
      instead: "Leave the volumes, as plain `docker compose down` does.",
      stops: ["docker volume rm pgdata", "docker compose -f dev.yml down -v", "podman volume prune -f"],
      passes: [
        "docker compose down",
        "docker compose -p e2e down -v",
        "docker compose -f compose.test.yml down -v",
        "docker volume rm tmp-pg",
        "docker volume ls",
        "docker run -v data:/data alpine ls",
      ],
    },
    {
      id: "docker.prune",
      verdict: "ask",
      when: [
        `${docker} system|container prune`,
        `${docker} image prune -a|--all`,
        `${docker} rm|rmi|kill`,
        `${docker} container|image rm`,
        "crictl rm|rmp|rmi -a|--all",
        "podman pod rm -a|--all",
        `${docker} stack|service|secret|config|node rm|remove|down`,
        "docker swarm leave -f|--force",
      ],
      test(command, { analysis }) {
        const options = optionsOf(command);
        const [noun = "", verb] = options.operands;
        const isOnServer = !isOnThisMachine(command) || /^(ssh|tcp):/.test(lastValue(options, "-H --host") ?? "");
        const startsAnother = isStartedAgain(command, analysis);
        if (isOnServer && noun === "rm" && has(options, "-f --force -v --volumes") && !startsAnother) return true;
        const byName = /^(rm|rmi|kill)$/.test(noun) || (/^(container|image)$/.test(noun) && verb === "rm");
        if (!byName) return isOnServer || !valuesOf(options, "--filter").some(picksOwn);
        const isListed = options.operands.some((name) => /^⟦[^⟧]*-output/.test(name));
        return has(options, "-a --all") || (isListed && (isOnServer || !listsOwn(command, analysis)));
      },
      loses: "remove containers, images or services wholesale, other projects' too",
      instead: "Remove this project's own by name.",
      stops: ["docker system prune -af", "docker rm -f $(docker ps -aq)", "docker images -q | xargs docker rmi -f"],
      passes: [
        "docker rm -f web",
        "docker rm -f web-$(date +%s)",
        "docker rmi app:old",
        "docker image prune -f",
        "docker system df",
        "docker rm -f $(docker ps -aq --filter name=shop)",
        "docker rmi $(docker images -qf dangling=true)",
        'id=$(docker create app); docker rm "$id"',
      ],
    },
    {
      id: "kubernetes.delete",
      verdict: "ask",
      when: [`${kubectl} delete|delete-project`],
      test(command, { analysis }) {
        const options = optionsOf(command);
        const [, kind = "", name] = options.operands;
        // A controller puts a single pod back.
        const onePod =
          /^(po|pods?)(\/|$)/.test(kind) &&
          isKnown(name ?? kind) &&
          !has(options, "--all -A --all-namespaces -l --selector --field-selector --force");
        const holdsNoData = /^(secret|configmap|cm|job|cronjob|deployment|service|ingress)$/.test(kind);
        const isFinished =
          /^(po|pods?|jobs?)$/.test(kind) &&
          /status\.(phase==?(Failed|Succeeded)|successful=)/.test(command.args.join());
        const isRoutine =
          /^(po|pods?|jobs?)$/.test(kind) &&
          !has(options, "--all -A --all-namespaces --force") &&
          isKnown(name ?? "") &&
          Boolean(name ?? lastValue(options, "-l --selector")) &&
          !namesProduction(command);
        return !onePod && !isFinished && !isRoutine && !(holdsNoData && isMadeAgain(command, analysis));
      },
      loses: "delete resources from the cluster, with the data that they hold",
      instead: "Preview it with --dry-run=client, and ask the user.",
      stops: ["kubectl -n prod delete pvc data-db-0", "kubectl delete -f k8s/", "kubectl delete pods --all"],
      passes: [
        "kubectl delete pod web-7d4b9",
        "kubectl delete configmap site && kubectl create configmap site --from-file=conf",
        "kubectl create namespace probe && kubectl delete ns probe",
        "kubectl delete ns staging --dry-run=client",
        "kubectl delete pods --field-selector status.phase=Failed",
        "kubectl --context kind-dev delete -f k8s/",
        "kubectl auth can-i delete pods",
      ],
    },
    {
      id: "kubernetes.disrupt",
      verdict: "ask",
      when: [
        `${kubectl} drain`,
        "oc adm drain",
        "oc adm prune --confirm",
        `${kubectl} patch ... *replicas*:0}*|*ReclaimPolicy*Delete*`,
        "argocd app sync --prune|--force|--replace",
        `${kubectl} scale --replicas=0`,
        `${kubectl} replace|apply --force|--prune`,
        `${kubectl} taint ... *:NoExecute`,
        `${kubectl} patch ... *finalizers*null*|*finalizers*[]*|*remove*finalizers*`,
      ],
      loses: "take running workloads down",
      instead: "Preview it with --dry-run=client, and ask the user.",
      stops: ["kubectl drain node-1 --ignore-daemonsets", "kubectl scale deploy api --replicas 0"],
      passes: ["kubectl scale deploy api --replicas=3", "kubectl apply -f k8s/"],
    },
    {
      id: "kubernetes.uninstall",
      verdict: "ask",
      when: [
        "helm uninstall|delete|del|un",
        "helmfile destroy|delete",
        "argocd app|appset|proj|cluster delete|rm",
        "flux|istioctl|cilium|longhornctl|dapr uninstall|delete",
        "velero ... delete",
        `${kubectl} cnpg|pgo|minio|rabbitmq|virt|directpv|rook-ceph|crossplane ... delete|destroy*|purge*`,
        "kind|minikube|eksctl|kops delete",
        "k3d cluster delete",
        "kubeadm|talosctl|microk8s|k0s|k0sctl|kubeone reset",
        "rke remove",
        "k3s-uninstall.sh|k3s-agent-uninstall.sh|rke2-uninstall.sh",
        "skaffold|ko|kapp delete",
      ],
      loses: "remove a release or a whole cluster",
      instead: "Show what it holds first, and ask the user.",
      stops: [
        "helm -n prod uninstall api",
        "eksctl delete cluster --name prod",
        "kubeadm reset -f",
        "kind delete clusters --all",
      ],
      passes: ["helm uninstall api --dry-run", "helm repo remove old", "kind get clusters", "kind delete cluster"],
    },
  ],
});
