import { byProgram, type Options, parseOptions, setOf } from "./options.ts";
import type { SimpleCommand } from "./types.ts";

/** Options that take a value, where that value could be mistaken for a subcommand, a target or another option. */
const valued = byProgram({
  aws: "--profile --region --output --endpoint-url --query --color --ca-bundle --query-string --sql --statement --name --exclude --include",
  az: "--subscription -o --output --query -g --resource-group -n --name --method -m --mode --url --uri -u",
  "gcloud gsutil bq":
    "--project --account --configuration --format --filter --zone --region --billing-project --impersonate-service-account --verbosity --project_id",
  "kubectl oc k kubecolor":
    "-n --namespace --context --cluster --kubeconfig --user -s --server --token --as -l --selector -o --output -f --filename -k --kustomize -c --container --replicas --field-selector --grace-period",
  helm: "-n --namespace --kube-context --kubeconfig -f --values --set --version -o --output",
  "docker podman nerdctl docker-compose podman-compose":
    "-H --host --context -c --config -l --log-level --file -p --project-name --profile --env-file --project-directory --filter --format",
  "gh glab":
    "-R --repo -X --method -f -F --field --raw-field -H --header -b --body -t --title -q --jq --notes --input --body-file --notes-file",
  "npm pnpm yarn bun": "--prefix -C --dir --cwd --workspace --filter -F --registry --tag --otp --access --loglevel",
  curl: `-X --request -H --header -d --data --data-binary --data-raw --data-ascii --data-urlencode --json -F --form -T --upload-file -o
    --output -u --user -A --user-agent -e --referer -b --cookie -c --cookie-jar -K --config -w --write-out -m --max-time -x --proxy -C -E
    --cert --key -Q --quote --cacert --url -D -r -z --retry --connect-timeout`,
  wget: "-O --output-document -o -P --directory-prefix --post-file --body-file --post-data --body-data --method --header -i --input-file -U -t -T",
  psql: "-c --command -f --file -d --dbname -h --host -p --port -U --username -v --set -o --output -F -P",
  "mysql mariadb mysqladmin mariadb-admin": "-e --execute -u --user -h --host -P --port -D --database -S --socket",
  "redis-cli valkey-cli keydb-cli": "-h -p -a -n -u -s -r -i --user --pass --pattern",
  "systemctl launchctl": "-H --host -M --machine -t --type -s --signal -p --property",
  cdk: "--profile -a --app -c --context -o --output -r --role-arn",
  crontab: "-u",
  kind: "-n --name --config --image --wait",
  "sqlite3 sqlite duckdb": "-cmd -init -separator -newline -nullvalue -c -s",
  "dropdb createdb pg_restore pgbench": "-h --host -p --port -U --username -d --dbname -O -T -E",
  "mongo mongosh": "--eval --host --port -u -p --username --password -f --file",
  "pkill killall pgrep": "-u -U -g -G -P -t --signal --user",
  "heroku fly flyctl": "-a --app -r --remote --confirm",
  "http https xh": "-a --auth -A --auth-type --session -o --output --raw --timeout --verify",
  tenterhook: "--host --settings --session",
});

const gitValued = byProgram({
  commit: "-m --message -F --file -C -c --author --date -t --template --fixup --squash --trailer",
  "merge tag stash notes": "-m --message -F --file -s --strategy -X",
  push: "-o --push-option --repo --receive-pack --exec",
  checkout: "-b -B --orphan --conflict --pathspec-from-file",
  worktree: "-b -B --reason",
  switch: "-c -C --create --force-create --orphan --conflict",
  restore: "-s --source --conflict --pathspec-from-file",
  clean: "-e --exclude",
  rebase: "-x --exec --onto -s -X",
  config: "-f --file --type --default",
  grep: "-e -f -A -B -C -m --max-depth",
  "log show diff whatchanged": "-S -G -n --grep --author --since --until -L",
  blame: "-L",
  branch: "-u --set-upstream-to --sort --format",
});

/** The long options that decide what is lost. Git takes any start of one, and `--no-` takes one back. */
const gitDecisive = byProgram({
  reset: "--hard --merge",
  "checkout worktree submodule checkout-index": "--force",
  switch: "--force --force-create --discard-changes",
  restore: "--staged --worktree --source",
  "branch tag": "--delete --force",
  push: "--force --mirror --delete --prune --dry-run",
  clean: "--force --dry-run",
  rm: "--force --cached --dry-run",
});

function spelledOut(args: readonly string[], names = ""): string[] {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  const full = args
    .slice(0, end)
    .map((arg) => (/^--\w/.test(arg) && [...setOf(names)].find((name) => name.startsWith(arg))) || arg);
  const undone = [...setOf(names)].filter((name) => full.lastIndexOf(`--no-${name.slice(2)}`) > full.lastIndexOf(name));
  return [...full.filter((arg) => !undone.includes(arg)), ...args.slice(end)];
}

const gitGlobals = "-C -c --git-dir --work-tree --namespace --config-env --super-prefix --attr-source";

/** Git's own options, with the subcommand and its arguments as the operands. */
export const gitPrefix = (args: readonly string[]): Options => parseOptions(args, gitGlobals, true);

const takesSlashes = "taskkill robocopy reg sc schtasks shutdown vssadmin wbadmin cmdkey cipher bcdedit net";

function parseCommand({ program, args }: SimpleCommand): Options {
  // Git Bash would take `/F` for a path, so there it is written `//F`.
  if (setOf(takesSlashes).has(program))
    return parseOptions(args.map((arg) => arg.replace(/^\/\/(?=[a-z]+(:|$))/i, "/")));
  if (program !== "git") return parseOptions(args, valued.get(program));
  const prefix = gitPrefix(args);
  const [subcommand = "", ...rest] = prefix.operands;
  const options = parseOptions(
    [subcommand, ...spelledOut(rest, gitDecisive.get(subcommand))],
    gitValued.get(subcommand),
  );
  if (prefix.flags.has("--help")) options.flags.set("--help", []);
  return options;
}

const parsed = new WeakMap<SimpleCommand, Options>();

/** A command's options and operands. For git they are the subcommand's, which is the first operand. */
export function optionsOf(command: SimpleCommand): Options {
  const options = parsed.get(command) ?? parseCommand(command);
  parsed.set(command, options);
  return options;
}

const dryRunFlags = "--help -help --dry-run --dryrun --dry_run --what-if --generate-cli-skeleton --preview-only";

/** A dry run, or a request for help. */
export function isDryRun(command: SimpleCommand): boolean {
  const { program, args } = command;
  const { flags, operands } = optionsOf(command);
  if (flags.has("--no-dry-run")) return false;
  for (const name of setOf(dryRunFlags)) {
    if (flags.has(name) && !/^(false|none|0)$/.test(flags.get(name)?.at(-1) ?? "")) return true;
  }
  if (args.at(-1) === "-h" && flags.has("-h")) return program !== "shutdown";
  if (args[0] === "-h" && /^(terraform|tofu|terragrunt|cdk|helm|kubectl|pulumi)$/.test(program)) return true;
  if (program === "git") return flags.has("-n") && setOf("push clean rm mv prune add reflog").has(operands[0] ?? "");
  return operands[0] === "help" || (program === "aws" && operands.at(-1) === "help");
}
