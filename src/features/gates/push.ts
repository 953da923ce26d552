// The gates before a push, a pull request or a publish.

import { findProject } from "../../config/project.ts";
import { type Answer, ask, deny } from "../../contract/answers.ts";
import { git } from "../../lib/git/git.ts";
import { branchOf } from "../../lib/git/repo.ts";
import { within } from "../../lib/paths.ts";
import type { ShellCall } from "../../sdk/call.ts";
import type { FeatureContext } from "../../sdk/feature.ts";
import { optionsOf } from "../../shell/grammar.ts";
import { has } from "../../shell/options.ts";
import { gitFolder } from "../../shell/programs/git.ts";
import type { SimpleCommand } from "../../shell/types.ts";
import { messagePrefix, promptOf } from "./budget.ts";
import type { Work } from "./changes/ledger.ts";
import { changesSinceCommit, commitOf } from "./changes/since-commit.ts";
import { branchName, movesOf, type Works, workOnBranch, worksOf } from "./changes/works.ts";
import { type Actor, gatesOf, gitIn, mainAgent } from "./gates.ts";
import { judge } from "./judge.ts";
import { failingLines, refusalOf } from "./messages.ts";
import { failingOf, isAt, loadResults } from "./results.ts";
import { sendingCommands } from "./sending.ts";

const gitVerb = (command: SimpleCommand): string => (command.program === "git" && optionsOf(command).operands[0]) || "";

/** A file that the line itself edits before it sends is not there yet to be checked. */
async function editsFirst(actor: Actor, { analysis }: ShellCall, sender: SimpleCommand): Promise<boolean> {
  const before = analysis.commands.slice(0, analysis.commands.indexOf(sender));
  if (gitVerb(sender) === "push" && !before.some((command) => gitVerb(command) === "commit")) return false;
  const isEarlier = (command: SimpleCommand): boolean =>
    !command.script && command !== sender && (before.includes(command) || !analysis.commands.includes(command));
  const paths = analysis.effects.flatMap((effect) => {
    const edits = effect.kind === "delete" || (effect.kind === "write" && effect.how !== "mode");
    return edits &&
      isEarlier(effect.command) &&
      effect.command.program !== "git" &&
      within(actor.project.root, effect.path)
      ? effect.path
      : [];
  });
  if (!paths.length || !actor.project.repo) return paths.length > 0;
  const ignored = await git(["check-ignore", "-z", "--stdin"], {
    ...gitIn(actor),
    stdin: paths.join("\0"),
    accept: [1, 128],
  });
  return paths.some((path) => !ignored.split("\0").includes(path));
}

/** The local branches that a plain `git push` sends. Undefined where the line leaves that open. */
function pushedBranches(
  push: SimpleCommand,
  earlier: SimpleCommand[],
  current: string | undefined,
): string[] | undefined {
  const options = optionsOf(push);
  const movesHead = earlier.some((command) =>
    /^(checkout|switch|merge|rebase|pull|cherry-pick|reset)$/.test(gitVerb(command)),
  );
  if (movesHead || has(options, "--all --mirror --branches --tags")) return undefined;
  const sources = options.operands.slice(2).map((refspec) => refspec.replace(/^\+|refs\/heads\/|:.*/g, ""));
  const names = (sources.length ? sources : ["HEAD"])
    .filter(Boolean)
    .map((name) => (/^(HEAD|@)$/.test(name) ? current : name));
  return names.every((name) => name !== undefined) ? names : undefined;
}

/** What one command sends of the actor's work. A push sends commits, whatever the worktree holds beside them. */
async function sentBy(actor: Actor, works: Works, call: ShellCall, sender: SimpleCommand): Promise<Work[]> {
  const { root, repo } = findProject(sender.program === "git" ? gitFolder(sender) : sender.cwd);
  const here = works.filter((work) => !work.actor.branch && work.actor.project.root === root);
  if (gitVerb(sender) !== "push") return here;
  if (repo?.mainRoot !== actor.project.key) return [];
  const earlier = call.commands.slice(0, call.commands.indexOf(sender));
  const current = branchOf(repo);
  const moves = await movesOf(actor);
  const sent: Work[] = [];
  const branches = pushedBranches(sender, earlier, current);
  for (const name of branches ?? []) {
    const tip = await commitOf(actor, `refs/heads/${name}`);
    if (!tip) return works;
    const move = moves.find((one) => branchName(one) === name);
    const checkout = works.find(
      ({ actor: { project, branch } }) => !branch && project.repo && branchOf(project.repo) === name,
    );
    const commitsFirst = name === current && earlier.some((command) => gitVerb(command) === "commit");
    const isWorktree = checkout && (commitsFirst || !(await changesSinceCommit(checkout.actor, tip)).length);
    const known = works.find((work) => work.actor.branch?.name === name);
    if (known || (isWorktree && checkout)) sent.push(known ?? (checkout as Work));
    else if (move && (move.committed || works.some(({ ledger }) => ledger.revision)))
      sent.push(await workOnBranch(actor, name, tip, move.before));
    else if (checkout?.ledger.commit !== undefined) sent.push(checkout);
  }
  return branches ? sent : works;
}

/** Undefined if the line edits what it then sends. */
async function sentByLine(actor: Actor, works: Works, call: ShellCall): Promise<Set<Work> | undefined> {
  const sent = new Set<Work>();
  for (const sender of sendingCommands(call)) {
    if (await editsFirst(actor, call, sender)) return undefined;
    for (const work of await sentBy(actor, works, call, sender)) sent.add(work);
  }
  return sent;
}

export async function beforeSending(
  context: FeatureContext<"PreToolUse">,
): Promise<Answer<"deny" | "ask"> | undefined> {
  const { call, project } = context;
  // A check of the outside world, such as CI, may well wait for this very push.
  const gates = gatesOf(context.config).filter(({ when }) => when !== "always");
  if (!gates.length) return undefined;
  // A subagent can send what the whole session made.
  const works = await worksOf(mainAgent(context));
  const [{ actor }] = works;
  const sent = call.kind === "shell" ? await sentByLine(actor, works, call) : new Set([works[0]]);
  if (!sent) {
    const advice =
      "this line changes files and then sends them, so they cannot be checked first. Make the change, and send it in a call of its own.";
    return deny(`${messagePrefix} ${advice}`, "gates.unchecked");
  }
  const [first, ...rest] = sent;
  if (!first) return undefined;
  // A turn may have ended with a gate failing, which leaves none due.
  for (const { gate, status, ...place } of await loadResults(actor)) {
    const work = [...sent].find((one) => isAt({ gate, status, ...place }, one.actor));
    if (work && status !== "pass" && !work.ledger.owed.includes(gate)) work.ledger.owed.push(gate);
  }
  const { objections, spent, failed } = await judge(
    [first, ...rest],
    gates,
    "push",
    await promptOf(actor, context.event.prompt_id),
  );
  if (objections)
    return deny(
      await refusalOf(objections, project.root, "this was not sent."),
      objections.failed.length ? "gates.failed" : "gates.weakened",
    );
  if (!spent || failed.every(({ old }) => old)) return undefined;
  const failing = failingOf(
    (await loadResults(actor)).filter((result) => [...sent].some((work) => isAt(result, work.actor))),
    project.root,
  );
  return ask(`This would send work that does not pass the gates:\n${failingLines(failing)}`, "gates.failed");
}
