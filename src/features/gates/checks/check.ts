import { join } from "node:path";
import { git } from "../../../lib/git/git.ts";
import { randomHex, shortHash } from "../../../lib/hash.ts";
import { withLock } from "../../../lib/lock.ts";
import { logFailure } from "../../../lib/log.ts";
import { maskSecrets } from "../../../lib/secrets/mask.ts";
import { namesOutOf, visible } from "../../../lib/text/text.ts";
import { openTables } from "../../../store/tables.ts";
import { changedBetween, counts, type FileChange, isThrowaway } from "../../timeline/api.ts";
import type { Change } from "../changes/change.ts";
import { contentKey, type Mark, markNow } from "../changes/content.ts";
import { bearingOn } from "../changes/prose.ts";
import type { Gate } from "../config.ts";
import { gitIn, type Subject } from "../gates.ts";
import { outputOf } from "../output/output.ts";
import { addReceipt, type Receipt, receiptTables } from "../table.ts";
import { isCode } from "../weakening/check-files.ts";
import { type Attempt, attemptCheck, missingFiles, retry } from "./attempt.ts";
import { saveLog } from "./logs.ts";
import { type Plan, wholePlan } from "./plan.ts";
import { type RunSummary, recall, remember, summarise } from "./remembered.ts";
import { gitTreeId } from "./tree-id.ts";

export interface Checked extends Plan, Attempt, RunSummary {
  subject: Subject;
  /** Absent where an earlier pass was reused. */
  receipt?: Receipt;
}

export interface CheckOptions {
  /** Run it even if this content has passed. */
  again?: boolean;
  /** Whether a failure is known to have been there before the change. It is then not tried again. */
  isOld?(plan: Plan, run: RunSummary): Promise<boolean>;
  /** Called when a run's turn has come. It may throw, to give the run up. */
  onTurn?(plan: Plan): Promise<void>;
}

/** How often the gates run while files keep changing under them. */
const maxRounds = 3;

/** Two runs of one check would fight over its ports and files, also from a copy. Each holder has a timeout of its own. */
export function inTurn<T>(
  { dirs, project, signal }: Subject,
  { run, dir, review }: Gate,
  work: () => Promise<T>,
): Promise<T> {
  return withLock(
    join(dirs.state, "checking", `${shortHash(JSON.stringify([project.root, run, dir, review]))}.lock`),
    signal,
    work,
  );
}

/** An earlier pass on this content: of this very command, or of the whole of which it is a part. */
export function cachedPass(subject: Subject, plan: Plan, key: string | undefined): Checked | undefined {
  if (!subject.branch && missingFiles(subject.project.root, plan.gate).length) return undefined;
  for (const one of [plan, wholePlan(plan.gate, plan.changes)]) {
    const run = recall(subject, one, key);
    if (run?.status === "pass" && !run.inCopy)
      return { ...one, ...run, subject, code: 0, output: { ...outputOf(""), report: run.report } };
  }
  return undefined;
}

/** As `cachedPass`, unless an ignored file, such as generated code or local settings, has changed since. */
export async function reusablePass(
  subject: Subject,
  plan: Plan,
  key: string | undefined,
): Promise<Checked | undefined> {
  const pass = cachedPass(subject, plan, key);
  if (pass?.moment === undefined) return pass;
  const changed = await changedBetween(subject, pass.moment);
  const paths = changed.flatMap((change) => (counts(change) || isThrowaway(change.path) ? [] : change.path));
  return (await bearingOn(subject, plan.gate, paths)).length ? undefined : pass;
}

/** Those of the files that changed under a check which it may have read. A new file that is no code is its output. */
export async function mayBeRead(subject: Subject, changed: FileChange[], own: Change[]): Promise<string[]> {
  if (!changed.some(counts)) return [];
  const listed = subject.project.repo ? await git(["ls-files", "-z"], gitIn(subject)) : "";
  const inputs = new Set([...listed.split("\0"), ...own.map(({ path }) => path)]);
  return changed.flatMap((change) => {
    const { path, ignored } = change;
    return counts(change) && (ignored || inputs.has(path) || isCode(path)) ? path : [];
  });
}

const changedSince = async (subject: Subject, { gate, changes }: Plan, mark: Mark | undefined): Promise<string[]> =>
  mark ? bearingOn(subject, gate, await mayBeRead(subject, await changedBetween(subject, mark.moment), changes)) : [];

