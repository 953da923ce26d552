import { relative } from "node:path";
import { slashed } from "../../lib/paths.ts";
import { sourceLines } from "../../lib/text/source-lines.ts";
import { clip, firstLines, indented, oneLine, plural, visible } from "../../lib/text/text.ts";
import { messagePrefix, type RefusalCount } from "./budget.ts";
import type { Checked } from "./checks/check.ts";
import type { FailedCheck } from "./checks/earlier-failures.ts";
import { excerptOf, shortened } from "./output/excerpt.ts";
import type { GateResult, StandingConcern } from "./results.ts";
import type { Finding, GateState } from "./table.ts";

/** The host shows the model no more than 10,000 characters, and other hooks may have their say too. */
const roomForExcerpts = 6000;
const listedConcerns = 10;

/** A gate's name, with its branch, or its worktree if that is not the one at `root`. */
export function labelOf(
  { gate, branch, root: worktree }: Pick<GateResult, "gate" | "branch" | "root">,
  root: string,
): string {
  if (branch) return `${gate} on branch ${branch}`;
  return worktree === root ? gate : `${gate} in ${slashed(relative(root, worktree))}`;
}

/** Each with the lines that it took out and put in, as in a diff. */
export function findingLines(findings: Finding[]): string {
  const items = findings.map(({ path, text, before, after }) =>
    [`- ${path ? `${visible(path)}: ` : ""}${text}`, ...sourceLines("-", before), ...sourceLines("+", after)].join(
      "\n",
    ),
  );
  return clip(firstLines(items, listedConcerns).join("\n"), 3000);
}

export const breachLines = (broken: (Finding & { rule?: string })[]): string =>
  [
    "your changes break the project's rules, whichever program made them:",
    findingLines(broken.map(({ path, text, rule }) => ({ path, text: `${text} (${rule})` }))),
    "Put that back. Until then, or until the user accepts it, this session is not verified.",
  ].join("\n");

async function describeConcerns(concerns: StandingConcern[]): Promise<string[]> {
  const [broken, weakened] = [concerns.filter(({ rule }) => rule), concerns.filter(({ rule }) => !rule)];
  const excerpt = weakened.find((concern) => concern.excerpt)?.excerpt;
  const weakening = [
    `Your changes weaken the checks:\n${findingLines(weakened)}`,
    ...(excerpt ? [`The check as it was, run on the code as it is:\n${indented(await shortened(excerpt, 1500))}`] : []),
    "Undo that and fix the code. If the task calls for the change, keep it and say why: the user will be asked to review it, with your reason.",
  ];
  return [
    ...(broken.length ? [breachLines(broken).replace("your", "Your")] : []),
    ...(weakened.length ? weakening : []),
  ];
}

async function describeFailure(failed: FailedCheck, root: string, room: number): Promise<string> {
  const { gate, subject, receipt, ending, output, old, known } = failed;
  const label = labelOf({ gate: gate.name, root: subject.project.root, branch: subject.branch?.name }, root);
  const command = receipt?.command
    ? `\`${clip(oneLine(receipt.command), 200)}\`${gate.dir ? ` in ${gate.dir}` : ""}`
    : "it";
  const history = old
    ? "It was already failing like this without your changes. Fix it if that is part of your task. Otherwise tell the user and change nothing more, and it will not be raised again."
    : known.size > 0 && "It also fails without your changes, but this is new:";
  return [
    `The gate "${label}" does not pass: ${command} ${ending}.`,
    history,
    await excerptOf(output, room, old ? undefined : known),
    receipt?.log && `Full log: ${receipt.log}`,
  ]
    .filter(Boolean)
    .join("\n");
}

export interface Objections {
  failed: FailedCheck[];
  concerns: StandingConcern[];
  spent: RefusalCount;
}

/** What the model is told. `opening` says what follows from it. */
export async function refusalOf(
  { failed, concerns, spent }: Objections,
  root: string,
  opening: string,
): Promise<string> {
  const room = Math.min(4000, roomForExcerpts / (failed.length + Math.min(concerns.length, 2)));
  const advice = "Fix the cause, not the check. If you cannot, say so plainly: the user will be told what still fails.";
  return [
    `${messagePrefix} ${opening} (${spent.used} of at most ${spent.max})`,
    ...(await Promise.all(failed.map((one) => describeFailure(one, root, room)))),
    ...(await describeConcerns(concerns)),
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

export const needsReview = (findings: Finding[], reason: string | undefined): string =>
  [
    `Tenterhook: needs review. The agent's changes weaken the checks. Please review:\n${findingLines(findings)}`,
    ...(reason ? [`The agent's reason: ${reason}`] : []),
    "`tenterhook check --accept` accepts them.",
  ].join("\n");

export const flaky = ({ gate, receipt }: Checked): string =>
  `Tenterhook: the gate "${gate.name}" is flaky. It failed, then passed on the retry.${receipt?.log ? ` Log: ${receipt.log}` : ""}`;
