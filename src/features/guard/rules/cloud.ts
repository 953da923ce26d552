import { optionsOf } from "../../../shell/grammar.ts";
import { matches } from "../../../shell/match.ts";
import { has } from "../../../shell/options.ts";
import { commandsAfter, isUploadedBy } from "../line.ts";
import { platformDeletes, platformExposes, platformOverwrites, platforms, platformWithdraws } from "../platforms.ts";
import { defineFamily } from "../rule.ts";
import { isHeavyNoun, saysItDestroys, wordsIn } from "../verbs.ts";

/** Deletes that the command's verb does not give away. */
const deleting = [
  "az rest -m|--method=delete",
  "az deployment ... create --mode=complete",
  "firebase hosting:disable",
  "railway down",
  "pvesm free",
  "mlflow gc",
  "fly|flyctl ips release",
  "doctl|hcloud|linode-cli|vultr-cli|openstack|az ... rebuild|reimage|reinstall",
  "heroku addons:detach",
  "fly|flyctl postgres|pg|mpg detach",
  "dokku *:unlink",
  "vault|bao secrets|auth disable",
  "nomad ... stop -purge",
  "gcloud ... versions disable",
];

const replacing = [
  "firebase database:set",
  "heroku pg:copy|pg:push",
  "aws lambda update-function-configuration --environment",
  "aws secretsmanager put-secret-value",
  "aws s3api put-bucket-lifecycle|put-bucket-lifecycle-configuration",
  "gcloud ... set-iam-policy",
  "gcloud sql|firestore|datastore import",
  "gcloud dns record-sets import --delete-all-existing",
  "gh secret|variable set -f|--env-file",
  "convex import --replace|--replace-all",
  "sanity dataset import --replace",
  "bq load|query --replace",
  "bq cp -f|--force",
  "gsutil lifecycle set",
  "gsutil versioning set off",
  "gcloud storage buckets update --lifecycle-file|--no-versioning|--clear-soft-delete",
  "terminus env:clone-content",
  "platform|upsun sync|environment:synchronize ... data",
  "shopify theme push --allow-live|--live",
];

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
        "b2 sync --delete",
        "swift delete",
        "rclone move|moveto *:* /tmp/*|/var/tmp/* !-n",
        "gsutil mv gs://* /tmp/*|/var/tmp/*",
        "s3cmd|s5cmd|mc|b2 rm|rb|del|delete-bucket",
        "mc mirror --remove",
        "restic forget|prune !-n",
        "borg delete|prune !-n",
        "rclone rmdirs|dedupe !-n",
        "s3cmd|s5cmd sync --delete-removed|--delete",
        "duplicity remove-*|cleanup --force",
        "duplicacy prune",
        "pgbackrest ... expire|stanza-delete",
        "wal-g|barman delete",
        "tarsnap -d|--nuke",
        "dvc gc|destroy",
        "hdfs|hadoop dfs|fs -rm|-rmr|-expunge",
        "hdfs namenode -format",
      ],
      test(command, { analysis }) {
        const options = optionsOf(command);
        const [first, ...others] = options.operands.filter((word) => word.includes("://"));
        const isOneObject = first && !others.length && !has(options, "-r -R --recursive") && !first.includes("*");
        return !(isOneObject && isUploadedBy(first, commandsAfter(command, analysis)));
      },
      loses: "delete stored objects or backups",
      instead: "List them, or do a dry run, and ask the user.",
      stops: [
        "aws --profile prod s3 rm s3://assets --recursive",
        "gsutil -m rm -r gs://assets",
        "aws s3 sync dist s3://site --delete",
        "rclone purge remote:backups",
      ],
      passes: [
        "aws s3 rm s3://assets --recursive --dryrun",
        "aws s3 sync dist s3://site",
        "aws s3 rm s3://site/a.js && aws s3 cp dist/a.js s3://site/",
        "gsutil ls gs://assets",
      ],
    },
    {
      id: "aws.delete",
      verdict: "ask",
      when: [
        "aws ** delete-*|batch-delete-*|admin-delete-*|force-delete-*|terminate-*|deregister-*|purge-*|schedule-key-deletion|disable-key|close-account|remove-account-from-organization|leave-organization|release-address|release-hosts|stop-logging",
        "aws route53 change-resource-record-sets --change-batch=*DELETE*",
        "aws dynamodb batch-write-item --request-items=*DeleteRequest*",
        "aws s3api put-bucket-versioning --versioning-configuration=*Suspended*",
        "aws rds modify-db-* --backup-retention-period=0",
        "aws iam|ec2 detach-*",
        "aws-nuke --no-dry-run",
        "cloud-nuke aws|gcp",
      ],
      test: (command) =>
        !optionsOf(command)
          .operands.slice(1, 3)
          .some((word) => /^(delete-(message(-batch)?|tags)|(list|describe|get)-.*|wait)$/.test(word)),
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
      id: "cloud.overwrite",
      verdict: "ask",
      when: [platforms, "bq|gsutil"],
      test: (command) => replacing.some((pattern) => matches(pattern, command)) || platformOverwrites(command),
      loses: "overwrite {what a hosted service holds}, and no copy is kept",
      instead: "Export what is there first, or change single values, and ask the user.",
      stops: [
        "netlify env:clone --to 4d2c",
        "fly secrets import < secrets.txt",
        "vercel env add API_URL production --force",
        "aws ssm put-parameter --name /prod/db --value x --overwrite",
        "gcloud run services update api --clear-env-vars",
        "firebase database:set / empty.json",
        "heroku pg:copy staging::DATABASE_URL DATABASE_URL",
        "wrangler d1 time-travel restore shop --timestamp 1700000000",
        "bq load --replace shop.orders orders.csv",
      ],
      passes: [
        "fly secrets set API_URL=https://example.com",
        "heroku config:set WEB_CONCURRENCY=2",
        "vercel env pull",
        "firebase database:get /",
        "gcloud config set project shop",
      ],
    },
    {
      id: "cloud.expose",
      verdict: "ask",
      when: [platforms, "sdk public"],
      test: (command) =>
        command.program === "sdk" || (command.program !== "gh" && platformExposes(command)) || undefined,
      loses: "make a hosted project or its data public, which cannot be taken back",
      instead: "Keep it private, and let the user publish it.",
      stops: [
        "kaggle datasets create -p data --public",
        "aws s3 cp shop.sql s3://www/ --acl public-read",
        `python3 -c "import huggingface_hub; api.update_repo_settings('acme/chats', private=False)"`,
        "glab repo update --visibility public",
      ],
      passes: [
        "kaggle datasets create -p data",
        "aws s3 sync dist s3://www --acl public-read",
        "glab repo list --visibility public",
      ],
    },
    {
      id: "cloud.delete",
      verdict: "ask",
      when: [
        platforms,
        "azcopy",
        "remove-az*|remove-s3*|remove-ec2*|remove-rds*|remove-ad*|remove-mg*|remove-vm*|remove-mailbox|remove-spo*|remove-pnp*",
        "remove-dns*|remove-dba*|remove-sql*|remove-gc*|remove-iam*|remove-ddb*|remove-website|remove-smbshare|remove-team",
      ],
      fallback: true,
      test: (command) =>
        command.program.startsWith("remove-") ||
        deleting.some((pattern) => matches(pattern, command)) ||
        platformDeletes(command) ||
        (platformWithdraws(command) && "or take out of use what a hosted service relies on"),
      loses: "delete {cloud resources, with the data that they hold}",
      instead: "Describe them first, and ask the user.",
      stops: [
        "az group delete -n prod --yes",
        "gcloud run services delete api",
        "fly apps destroy api",
        "heroku pg:reset DATABASE",
        "heroku repo:reset -a shop",
        "heroku config:unset SECRET_KEY",
        "flyctl secrets unset DATABASE_URL",
        "netlify env:unset API_KEY",
        "doctl compute droplet delete 42",
        "az webapp config backup delete -n api",
        "az network dns record-set a remove-record -g prod -z example.com -n www",
        "gcloud projects remove-iam-policy-binding shop --member user:a@example.com --role roles/owner",
        "aws elbv2 remove-listener-certificates --listener-arn a",
        "linode-cli domains records-delete 1 2",
        "doppler secrets delete STRIPE_KEY",
        "wrangler kv bulk delete keys.json",
        "govc vm.destroy /dc1/vm/erp",
        "cli53 rrpurge --confirm example.com",
        "stripe subscriptions cancel sub_1",
        "az storage account keys regenerate -n shop",
        "aws rds modify-db-instance --db-instance-identifier shop --no-deletion-protection",
      ],
      passes: [
        "az group list",
        "gcloud compute instances describe delete",
        "gcloud help projects delete",
        "gcloud config unset project",
        "heroku plugins:remove heroku-repo",
        "supabase functions deploy delete-user",
        "fly logs -a delete-me",
        "gh pr checkout remove-old-api",
        "gh extension remove dash",
        "gh pr merge 7 --delete-branch",
        "aws --endpoint-url http://localhost:4566 dynamodb delete-table --table-name orders",
        "aws logs filter-log-events --filter-pattern delete",
        "gcloud projects get-iam-policy delete",
        "wrangler kv key delete --local seen",
        "gcloud pubsub topics create probe && gcloud pubsub topics delete probe",
      ],
    },
    {
      id: "cloud.program",
      verdict: "ask",
      when: ["sdk"],
      test({ args: [call = ""], inTests, script }) {
        // A map's `delete` takes a key, and a script on disk may have any function of its own.
        const isPlain = !script && /^\w*[dD]elete\w*$|\.delete\(\)$/.test(call) && !/message/i.test(call);
        return !inTests && saysItDestroys(call) && (isPlain || wordsIn(call).some(isHeavyNoun)) && call;
      },
      loses: "delete something on a hosted service, through {a call of its library}",
      instead: "Describe it first, and ask the user.",
      stops: [
        `python3 -c "import boto3; boto3.resource('s3').Bucket('assets').objects.all().delete()"`,
        `python3 -c "import boto3; [each.delete() for each in boto3.resource('ec2').snapshots.all()]"`,
        `python3 -c "from huggingface_hub import delete_repo; delete_repo('acme/model')"`,
        `node -e "const { DeleteTableCommand } = require('@aws-sdk/client-dynamodb'); db.send(new DeleteTableCommand({}))"`,
      ],
      passes: [`python3 -c "import boto3; names.remove('a'); sqs.delete_message(QueueUrl=url)"`],
    },
    {
      id: "cloud.take-down",
      verdict: "ask",
      when: [
        "heroku ps:scale|scale ... *=0",
        "heroku maintenance:on",
        "fly|flyctl scale count 0",
        "aws ecs update-service --desired-count=0",
        "aws autoscaling set-desired-capacity|update-auto-scaling-group --desired-capacity=0",
        "aws ec2|rds stop-instances|stop-db-instance|stop-db-cluster",
        "gcloud ... billing ... unlink",
        "gcloud services disable",
        "az vm|webapp|aks deallocate|stop",
        "gcloud compute instances stop",
        "gcloud container clusters resize --num-nodes=0",
        "docker service scale ... *=0",
        "nomad stop",
        "nomad job stop",
        "doctl|hcloud ... power-off|poweroff|shutdown",
      ],
      loses: "take a running service down",
      instead: "Ask the user.",
      stops: ["heroku ps:scale web=0", "fly scale count 0"],
      passes: ["heroku ps:scale web=2", "fly scale count 2"],
    },
  ],
});