export async function leaveReceipt(
  subject: Subject,
  plan: Plan,
  run: RunSummary,
  facts: Pick<Receipt, "tree" | "treeAfter" | "code" | "ms" | "flaky" | "log">,
): Promise<Receipt> {
  const receipt: Receipt = {
    id: randomHex(8),
    at: Date.now(),
    machine: "",
    host: subject.session?.host ?? "",
    session: subject.session?.id ?? "",
    project: subject.project.root,
    gate: plan.gate.name,
    command: await maskSecrets(plan.command ?? ""),
    signature: plan.signature,
    status: run.status,
    excerpt: run.excerpt,
    failures: run.failures.join(" "),
    ...facts,
  };
  await addReceipt(await openTables(subject.dirs, receiptTables), receipt);
  return receipt;
}

async function runAndRecord(subject: Subject, plan: Plan, options: CheckOptions): Promise<Checked> {
  const { gate } = plan;
  const { dirs, branch } = subject;
  await options.onTurn?.(plan);
  const mark = branch ? undefined : await markNow(subject);
  const key = mark?.key ?? (await contentKey(subject));
  const known = !options.again && (await reusablePass(subject, plan, key));
  if (known) return known;

  const started = performance.now();
  const failedBefore = recall(subject, plan, key)?.status === "fail";
  const [first, tree] = await Promise.all([attemptCheck(subject, plan), gitTreeId(subject, branch?.commit)]);
  const firstRun = await summarise(first);
  const mayBeFlaky = first.status === "fail" && gate.run && gate.retry !== false && !failedBefore;
  const last = mayBeFlaky && !(await options.isOld?.(plan, firstRun)) ? await retry(subject, plan, first) : first;
  const ms = Math.round(performance.now() - started);
  const run = last === first ? firstRun : await summarise(last);
  const flaky = last !== first && last.status === "pass";

  const after = branch ? undefined : await markNow(subject);
  const keyAfter = after?.key ?? (await contentKey(subject));
  if (keyAfter === key || !(await changedSince(subject, plan, mark)).length)
    for (const one of new Set([key, keyAfter])) remember(subject, plan, one, { ...run, moment: after?.moment });
  const text = flaky ? first.output.text : last.status === "pass" ? "" : last.output.text;
  const receipt = await leaveReceipt(subject, plan, flaky ? { ...run, excerpt: firstRun.excerpt } : run, {
    ...{ tree, code: last.code, ms, flaky: Number(flaky) },
    treeAfter: keyAfter === key ? tree : await gitTreeId(subject),
    log: (text && (await saveLog(dirs, gate.name, text).catch(logFailure(dirs, "gates")))) ?? "",
  });
  return { ...plan, ...last, ...run, output: { ...last.output, report: run.report }, subject, receipt };
}

/**
 * Runs checks side by side. A result belongs to the content that was checked, so one under which a file changed, by the
 * person's hand or another gate's, is run again.
 */
export async function checkAll(subject: Subject, plans: Plan[], options: CheckOptions = {}): Promise<Checked[]> {
  const results = new Map<Plan, Checked>();
  let due = plans;
  for (let round = 1; due.length; round++) {
    const mark = subject.branch ? undefined : await markNow(subject);
    const run = async (plan: Plan): Promise<unknown> =>
      results.set(plan, await inTurn(subject, plan.gate, () => runAndRecord(subject, plan, options)));
    await Promise.all(due.map(run));
    due = [];
    for (const [plan, checked] of results) {
      const changed = checked.status === "pass" || round === 1 ? await changedSince(subject, plan, mark) : [];
      if (!changed.length || plan.gate.when === "always" || checked.status === "timeout") continue;
      if (round < maxRounds) due.push(plan);
      else {
        const ending = `passed, but files kept changing under it: ${visible(namesOutOf(changed.slice(0, 3), changed.length))}`;
        const hint = "If the check writes them, have git ignore them, or leave them out with `paths`.";
        results.set(plan, {
          ...checked,
          status: "error",
          ending,
          summary: ending,
          output: outputOf(hint),
          failures: [shortHash(ending)],
        });
      }
    }
  }
  return plans.flatMap((plan) => results.get(plan) ?? []);
}
