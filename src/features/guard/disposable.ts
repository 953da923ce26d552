// Commands that act on what is made to be thrown away: an emulator, a local cluster, or a scratch volume, server or clone.

import { findRepo } from "../../lib/git/repo.ts";
import { joinPath } from "../../lib/paths.ts";
import { optionsOf } from "../../shell/grammar.ts";
import { matches } from "../../shell/match.ts";
import { has, lastValue, valuesOf } from "../../shell/options.ts";
import { gitFolder } from "../../shell/programs/git.ts";
import type { SimpleCommand } from "../../shell/types.ts";
import { isKnown } from "../../shell/unknown.ts";
import { commandsBefore, fileText, hostOf, isOnThisMachine, isThisMachine } from "./line.ts";
import { real, tempAround } from "./places.ts";
import type { Scene } from "./rule.ts";
import { isScratchName, namesProduction } from "./verbs.ts";

/** A cloud's command line is pointed at LocalStack or its like. MinIO's port is left out, since MinIO keeps real data. */
function usesEmulator(command: SimpleCommand, { env }: Scene): boolean {
  if (command.program !== "aws") return false;
  const url = lastValue(optionsOf(command), "--endpoint-url") ?? command.vars.AWS_ENDPOINT_URL ?? env.AWS_ENDPOINT_URL;
  return Boolean(url && isThisMachine(hostOf(url)) && !url.includes(":9000"));
}

const localContext = /^(kind-|k3d-)|^(minikube|docker-desktop|rancher-desktop|orbstack|colima)$/;

function contextOf(command: SimpleCommand, { analysis, env, dirs }: Scene): string | undefined {
  const options = optionsOf(command);
  const named = lastValue(options, "--context --kube-context");
  if (named) return named;
  if (has(options, "--kubeconfig --server -s --cluster --kube-apiserver") || command.vars.KUBECONFIG) return undefined;
  // Any other command of the line may have switched the context, as a cloud's `get-credentials` does.
  const switching = commandsBefore(command, analysis).findLast(
    ({ program, args }) =>
      /^(kubectx|kubie|kind|k3d)$/.test(program) ||
      /context|credentials|kubeconfig|login/.test(args.slice(0, 4).join()),
  );
  if (switching) return matches("kind|k3d ... create", switching) ? `${switching.program}-` : undefined;
  const config = fileText(env.KUBECONFIG ?? joinPath(dirs.home, ".kube/config"), command, analysis);
  return config?.match(/^current-context: *"?([\w.-]+)"?\s*$/m)?.[1];
}

/** On a cluster in this machine's containers, all but volumes comes back from the manifests. */
function isOnLocalCluster(command: SimpleCommand, scene: Scene): boolean {
  const options = optionsOf(command);
  if (/^(kind|k3d)$/.test(command.program)) return !has(options, "--all -A -a");
  if (command.program === "minikube") return valuesOf(options, "--profile").some(isScratchName);
  if (!/^(kubectl|k|helm|skaffold)$/.test(command.program)) return false;
  const holdsData = /\b(pvc?|persistentvolume\w*|ns|namespaces?)\b/.test(options.operands[1] ?? "");
  return (!holdsData || isScratchName(options.operands[2] ?? "")) && localContext.test(contextOf(command, scene) ?? "");
}

/** Volumes, or a Compose project or file, that are all named as scratch. */
function takesScratchVolumes(command: SimpleCommand): boolean {
  if (!/^(docker|podman|nerdctl)/.test(command.program)) return false;
  const options = optionsOf(command);
  const { operands } = options;
  if (has(options, "-H --host --context") || command.vars.DOCKER_HOST) return false;
  if (operands[0] === "volume") return operands.length > 2 && operands.slice(2).every(isScratchName);
  const project = lastValue(options, "-p --project-name") ?? command.vars.COMPOSE_PROJECT_NAME;
  const files = [...operands, ...valuesOf(options, "--file")].filter((word) => /\.ya?ml$/.test(word));
  return project ? isScratchName(project) : files.length > 0 && files.every(isScratchName);
}

/** The command works in a container, or on a port, of a server that the line has started with no volume or for tests. */
function isOnScratchServer(command: SimpleCommand, { analysis }: Scene): boolean {
  const before = commandsBefore(command, analysis);
  const wrapper = command.elsewhere && before.findLast(({ elsewhere }) => !elsewhere);
  if (wrapper && /compose/.test(wrapper.program + wrapper.args[0]) && takesScratchVolumes(wrapper)) return true;
  if (!command.elsewhere && !/^(psql|mysql|mariadb|mongosh|\w+-cli)$/.test(command.program)) return false;
  const options = optionsOf(command);
  const port = lastValue(options, "-p -P --port");
  if (!isThisMachine(lastValue(options, "-h --host") ?? "")) return false;
  return before.some((each) => {
    const given = (name: string): string[] => each.args.filter((_, at) => each.args[at - 1] === name);
    if (/^(redis|valkey)-server$/.test(each.program)) return port !== "6379" && given("--port").includes(port ?? "");
    if (!matches("docker|podman run !-v|--volume|--mount|--volumes-from", each)) return false;
    return command.elsewhere
      ? given("--name").includes(command.elsewhere)
      : given("-p").some((ports) => ports.split(":").at(-2) === port && port !== ports.split(":").at(-1));
  });
}

/** A repository in a temp folder, which `rm -rf` may take whole. A linked worktree shares its refs with one elsewhere. */
export function isInTempRepo(command: SimpleCommand, scene: Scene): boolean {
  if (command.program !== "git" || command.elsewhere || command.vars.GIT_DIR) return false;
  const folder = real(gitFolder(command));
  const isRedirected = command.args.some((arg) => /^--(git-dir|work-tree|global|system)/.test(arg));
  const isAdded = commandsBefore(command, scene.analysis).some((each) => matches("git worktree add", each));
  return (
    isKnown(folder) &&
    !isRedirected &&
    !isAdded &&
    !matches("git push", command) &&
    [folder, findRepo(folder)?.commonDir ?? folder].every((path) => tempAround(path, scene))
  );
}

export const isDisposable = (command: SimpleCommand, scene: Scene): boolean =>
  isOnThisMachine(command) &&
  !namesProduction(command) &&
  (usesEmulator(command, scene) ||
    isOnLocalCluster(command, scene) ||
    takesScratchVolumes(command) ||
    isOnScratchServer(command, scene) ||
    isInTempRepo(command, scene));
