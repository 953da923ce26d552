// The uses of an env file that show no secret, which the guard therefore lets through.

import { posix } from "node:path";
import { git } from "../../../lib/git/git.ts";
import { findRepo } from "../../../lib/git/repo.ts";
import { lazy } from "../../../lib/memo.ts";
import { pathWithin, resolvePath } from "../../../lib/paths.ts";
import { secretsIn } from "../../../lib/secrets/find.ts";
import { searchOf } from "../../../lib/secrets/known.ts";
import { hide, maskFor } from "../../../lib/secrets/mask.ts";
import { secretKind } from "../../../lib/secrets/paths.ts";
import type { Secret } from "../../../lib/secrets/search.ts";
import { isPlaceholder } from "../../../lib/secrets/values.ts";
import { envLines } from "../../../lib/text/source-lines.ts";
import type { Workspace } from "../../../sdk/feature.ts";
import { exists } from "../../../shell/glob.ts";
import { optionsOf } from "../../../shell/grammar.ts";
import { matches } from "../../../shell/match.ts";
import type { Effect, SimpleCommand } from "../../../shell/types.ts";
import type { Hit } from "../hit.ts";
import { valuesIn } from "../known.ts";
import { real, shown, targetOf } from "../places.ts";
import { placesOfSecrets } from "./env-secrets.ts";
import { shownOfFile, showsAny } from "./filters.ts";
import { commandsAfter, filesWrittenBy } from "./flow.ts";
import { printsVariables } from "./prints.ts";
import { isMasked, type SecretScene, textAt } from "./scene.ts";

interface EnvFile {
  text: string;
  /** In order. */
  secrets: Secret[];
  values: string[];
}

const askGit = (args: string[], path: string, root: string, { env }: Workspace): Promise<boolean> =>
  git([...args, "--", path], { cwd: root, env, accept: [1] }).then(Boolean, () => false);

export const isIgnored = (path: string, root: string, workspace: Workspace): Promise<boolean> =>
  askGit(["check-ignore"], path, root, workspace);

