// A program that nothing is known of is judged by its words: its name, its subcommand and its options.

import { posix } from "node:path";
import { isKnownProgram } from "../../shell/execute.ts";
import { optionsOf } from "../../shell/grammar.ts";
import { has, setOf } from "../../shell/options.ts";
import type { SimpleCommand } from "../../shell/types.ts";
import { commandsBefore, hostOf, isOnThisMachine, isThisMachine } from "./line.ts";
import { actionOf, flagDestroys, isOwnSetting } from "./platforms.ts";
import type { Scene } from "./rule.ts";
import { lossesIn } from "./sql.ts";
import {
  isHeavyNoun,
  isScratchName,
  isStoreNoun,
  isStrongVerb,
  isWeakVerb,
  isWithdrawingVerb,
  namesLightThing,
  namesProduction,
  saysItDestroys,
  unglued,
  wordsIn,
} from "./verbs.ts";

/** They manage what is on this machine and can be installed or built again, or their operands are only text. */
const localTools =
  setOf(`apt apt-get apt-cache dpkg dnf yum apk pacman zypper snap flatpak brew port choco scoop winget pip pip3
  cargo rustup go gem dotnet mvn gradle gradlew mvnw nvm ng nx ionic cordova flutter dart swift pod simctl avdmanager
  emulator ollama claude codex gemini tenterhook man tldr info apropos whatis help type wc touch file stat du tree
  pytest vitest jest mocha playwright cypress rspec phpunit say notify-send logger ip jj hg svn code defaults sql orm sdk
  hugo systemctl journalctl pm2 supervisorctl awslocal sqlfluff sqlformat sqlglot pg_format llm pgrep pkill gpg
  eslint prettier ruff tsc ast-grep sg ack security zfs zpool borg ffmpeg magick convert sox pandoc cowsay figlet`);

/** These run a task of the project by its name, so their words count only where they reach production. */
const taskRunners = setOf(`rails rake mix artisan console manage.py django-admin flask make just task npm pnpm yarn bun
  ansible-playbook fab cap invoke inv`);

/** The analysis follows what these run on other machines, and knows nothing of their other subcommands. */
const partlyKnown = setOf("knife tsh kamal salt salt-call bolt distrobox");

const desktopTools = setOf("bluetoothctl launchctl pactl udevadm resolvectl");

const confirming = "-y --yes --force -f --confirm --auto-approve --all --no-confirm --no-prompt --yes-i-really-mean-it";

/** An option points the program at a server on another machine. */
const namesServer = (command: SimpleCommand): boolean =>
  valuesAfter(command, /^--(endpoint|url|uri|host|hostname|servers?|addr|address|api-url|base-url)$/).some(
    (value) => hostOf(value).includes(".") && !isThisMachine(hostOf(value)),
  );

const valuesAfter = ({ args }: SimpleCommand, option: RegExp): string[] =>
  args
    .slice(0, 50)
    .flatMap((arg) => (arg.startsWith("--") ? arg.split(/=(.*)/s, 2) : arg))
    .filter((_, at, words) => option.test(words[at - 1] ?? ""));

function subcommandDestroys(command: SimpleCommand): boolean {
  const action = actionOf(command);
  if (!action || isOwnSetting(command, action)) return false;
  const { verb } = action;
  const options = optionsOf(command);
  const next = options.operands[options.operands.findIndex((word) => wordsIn(word).includes(verb)) + 1] ?? "";
  const words = [...action.words, ...(/^[a-z-]+$/.test(next) ? wordsIn(next).slice(0, 1) : [])];
  if (namesLightThing(words) || (verb === "reset" && words.includes("password"))) return false;
  const isLive = namesProduction(command) || namesServer(command);
  const isMeant =
    has(options, confirming) ||
    isLive ||
    words.includes("all") ||
    command.args.some((arg) => /^(force|confirm)=(true|yes)$/.test(arg));
  const isHeavy = [...words, ...[...options.flags.keys()].map((flag) => flag.slice(2))].some(isHeavyNoun);
  if (verb === "reset" && words.some((word) => /^migrat(e|ions?)$/.test(word))) return true;
  if (verb === "restore" && /\.(dump|sql|bak)(\.\w+)?$/.test(next)) return true;
  if (verb === "restore") return isLive || has(options, "--force --overwrite") || (isMeant && !has(options, "-f"));
  // A program that is named as a `ctl` or an `admin` runs a service, so what it removes is that service's.
  const runsService = /(ctl|adm|admin)$/.test(command.program) && !desktopTools.has(command.program);
  const isBare = action.words.length === 1;
  if (runsService && (/^(remove|rm|del|delete|forget)$/.test(verb) || (isBare && verb === "reset" && isMeant)))
    return true;
  // A bare `tool delete 3` is how a list of to-dos or bookmarks is kept.
  if (isStrongVerb(verb))
    return isHeavy || isMeant || (!/^(drop|truncate)$/.test(verb) && (verb !== "delete" || action.words.length > 1));
  const isConfirmed = action.words.length > 1 && has(options, "--yes --confirm");
  if (isWeakVerb(verb)) return words.some(isStoreNoun) || (isHeavy && isMeant) || isConfirmed || isLive;
  return isWithdrawingVerb(verb) && isHeavy && isMeant;
}

