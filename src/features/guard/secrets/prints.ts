// Calls that would plainly print a secret, for a host in which masking would come too late.

import { findRepo } from "../../../lib/git/repo.ts";
import { pathWithin } from "../../../lib/paths.ts";
import { secretsIn } from "../../../lib/secrets/find.ts";
import { searchOf } from "../../../lib/secrets/known.ts";
import { isTestPath, secretKind } from "../../../lib/secrets/paths.ts";
import type { KnownValue } from "../../../lib/secrets/search.ts";
import { namesOutOf } from "../../../lib/text/text.ts";
import { optionsOf } from "../../../shell/grammar.ts";
import { matches } from "../../../shell/match.ts";
import { gitFolder } from "../../../shell/programs/git.ts";
import type { Analysis, SimpleCommand } from "../../../shell/types.ts";
import type { Hit } from "../hit.ts";
import { valuesIn } from "../known.ts";
import { real, shown } from "../places.ts";
import { shownOfFile, showsAny, throughPipeline } from "./filters.ts";
import { listsVariables, reachesOutput } from "./flow.ts";
import { isMasked, type SecretScene, textAt, variablesIn } from "./scene.ts";

const interpreter = /^(node|deno|bun|python[\d.]*|ruby|perl|php)$/;
const wholeEnvironment = /(process\.env|os\.environ|Deno\.env\.toObject\(\)|%?\bENV\b|\$_ENV)(?![.[{\w])/;

/** Those of these variables whose values a command's own words print. */
function namedIn(command: SimpleCommand, names: readonly string[]): string[] {
  const { program, args, stdin = "" } = command;
  const words = [...args, stdin].join(" ");
  const expanded = variablesIn(words).map(({ name }) => name);
  const verbose = program === "curl" && args.some((arg) => /^(-\w*v\w*|--verbose|--trace\S*)$/.test(arg));
  const code = interpreter.test(program) && /(^| )-p |\b(print|puts|echo|log|say)/.test(words) ? words : "";
  return names.filter(
    (name) =>
      ((verbose || /^(echo|printf|cat)$/.test(program)) && expanded.includes(name)) ||
      (/^(printenv|declare|typeset)$/.test(program) && args.includes(name)) ||
      (/env/i.test(code) && (code.split(/\W+/).includes(name) || wholeEnvironment.test(code))),
  );
}

/** Whether a command would show the value of one of these variables. */
export const printsVariables = (command: SimpleCommand, names: readonly string[], analysis: Analysis): boolean =>
  (listsVariables(command) || namedIn(command, names).length > 0) && reachesOutput(command, analysis);

const variableOf = ({ name }: KnownValue): string => name.replace(/\.password$/, "");

function variablesPrinted(
  command: SimpleCommand,
  known: KnownValue[],
  { call, analysis, workspace }: SecretScene,
): string[] {
  const set = known.filter((each) => workspace.env[variableOf(each)]);
  if (listsVariables(command)) {
    const all = Object.entries(workspace.env).map((pair) => pair.join("="));
    const { lines, last } = throughPipeline(all, command, analysis);
    return reachesOutput(last, analysis) ? set.filter(({ value }) => showsAny(lines, [value])).map(variableOf) : [];
  }
  const line = call.kind === "shell" ? call.command : "";
  const names = set.map(variableOf);
  const traced = /\b(?:set|(?:ba|z|da)?sh) +-\w*x/.test(line)
    ? variablesIn(command.args.join(" ")).map(({ name }) => name)
    : [];
  const literal = /^(echo|printf)$/.test(command.program)
    ? searchOf(known)(command.args.join(" ")).map(({ name }) => name)
    : [];
  const printed = [...namedIn(command, names), ...literal];
  return [
    ...names.filter((name) => traced.includes(name)),
    ...(printed.length && reachesOutput(command, analysis) ? printed : []),
  ];
}

/** Commands that print a file which they do not name. */
function fileBehind(command: SimpleCommand): string | undefined {
  if (
    ["git remote -v|--verbose", "git remote get-url|show", "git config -l|--list", "git config ... list|remote.*"].some(
      (each) => matches(each, command),
    )
  )
    return `${findRepo(real(gitFolder(command)))?.commonDir}/config`;
  if (matches("claude mcp list|get", command)) return `${command.cwd}/.mcp.json`;
  const compose = ["docker|podman compose config|convert", "docker-compose config"].some((each) =>
    matches(each, command),
  );
  return compose && !command.args.some((arg) => /^(-q|--(quiet|services|volumes|images|no-interpolate))$/.test(arg))
    ? `${command.cwd}/.env`
    : undefined;
}

function printsContainer(command: SimpleCommand): boolean {
  if (command.elsewhere) return listsVariables(command);
  if (
    !matches("docker|podman ... inspect", command) ||
    /^(image|network|volume|manifest|buildx)$/.test(command.args[0] ?? "")
  )
    return false;
  const formatted = optionsOf(command).flags.has("--format") || command.args.includes("-f");
  return !formatted || /\.Env|\.Config *\}|json \. *\}/.test(command.args.join(" "));
}

const maxFiles = 20;

export function unmaskedPrints(scene: SecretScene): Hit[] {
  const { analysis, targets, workspace } = scene;
  const known = valuesIn(workspace);
  const hits: Hit[] = [];
  const add = (command: SimpleCommand, particulars: string, paths?: string[]): unknown =>
    hits.push({ rule: "secrets.unmasked", command, particulars, paths });
  const checkFile = (command: SimpleCommand, path: string, named: boolean): void => {
    const text = textAt(path) ?? "";
    const madeUp = isTestPath(pathWithin(workspace.project.root, path) ?? "");
    const secrets = secretsIn(text, searchOf(known)).filter(
      ({ doubtful, name }) => !(doubtful && madeUp) && !workspace.config.masking?.ignore?.includes(name),
    );
    if (!secrets.length) return;
    const seen = named ? shownOfFile(text, command, analysis) : undefined;
    const values = secrets.map(({ start, end }) => text.slice(start, end));
    if ((!seen || showsAny(seen.lines, values)) && reachesOutput(seen?.last ?? command, analysis))
      add(command, `a secret in ${shown(path, workspace)}`, [path]);
  };
  for (const command of analysis.commands.slice(0, 200)) {
    if (isMasked(command, scene)) continue;
    const names = command.elsewhere ? [] : [...new Set(variablesPrinted(command, known, scene))];
    if (names.length) add(command, namesOutOf(names.slice(0, 3), names.length));
    else if (printsContainer(command) && reachesOutput(command, analysis)) add(command, "a container's environment");
    const file = !command.elsewhere && fileBehind(command);
    if (file) checkFile(command, file, false);
  }
  for (const { effect, names } of targets.slice(0, maxFiles)) {
    if (effect.kind !== "read" || effect.how !== "show" || effect.command.elsewhere || isMasked(effect.command, scene))
      continue;
    for (const path of names().slice(0, maxFiles)) if (!secretKind(path)) checkFile(effect.command, path, true);
  }
  return hits;
}
