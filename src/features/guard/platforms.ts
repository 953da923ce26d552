// A general reading of a platform's command line: its first words name a resource and an action, in either order.

import { optionsOf } from "../../shell/grammar.ts";
import { has, setOf } from "../../shell/options.ts";
import type { SimpleCommand } from "../../shell/types.ts";
import {
  isHeavyNoun,
  isReadingVerb,
  isStoreNoun,
  isStrongVerb,
  isWeakVerb,
  isWithdrawingVerb,
  namesLightThing,
  namesProduction,
  unglued,
  wordsIn,
} from "./verbs.ts";

/** Programs whose subcommands act on a hosted service, a cluster or a store of secrets. */
export const platforms: string = [
  "aws gcloud az azd oci ibmcloud aliyun yc doctl hcloud linode-cli linode vultr-cli scw exo civo upctl openstack ovhcloud",
  "fly flyctl heroku dokku vercel vc now netlify ntl firebase wrangler railway render koyeb northflank platform upsun",
  "cf kn amplify eb copilot eas convex appwrite nhost deployctl modal surge caprover coolify terminus scalingo fastly",
  "supabase neon neonctl pscale turso atlas xata fauna upstash ccloud avn databricks snow astra influx confluent rpk",
  "auth0 okta stripe twilio shopify contentful sanity algolia sentry-cli datadog-ci pd cloudflared cli53 flarectl",
  "gh glab tea circleci buildkite bk argo argocd tkn temporal prefect airflow nomad consul boundary rancher rosa vcluster",
  "vault bao doppler infisical op bw bws chamber akeyless hf huggingface-cli wandb kaggle mlflow skopeo crane oras regctl",
  "lxc incus multipass qm pct pvesm govc ceph rbd rados radosgw-admin gluster b2 mc kopia",
  "jf jfrog cloudsmith anaconda hub-tool harbor gam m365 sf sfdx tailscale ngrok porter qovery gigalixir clever acli balena aptly runpodctl vastai",
  "solr juju bosh prlctl tart utmctl vim-cmd esxcli xe dbxcli gdrive openai occ pinot-admin dgraph",
  "pulsar-admin kaf kafkactl kcctl nats tiup ticloud cockroachcloud pinecone grafanactl newrelic ldcli kcadm.sh tctl",
]
  .join(" ")
  .replaceAll(" ", "|");

/** Their first word is a service or a group, which may well be called `run`, `logs` or `deploy`. */
const startsWithGroup = setOf("aws gcloud az oci ibmcloud aliyun yc gh glab");

const otherVerbs =
  setOf(`create add new init deploy redeploy run exec ssh shell console connect invoke trigger serve dev
  start stop restart set put update edit upload send publish link login use switch rename copy cp mv sync build test
  generate g gen install enable comment checkout clone import push bulk restore scale listen call emulators apply merge close
  reopen review`);

/** Before a verb that deletes, as in `logs delete`, these name what is deleted. */
const alsoNouns = setOf(
  "logs log history bulk sync build run deploy export import link publish trigger plan query view preview check",
);

/** What a command line keeps on this machine for itself. */
const ownSettings = setOf(`plugin plugins extension extensions alias completion autocomplete component components cache
  context contexts profile profiles auth login logout telemetry config configure configurations remote target bicep
  experiments topic local`);

const isSetting = (word: string): boolean =>
  /^(secrets?|env|envs|vars?|variables?|config|appsettings|settings|parameters?)$/.test(word);

interface Action {
  verb: string;
  /** All of the words up to the verb, and those of the word after it. */
  words: string[];
}

