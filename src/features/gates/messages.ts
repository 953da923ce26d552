import { relative } from "node:path";
import { clip, firstLines, oneLine, plural, visible } from "../../lib/text/text.ts";
import { messagePrefix, type RefusalCount } from "./budget.ts";
import type { Checked } from "./checks/check.ts";
import type { FailedCheck } from "./checks/earlier-failures.ts";
import { excerptOf } from "./output/excerpt.ts";
import type { GateState } from "./table.ts";

/** The host shows the model no more than 10,000 characters, and other hooks may have their say too. */
const roomForExcerpts = 6000;
const listedConcerns = 10;

/** A gate's name, with its worktree if that is not the one at `root`. */
export const labelOf = (gate: string, worktree: string, root: string): string =>
  worktree === root ? gate : `${gate} in ${relative(root, worktree)}`;

function bullets(concerns: string[]): string {
  return firstLines(concerns, listedConcerns)
    .map((text) => `- ${clip(visible(text), 200)}`)
    .join("\n");
}

async function describeFailure(failed: FailedCheck, root: string, room: number): Promise<string> {
  const { gate, receipt, ending, output, old, known } = failed;
  const command = receipt.command
    ? `\`${clip(oneLine(receipt.command), 200)}\`${gate.dir ? ` in ${gate.dir}` : ""}`
    : "it";
  const history = old
    ? "It was already failing like this before this session started. Fix it if that is part of your task; otherwise tell the user. It will not be raised again."
    : known.size > 0 && "It also failed before this session started, but this is new:";
  return [
    `The gate "${labelOf(gate.name, receipt.project, root)}" does not pass: ${command} ${ending}.`,
    history,
    await excerptOf(output, room, old ? undefined : known),
    receipt.log && `Full log: ${receipt.log}`,
  ]
    .filter(Boolean)
    .join("\n");
}

export interface Objections {
  failed: FailedCheck[];
  concerns: string[];
  spent: RefusalCount;
}

/** What the model is told. `opening` says what follows from it. */
export async function refusalOf(
  { failed, concerns, spent }: Objections,
  root: string,
  opening: string,
): Promise<string> {
  const room = Math.min(4000, roomForExcerpts / failed.length);
  const advice = "Fix the cause, not the check. If you cannot, say so plainly: the user will be told what still fails.";
  return [
    `${messagePrefix} ${opening} (${spent.used} of at most ${spent.max})`,
    ...(await Promise.all(failed.map((one) => describeFailure(one, root, room)))),
    concerns.length > 0 &&
      `Your changes weaken the checks:\n${bullets(concerns)}\nUndo that, unless the task calls for it; then say why. The user will be told either way.`,
    failed.some(({ old }) => !old) && advice,
  ]
    .filter(Boolean)
    .join("\n\n");
}

export const failingLines = (failing: GateState["failing"]): string =>
  failing.map(({ gate, summary }) => `- ${gate}: ${summary}`).join("\n");

export function whyReleased(spent: RefusalCount | undefined): string {
  if (!spent?.used) return "";
  return spent.stuck
    ? " Two refusals in a row brought no change."
    : ` The agent was sent back ${plural(spent.used, "time")}.`;
}

export const notVerified = (failing: GateState["failing"], why: string): string =>
  `Tenterhook: not verified.${why} What fails:\n${failingLines(failing)}\n\`tenterhook check\` shows the output.`;

export const weakened = (concerns: string[]): string =>
  `Tenterhook: the agent's changes weaken the checks. Please review:\n${bullets(concerns)}`;

export const flaky = ({ gate, receipt }: Checked): string =>
  `Tenterhook: the gate "${gate.name}" is flaky. It failed, then passed on the retry.${receipt.log && ` Log: ${receipt.log}`}`;
