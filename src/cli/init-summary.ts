import { relative } from "node:path";
import { hostNamed } from "../hosts/index.ts";
import { modFolder } from "../hosts/paths.ts";
import type { CarryOver, Doubled, Found } from "../install/carry-over/index.ts";
import { registeredIn } from "../install/entries.ts";
import type { FileChange } from "../install/managed.ts";
import { isModCurrent } from "../install/mod.ts";
import { type Change, settingsText } from "../install/registration.ts";
import type { Setup } from "../install/setup.ts";
import { detectTestCommand } from "../install/starter.ts";
import { Failure } from "../lib/errors.ts";
import { clip, firstLines, oneLine, plural } from "../lib/text/text.ts";
import type { Workspace } from "../sdk/feature.ts";
import { printDiff } from "./diff.ts";
import { shortPath } from "./findings.ts";
import { confirm, paint, print } from "./output.ts";

const short = (command: string): string => `\`${clip(oneLine(command), 60)}\``;

function describeChange({ target, after }: Change): string {
  const events = new Set(registeredIn(settingsText(target, after)).map(({ event }) => event));
  const what = `hooks for ${plural(events.size, "event")}${target.statusLine ? ", and the status line" : ""}`;
  return `${shortPath(target.file)}: ${what} of ${hostNamed(target.host).title}`;
}

/** Each gate is named, since `init` trusts it. The guard's entries only tighten, so they are counted. */
export function describeCarried({ carried, left }: CarryOver): string[] {
  const count = (noun: string, test: (found: Found) => boolean): string[] =>
    carried.some(test) ? [plural(carried.filter(test).length, noun)] : [];
  const guard = [
    ...count("secret", (found) => "list" in found && found.list === "secrets"),
    ...count("protected path", (found) => "list" in found && found.list === "protect"),
    ...count("rule", (found) => "rule" in found),
  ];
  const gates = carried.filter((found) => "gate" in found);
  const gatesFrom = (source: string): string[] =>
    gates.flatMap(({ from, gate }) => (from === source ? short(gate.run) : []));
  return [
    ...(guard.length ? [`from permissions.deny: ${guard.join(", ")}`] : []),
    ...[...new Set(gates.map(({ from }) => from))].map(
      (from) => `from ${from}, as gates: ${gatesFrom(from).join(", ")}`,
    ),
    ...firstLines(
      left.map((found) => `not carried over, as ${found.why}: ${short(found.left)}`),
      3,
    ),
  ];
}

export function printSummary({ changes, config }: Setup, { project, env }: Workspace): void {
  for (const change of changes) if (change.before !== change.after) print(describeChange(change));
  if (changes.some(({ target }) => target.host === "claude") && !isModCurrent(env))
    print(`${shortPath(modFolder(env))}: the mod, a plugin that masks secrets in Claude Code`);
  if (!config) return;
  const isNew = config.before === undefined;
  const tests = isNew && detectTestCommand(project.root);
  print(
    `${relative(project.root, config.file)}: ${isNew ? "a new config" : "additions"}${tests ? `, with the gate ${short(tests)}` : ""}`,
  );
  for (const line of config.carried ? describeCarried(config.carried) : []) print(`  ${line}`);
}

export function printDoubled(doubled: Doubled[], carried: Found[] = []): void {
  const lines = doubled.map(
    ({ file, command, gate }) =>
      `The Stop hook ${short(command)} in ${shortPath(file)} is now doubled by the gate "${gate}".`,
  );
  const gitHooks = new Set(
    carried.flatMap((found) => ("gate" in found && found.from !== "the Stop hook" ? found.from : [])),
  );
  if (gitHooks.size)
    lines.push(`The hooks in ${[...gitHooks].join(" and ")} still run at each commit or push, as well as the gates.`);
  for (const line of firstLines(lines, 3)) print(paint("yellow", line));
  if (doubled.length)
    print("No hook was removed. Take out a doubled one once everyone who relies on it has Tenterhook.");
}

export function printRemoval(changes: Change[]): void {
  for (const { target, before, after } of changes) {
    const rest = after === undefined ? ", and the file, which holds nothing else" : "; the rest stays";
    print(`To remove from ${describeChange({ target, after: before })}${rest}`);
  }
}

export interface Agreement {
  diff?: boolean;
  dryRun?: boolean;
  yes?: boolean;
}

/** Running the command is consent enough in a script. At a terminal, the person sees the changes first. */
export async function agreeTo(
  files: FileChange[],
  summarise: () => void,
  { diff, dryRun, yes }: Agreement,
): Promise<boolean> {
  const changed = files.filter(({ before, after }) => before !== after);
  if (diff || dryRun) for (const { file, before, after } of changed) printDiff(file, before, after);
  summarise();
  if (changed.length && !diff && !dryRun) print(paint("dim", "--diff shows each changed line."));
  if (dryRun) print(changed.length ? "Nothing was changed." : "Nothing would change.");
  else if (changed.length && !(await confirm("Make these changes?", yes || !process.stdin.isTTY)))
    throw new Failure("Nothing was changed.");
  return !dryRun;
}