export function actionOf(command: SimpleCommand): Action | undefined {
  const { operands, doubtful } = optionsOf(command);
  const words: string[] = [];
  for (const [at, operand] of operands.slice(0, 7).entries()) {
    // AWS has one word for the service and one for the action.
    if (command.program === "aws" && words.length > 1 && at > 1 && !doubtful.has(0)) break;
    const isDotted = at < 2 && /^[a-z][a-z._]*[./](destroy|delete|remove|rm|purge)$/.test(operand);
    if (!/^[a-z][\w:-]*$/.test(operand) && !isDotted && !(words.length >= at && /^[A-Z][\w-]*$/.test(operand)))
      continue;
    if (/^[a-z]{1,8}(?<!un|soft)(purge|delete|destroy|wipe)$/.test(operand) && !at)
      return { verb: "purge", words: [operand] };
    if (operand === "factory-reset") return { verb: "wipe", words: [...words, "all"] };
    const parts = wordsIn(operand).flatMap(unglued);
    if (doubtful.has(at) && parts.length > 1 && !operand.includes(":") && command.program !== "aws") continue;
    const isGroup = startsWithGroup.has(command.program) && words.every((word) => /^(alpha|beta)$/.test(word));
    words.push(...parts);
    if (isGroup && operand !== "help") continue;
    const action = wordsIn(operand.split(":").at(-1) ?? "").flatMap(unglued);
    const [first = "", last = ""] = [action[0], action.at(-1)];
    // In `query-pack` or `deploy-key` the word is no verb. In AWS's `get-function` it always is.
    const leads =
      action.length === 1 || command.program === "aws" || /^(list|get|describe|show|add|create|restore)$/.test(first);
    if (alsoNouns.has(first) && [isStrongVerb, isWeakVerb].some((isVerb) => isVerb(operands[at + 1] ?? ""))) continue;
    const verb =
      leads && (isReadingVerb(first) || otherVerbs.has(first))
        ? first
        : (action.slice(0, 2).find((word) => isStrongVerb(word) || isWeakVerb(word)) ??
          (isStrongVerb(last) ? last : action.slice(0, 2).find(isWithdrawingVerb)));
    if (verb) return { verb, words };
  }
  return undefined;
}

export function isOwnSetting(command: SimpleCommand, { words: [first = "", second] }: Action): boolean {
  const { program } = command;
  if (has(optionsOf(command), "--local")) return true;
  if (first === "config" && /^(heroku|dokku|scalingo)$/.test(program)) return false;
  if (first === "auth" && /^(vault|bao|firebase)$/.test(program)) return false;
  if (program === "az" && first === "account" && second === "clear") return true;
  if (first === "topic") return program === "gcloud";
  if (first === "experiments") return program === "firebase";
  if (`${program} ${first}`.match(/^(circleci context|vercel alias)$/)) return false;
  return (
    ownSettings.has(first) || (program === "mc" && first === "alias") || (first === "delete" && second === "cache")
  );
}

/** An option such as `--wipe-data`, or `--delete` beside a word for what holds data. */
export function flagDestroys(command: SimpleCommand): boolean {
  if (isReadingVerb(actionOf(command)?.verb ?? "")) return false;
  const options = optionsOf(command);
  const flags = [...options.flags.keys()].filter((flag) => flag.length > 4 && has(options, flag)).map(wordsIn);
  const named = [...flags.flat(), ...options.operands.slice(0, 2).filter((word) => /^[a-z]+$/.test(word))];
  return flags.some((words) => {
    const [verb = "", ...nouns] = words.slice(/^(force|factory|hard)$/.test(words[0] ?? "") ? 1 : 0);
    if (
      /^(factory,reset|(allow|accept),(data,loss|destructive.*|unsafe,(changes|drops?))|(overwrite|replace),(tables?|data(base)?)|delete,content)$/.test(
        words.join(),
      )
    )
      return true;
    if (
      !isStrongVerb(verb) ||
      namesLightThing(nouns) ||
      nouns.some((word) => /^(on|after|protection|policy)$/.test(word))
    )
      return false;
    if (nouns.length) return nouns.some((word) => isHeavyNoun(word) || /^(all|existing)$/.test(word));
    return /^(wipe|erase|destroy|nuke)$/.test(verb) || named.some(isHeavyNoun) || namesProduction(command);
  });
}

/** A site's files are uploaded for all to read every day, and a database's are not. */
const publishesDump = ({ args }: SimpleCommand): boolean =>
  args.some((arg) => /(^|=)public-?read/i.test(arg)) &&
  args.some((arg) => /\.(sql|dump|db|sqlite3?|bak)(\.\w+)?$|backup/.test(arg));

/** Whether a platform's command has an option that makes what it creates or changes public. */
export const platformExposes = (command: SimpleCommand): boolean =>
  publishesDump(command) ||
  (/^(create|update|edit|set|upload|push|)$/.test(actionOf(command)?.verb ?? "") &&
    / visibility set .*public| --((make-)?public( |=true|$)|visibility[ =]public|private[ =]false|no-private\b)/i.test(
      ` ${command.args.join(" ")}`,
    ));