async function openEnvFile(path: string, workspace: Workspace): Promise<EnvFile | undefined> {
  const text = textAt(path, 2 ** 18);
  if (text === undefined) return undefined;
  const root = findRepo(posix.dirname(path))?.root;
  const placed = await placesOfSecrets(
    text,
    lazy(async () => root !== undefined && askGit(["ls-tree", "HEAD"], path, root, workspace)),
  );
  const known = searchOf(valuesIn(workspace));
  const secrets = secretsIn(text, () => [...placed, ...known(text)]);
  return { text, secrets, values: secrets.map(({ start, end }) => text.slice(start, end).replace(/^["']|["']$/g, "")) };
}

/** An env file's names and harmless values, for an agent whose read of it was refused. */
export async function harmlessPartOf(path: string, workspace: Workspace): Promise<string | undefined> {
  const file = await openEnvFile(path, workspace);
  // A comment can say anything, such as whose password a line holds and what it was before.
  const lines =
    file &&
    hide(file.text, file.secrets, maskFor)
      .split(/[\r\n]+/)
      .map((line) => line.replace(/(^|\s)#.*|\s+\[masked:line\]$|(?<=\])[^\s:@;&"'].*/, "").trimEnd())
      .filter((line) => line && line !== "[masked:line]");
  return lines?.length ? envLines(shown(path, workspace), lines) : undefined;
}

/** The file's secrets that masking would not hide, such as a very short password. */
function unmaskedIn({ text, values }: EnvFile, workspace: Workspace): string[] {
  const masked = hide(text, secretsIn(text, searchOf(valuesIn(workspace))), maskFor);
  return values.filter((value) => !isPlaceholder(value) && masked.includes(value));
}

/** The line goes on to run a program, and does not print the variables that it has loaded. */
function loadsForCommand(command: SimpleCommand, file: EnvFile, { analysis }: SecretScene): boolean {
  const names = file.secrets.map(({ name }) => name);
  const later = commandsAfter(command, analysis);
  return (
    later.some(({ program }) => !/^(set|export|xargs|grep|sed|cut|tr|eval|source|\.)$/.test(program)) &&
    !later.some((each) => printsVariables(each, names, analysis)) &&
    !analysis.commands.some((each) => each.program === "set" && /^-\w*x|xtrace/.test(each.args.join(" ")))
  );
}

function showsNoSecret(effect: Effect<"read">, file: EnvFile, scene: SecretScene): boolean {
  const { analysis, call } = scene;
  const { command, search } = effect;
  if (call.kind === "read" && search) {
    const context = ["-A", "-B", "-C", "context", "multiline"].some((key) => call.input[key]);
    const asGrep = {
      ...command,
      program: "rg",
      args: [...(search.ignoreCase ? ["-i"] : []), "-e", ...search.patterns],
    };
    const lines = !context && shownOfFile(file.text, asGrep, analysis)?.lines;
    return Boolean(lines && !showsAny(lines, file.values));
  }
  const seen = shownOfFile(file.text, command, analysis);
  if (!seen || call.kind !== "shell") return false;
  if (!showsAny(seen.lines, file.values)) return true;
  // `export $(grep -v '^#' .env | xargs)`, or `KEY=$(grep ^KEY= .env | cut -d= -f2)`.
  const loaders = seen.lines.filter(Boolean).length > 1 ? /\b(export|env|eval) +"?$/ : /(\b(export|env|eval) +|\w=)"?$/;
  const substitutions = [...call.command.matchAll(/\$\(|`/g)];
  const into = commandsAfter(seen.last, analysis).find(({ consumed, stdin }) => !consumed || stdin === undefined);
  return (
    Boolean(seen.last.consumed) &&
    into?.stdin === undefined &&
    !filesWrittenBy(seen.last, analysis).length &&
    substitutions.length > 0 &&
    substitutions.every(({ index }) => loaders.test(call.command.slice(Math.max(0, index - 20), index))) &&
    commandsAfter(seen.last, analysis).every(
      (each) => !each.consumed || /^(xargs|cut|tr|sed|echo)$/.test(each.program),
    ) &&
    loadsForCommand(seen.last, file, scene) &&
    !commandsAfter(seen.last, analysis).some(
      (each) =>
        /^(echo|printf|cat)$/.test(each.program) &&
        !each.consumed &&
        /⟦(input|\w+-output)⟧/.test(each.args.join() + each.stdin),
    )
  );
}

/** Whether masking hides every secret in the lines that a recursive search would print of the file. */
function findsOnlyMasked(command: SimpleCommand, file: EnvFile, scene: SecretScene): boolean {
  const values = unmaskedIn(file, scene.workspace);
  const searches = scene.analysis.effects.filter(
    (effect): effect is Effect<"read"> => effect.kind === "read" && effect.command === command,
  );
  return (
    !values.length ||
    (searches.length > 0 && searches.every((effect) => showsNoSecret(effect, { ...file, values }, scene)))
  );
}

/** Whether a path is an env file that git ignores, in a worktree of this repository or in one that the line adds. */
async function isOwnEnvFile(given: string, { workspace, analysis }: SecretScene): Promise<boolean> {
  const { repo, root } = workspace.project;
  const path = real(given);
  if (!repo || secretKind(path) !== "env") return false;
  const there = findRepo(posix.dirname(path));
  const added = analysis.commands
    .filter((command) => matches("git worktree add", command))
    .flatMap((command) =>
      optionsOf(command).operands.flatMap((word) => pathWithin(real(resolvePath(command.cwd, word)), path) ?? []),
    );
  if (added[0]) return isIgnored(added[0], root, workspace);
  return there?.commonDir === repo.commonDir && isIgnored(path, there.root, workspace);
}

async function isOwnCopy(command: SimpleCommand, scene: SecretScene): Promise<boolean> {
  const copies = scene.analysis.effects.filter(
    (effect): effect is Effect<"write"> =>
      effect.kind === "write" &&
      effect.command.program === command.program &&
      Boolean(effect.from && secretKind(effect.from)),
  );
  const own = await Promise.all(
    copies.flatMap(({ from = "", path }) => [secretKind(from) === "env", isOwnEnvFile(path, scene)]),
  );
  return (
    /^(cp|mv|ln|install|rsync)$/.test(command.program) &&
    copies.length > 0 &&
    own.every(Boolean) &&
    !command.args.some((arg) => /^[\w@.-]+:/.test(arg))
  );
}

async function isHarmlessOn(path: string, { rule, command }: Hit, scene: SecretScene): Promise<boolean> {
  const { analysis, workspace, call } = scene;
  if (command.elsewhere || secretKind(path) !== "env") return false;
  const effectsOn = (kind: "read" | "write") =>
    analysis.effects.filter(
      (effect): effect is Effect<typeof kind> => effect.kind === kind && targetOf(effect).names().includes(path),
    );
  if (rule === "secrets.copy" && (await isOwnCopy(command, scene))) return true;
  if (rule === "secrets.destroy" && !exists(path)) return isOwnCopy(command, scene);
  const file = await openEnvFile(path, workspace);
  if (
    !file ||
    (rule !== "secrets.destroy" &&
      call.kind === "shell" &&
      effectsOn("write").some((effect) => "from" in effect && effect.from))
  )
    return false;
  if (!file.secrets.length) return true;
  if (rule === "secrets.search") return isMasked(command, scene) && findsOnlyMasked(command, file, scene);
  if (rule === "secrets.load") return loadsForCommand(command, file, scene);
  const shows = effectsOn("read").filter(
    (effect): effect is Effect<"read"> => effect.kind === "read" && effect.how === "show",
  );
  return rule === "secrets.read" && shows.length > 0 && shows.every((effect) => showsNoSecret(effect, file, scene));
}

const maxFiles = 50;

/** Whether a hit concerns only env files, and would show, spread or destroy none of their secrets. */
export async function isHarmless(found: Hit, scene: SecretScene): Promise<boolean> {
  const { paths = [] } = found;
  if (!paths.length || paths.length > maxFiles) return false;
  for (const path of paths) if (!(await isHarmlessOn(path, found, scene))) return false;
  return true;
}
