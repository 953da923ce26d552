import { optionsOf } from "../../../shell/grammar.ts";
import { has } from "../../../shell/options.ts";
import { commandsAfter, isUploadedBy } from "../line.ts";
import { platformExpires, platforms } from "../platforms.ts";
import { defineFamily } from "../rule.ts";

export const storage = defineFamily({
  title: "Stored objects and backups",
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
        "restic key remove",
        "restic restore --delete",
        "restic rewrite --forget",
        "borg recreate|compact !-n",
        "borgmatic|rustic|autorestic|resticprofile|proxmox-backup-client|bup prune|prune-older|forget|delete",
        "rdiff-backup --remove-older-than",
        "rdiff-backup ... remove increments",
        "pg_archivecleanup !-n",
        "rclone backend cleanup|cleanup-hidden",
        "rclone bisync --force|--resync",
        "mega-rm|megarm",
        "git lfs prune -f|--force",
        "aws s3 cp /dev/null",
        "gsutil|rclone|mc cp|copyto /dev/null",
        "registry garbage-collect -m|--delete-untagged",
        "cosign clean",
        "gcrane delete",
        "reprepro ... remove*",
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
      id: "cloud.retention",
      verdict: "ask",
      when: [platforms, "bq"],
      test: (command) => platformExpires(command) || undefined,
      loses: "change how long a service keeps data, so that it deletes what is older",
      instead: "Show the present setting, and ask the user.",
      stops: [
        "aws logs put-retention-policy --log-group-name api --retention-in-days 1",
        "wrangler r2 bucket lifecycle add assets --expire-days 1",
        "gcloud logging buckets update _Default --retention-days 1",
        "bq update --expiration 60 shop.orders",
      ],
      passes: [
        "aws s3api get-bucket-lifecycle-configuration --bucket assets",
        "aws rds create-db-instance --backup-retention-period 7",
        "aws autoscaling put-lifecycle-hook --lifecycle-hook-name drain",
      ],
    },
  ],
});