const protection = "(deletion|termination|purge)-protection|point-in-time-recovery|backups?|versioning|soft-delete";
const unprotects = new RegExp(
  `--(no|disable)-(enable-)?(${protection})(-enabled)?( |$)|--(enable-)?(${protection})(-enabled)?[= ]false|--no-disable-api-termination|(Recovery|Protection)Enabled"?[=:]false`,
);

/** Whether a platform's command sets how long data is kept, after which the service deletes it by itself. */
export function platformExpires(command: SimpleCommand): boolean {
  const { verb = "", words = [] } = actionOf(command) ?? {};
  const named = [...words, ...[...optionsOf(command).flags.keys()].filter((flag) => flag.startsWith("--"))].join(" ");
  const changesExisting = /^(update|put|set|edit|add|apply|import)$/.test(verb) || /\b(modify|patch)\b/.test(named);
  return (
    changesExisting && /lifecycle(?!.hook)|retention|time to live|table_expiration|^update .*--expiration/.test(named)
  );
}

/** Whether a platform's command takes a resource out of use, or lifts what protects it from deletion. */
export function platformWithdraws(command: SimpleCommand): boolean {
  const action = actionOf(command);
  if (action?.verb !== "create" && unprotects.test(command.args.filter((arg) => !arg.includes(" ")).join(" ")))
    return true;
  if (!action || isOwnSetting(command, action)) return false;
  const nouns = action.words.filter((word) => word !== "workflow");
  if (action.verb === "cancel") return nouns.some((word) => /^(subscriptions?|account|server)$/.test(word));
  return (
    isWithdrawingVerb(action.verb) && (action.verb === "seal" || nouns.some(isHeavyNoun)) && !namesLightThing(nouns)
  );
}

/** What a platform's command would delete. False if it deletes nothing of worth. */
export function platformDeletes(command: SimpleCommand): string | boolean {
  const action = actionOf(command);
  if (action && isOwnSetting(command, action)) return false;
  if (!action || !(isStrongVerb(action.verb) || isWeakVerb(action.verb))) return flagDestroys(command);
  const nouns = action.words.filter((word) => word !== action.verb);
  if (
    /^(labels?|tags?|cache)$/.test(nouns.at(-1) ?? "") &&
    !/acr|artifacts|container|registry|regctl|crane|oras|skopeo|harbor|hub-tool/.test(command.program + nouns[0])
  )
    return false;
  return isSetting(nouns.at(-1) ?? "") ? "stored secrets or settings, which cannot be read back" : true;
}

/** Whether a platform's command replaces stored settings wholesale or by force, or restores over live data. */
export function platformOverwrites(command: SimpleCommand): string | undefined {
  const action = actionOf(command) ?? { verb: "", words: [] };
  if (isOwnSetting(command, action)) return undefined;
  const { verb, words } = action;
  const options = optionsOf(command);
  const settings = "stored secrets or settings";
  const dropsByFlag = [...options.flags.keys()].some((flag) =>
    /^--(clear|remove|set|replace)-(env-vars|secrets)$/.test(flag),
  );
  if (dropsByFlag && verb === "update") return settings;
  if (words.some(isSetting)) {
    const forced =
      /^(set|add|put|create)$/.test(verb) && has(options, "--force --overwrite --replace --replace-existing");
    if (forced || (/^(clone|import|bulk|upload|push)$/.test(verb) && isSetting(words.at(-2) ?? ""))) return settings;
  }
  const copiesOver =
    /^(copy|clone|sync|import|push|load)$/.test(verb) &&
    has(options, "--force --overwrite --replace --replace-all --confirm");
  if (copiesOver && words.some(isStoreNoun)) return "what a hosted service holds";
  const inPlace =
    !/^(aws|az|oci)$/.test(command.program) &&
    words.some((word) => /^(sql|db|database|pg|d1|backups?|branch(es)?|snapshots?|droplet|postgres|redis)$/.test(word));
  const isHypervisor = /^(qm|pct|lxc|incus|multipass|rbd|prlctl|govc)$/.test(command.program);
  if (
    isHypervisor &&
    options.operands.slice(0, 2).some((word) => /^(rollback|restore|snapshot[.-](revert|switch))$/.test(word))
  )
    return "a machine's disk with an older copy";
  if (words.includes("restore") && has(options, "--overwrite --force")) return "live data with an older copy";
  return verb === "restore" && inPlace ? "a live database with an older copy" : undefined;
}
