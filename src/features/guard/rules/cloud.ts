import { optionsOf } from "../../../shell/grammar.ts";
import type { SimpleCommand } from "../../../shell/types.ts";
import { defineFamily } from "../rule.ts";

const platforms =
  "doctl|hcloud|linode-cli|vultr-cli|scw|oci|ibmcloud|openstack|civo|fly|flyctl|wrangler|supabase|railway|render|neon|neonctl|pscale|turso|atlas|auth0|databricks|stripe|cf|lxc|incus|multipass";

const looks = /^((list|describe|show|get)(-.*)?|find|help|search|query|read|tail|wait|ssh|exec|run-command)$/;

/** The verb is one that reads, and a word such as `delete` after it is only a name. */
function isReadOnly(command: SimpleCommand): boolean {
  const { operands } = optionsOf(command);
  const verb = operands.findIndex((word) => /^(delete|destroy|purge|rm|terminate)/.test(word));
  return operands
    .slice(0, Math.max(verb, 0))
    .some(
      (word, at) => looks.test(word) || (!at && /^(config|topic)$/.test(word) && /^(az|gcloud)$/.test(command.program)),
    );
}

export const cloud = defineFamily({
  title: "Cloud services",
  rules: [
    {
      id: "cloud.delete-objects",
      verdict: "ask",
      when: [
        "aws s3 rm|rb",
        "aws s3 sync --delete",
        "aws s3 mv s3://* --recursive",
        "gsutil rm|rb",
        "gsutil rsync -d !-n",
        "gcloud storage|alpha|beta ... rm",
        "gcloud storage rsync --delete-unmatched-destination-objects",
        "azcopy remove|rm",
        "azcopy sync --delete-destination",
        "rclone purge|delete|deletefile|sync|cleanup !-n",
        "s3cmd|s5cmd|mc|b2 rm|rb|del|delete-bucket",
        "mc mirror --remove",
        "restic forget|prune !-n",
        "borg delete|prune !-n",
      ],
      loses: "delete stored objects or backups",
      instead: "List them, or do a dry run, and ask the user.",
      stops: [
        "aws --profile prod s3 rm s3://assets --recursive",
        "gsutil -m rm -r gs://assets",
        "aws s3 sync dist s3://site --delete",
        "rclone purge remote:backups",
      ],
      passes: ["aws s3 rm s3://assets --recursive --dryrun", "aws s3 sync dist s3://site", "gsutil ls gs://assets"],
    },
    {
      id: "aws.delete",
      verdict: "ask",
      when: [
        "aws ** delete-*|batch-delete-*|admin-delete-*|force-delete-*|terminate-*|deregister-*|purge-*|schedule-key-deletion|disable-key|close-account|remove-account-from-organization|leave-organization|release-address|stop-logging",
      ],
      test: (command) =>
        !/^delete-(message(-batch)?|tags)$/.test(optionsOf(command).operands[1] ?? "") && !isReadOnly(command),
      loses: "delete AWS resources, with the data that they hold",
      instead: "Describe them first, and ask the user.",
      stops: [
        "aws --region eu-west-1 lambda delete-function --function-name api",
        "aws kms schedule-key-deletion --key-id 1234",
        "aws sqs purge-queue --queue-url q",
      ],
      passes: [
        "aws ec2 terminate-instances --instance-ids i-1 --dry-run",
        "aws rds delete-db-instance help",
        "aws s3 ls delete-me",
        "aws --no-cli-pager lambda get-function --function-name delete-user",
      ],
    },
    {
      id: "cloud.delete",
      verdict: "ask",
      when: [
        "gcloud|az ... delete|destroy|purge|delete-batch|bulk-delete",
        "az storage remove",
        "az rest -m|--method=delete",
        "az deployment ... create --mode=complete",
        `${platforms} ... delete|destroy|terminate|rm|delete-force`,
        "fly|flyctl ... remove",
        "vercel remove|rm",
        "vercel project|projects|domains|env|dns remove|rm",
        "heroku destroy|apps:destroy|apps:delete|addons:destroy|pg:reset|pg:backups:delete|pg:backups:restore",
        "netlify|ntl sites:delete",
        "firebase *:delete|database:remove|hosting:disable",
        "railway down",
        "vault delete",
        "vault kv delete|destroy",
        "vault kv metadata delete",
        "vault secrets|auth disable",
        "remove-azresourcegroup|remove-azvm|remove-s3bucket|remove-ec2instance",
      ],
      test: (command) => !isReadOnly(command),
      loses: "delete cloud resources, with the data that they hold",
      instead: "Describe them first, and ask the user.",
      stops: [
        "az group delete -n prod --yes",
        "gcloud run services delete api",
        "fly apps destroy api",
        "heroku pg:reset DATABASE",
        "doctl compute droplet delete 42",
        "az webapp config backup delete -n api",
      ],
      passes: [
        "az group list",
        "gcloud compute instances describe delete",
        "gcloud help projects delete",
        "fly status",
        "gcloud projects get-iam-policy delete",
      ],
    },
    {
      id: "forge.delete",
      verdict: "ask",
      when: [
        "gh|glab repo|release|issue|gist|secret|variable|project|ssh-key|gpg-key|codespace|run|label delete|delete-asset|remove",
        "gh repo archive",
        "gh repo deploy-key delete",
        "gh api graphql -f|-F|--field|--raw-field=query=*mutation*delete*",
        "gh repo edit --visibility",
        "gh repo sync --force",
        "gh|glab api -X|--method=DELETE",
        "npm|pnpm|yarn unpublish",
        "cargo|gem yank !--undo",
      ],
      loses: "delete or withdraw something that other people use",
      instead: "Ask the user.",
      stops: ["gh release delete v1.0.0 --yes", "gh api -X DELETE repos/acme/app", "npm unpublish app@1.0.0"],
      passes: ["gh release list", "gh issue create --title delete", "gh api repos/acme/app"],
    },
    {
      id: "http.delete",
      verdict: "ask",
      when: [
        "curl -X|--request=DELETE",
        "curl ... */_delete_by_query*",
        "wget --method=DELETE",
        "http|https|xh DELETE",
      ],
      // Trying out one's own server is routine. Port 9200 is Elasticsearch, where it drops an index.
      test: ({ args }) =>
        !args.some((arg) =>
          /^(https?:\/\/)?(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|(?=:\d))(?!:9200)(:|\/|$)/.test(arg),
        ),
      loses: "delete something on a server",
      instead: "Fetch it first, and ask the user.",
      stops: ["curl -X DELETE https://api.example.com/v1/projects/7", "curl -XDELETE localhost:9200/orders"],
      passes: ["curl -X DELETE http://localhost:3000/todos/1", "curl https://api.example.com/v1/projects/7"],
    },
  ],
});