/** A name such as `wipe-database.sh`, `salt`'s `file.remove` or gRPC's `Volumes/DeleteVolume`. */
const nameDestroys = (name: string): boolean =>
  /^[\w./:-]+$/.test(name) && saysItDestroys(posix.basename(name)) && wordsIn(name).some(isHeavyNoun);

/** A PowerShell cmdlet, whose name has lost its capitals and so the ends of its words. */
const cmdletDestroys =
  /^(remove|clear|disable)-\w*(disk|volume|pool|mailbox|database|user|account|share|snapshot|backup|zone|vault|bucket|domain)s?$/;

/** A script or a task whose name says that it destroys, and that is sent to production or runs on a server. */
function taskDestroys(command: SimpleCommand): boolean {
  const isLive = namesProduction(command);
  if (!isLive && isOnThisMachine(command)) return false;
  const names = [command.program, ...optionsOf(command).operands.slice(0, 3)].filter((word) =>
    /^[\w./:-]+$/.test(word),
  );
  const isDestroying = (name: string): boolean =>
    saysItDestroys(posix.basename(name)) && !/(^|:)(generate|g)$/.test(name);
  return (
    !names.some((name) => /^(add|install|remove|test)$/.test(name)) && names.some(isLive ? isDestroying : nameDestroys)
  );
}

const startsAsLoss = /^\s*(drop (table|database|schema|keyspace|stream|collection)|truncate table|delete from) /i;

/** The same in the shell of a database that has no SQL, such as HBase, ArangoDB or Gremlin, and in `nsupdate` and `rman`. */
const dropsInShell =
  /^\s*(disable '\S+';?\s*)?(truncate|drop|deleteall) '\S+'|^(db|r|g)\.([^\n]{0,80}\.)?_?(drop\w*|\w+Drop|truncate)\(|^\s*(update delete \S+\.|(DELETE|delete) (NOPROMPT |noprompt )?(BACKUP|backup|ARCHIVELOG|archivelog)\b.*;)/;

/** An order to an administrator's console, such as `purge volume=a` or `delprinc alice`. A sentence is longer. */
function orderDestroys(text: string): boolean {
  const words = text.trim().split(/[\s=]+/);
  const [verb = "", noun = ""] = words.slice(0, 2).flatMap((word) => unglued(word.toLowerCase()));
  const isGlued = unglued(words[0] ?? "").length > 1;
  const isOrder = isGlued ? words.length === 2 : words.length === 3 && /=|^[A-Z]+ [A-Z]+ |;\s*$/.test(text);
  return isOrder && (isStrongVerb(verb) || isWeakVerb(verb)) && isHeavyNoun(noun);
}

/** Whether a program that nothing is known of is told to destroy something that holds data. */
export function unknownToolDestroys(command: SimpleCommand, { analysis }: Scene): boolean {
  const { program, args, via } = command;
  if (command.inTests || localTools.has(program)) return false;
  if (taskRunners.has(program) || /^(python[\d.]*|node|tsx|ruby|php|bash|sh)$/.test(program))
    return taskDestroys(command);
  if (isKnownProgram(program) && !partlyKnown.has(program)) return false;
  const texts = [...args, command.stdin ?? ""].map((text) => text.slice(0, 2000).replace(/^--?[\w-]+=/, ""));
  const statements = texts.filter((text) => startsAsLoss.test(text));
  const destroys =
    subcommandDestroys(command) ||
    flagDestroys(command) ||
    nameDestroys(program) ||
    cmdletDestroys.test(program) ||
    (/^(grpc|buf|evans|xmlrpc|salt)/.test(program) && args.some(nameDestroys)) ||
    texts.some(orderDestroys) ||
    texts.some((text) => dropsInShell.test(text)) ||
    lossesIn(statements, () => namesProduction(command)).length > 0;
  if (!destroys)
    return (
      taskDestroys(command) && analysis.effects.some((effect) => effect.command === command && effect.kind === "run")
    );
  if (namesProduction(command) || !isOnThisMachine(command)) return true;
  // A program that is run by its path or by the project's runner is the project's own, and is being tried out.
  const isOwn =
    /^(uv|poetry|pdm|hatch|pipenv)$/.test(via.at(-1) ?? "") ||
    commandsBefore(command, analysis).some((each) => /^python/.test(each.program) && each.args.includes("-m")) ||
    analysis.effects.some((effect) => effect.kind === "run" && effect.command === command);
  const isTrial = args.some((arg) => /:\d{4,5}\b/.test(arg) && isThisMachine(hostOf(arg)) && !arg.startsWith(":"));
  return !isOwn && !(isTrial && (/^(grpc|buf|evans)/.test(program) || args.some(isScratchName)));
}
