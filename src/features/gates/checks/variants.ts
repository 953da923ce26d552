import { shortHash } from "../../../lib/hash.ts";
import type { Overlay } from "../changes/change.ts";
import { contentKey } from "../changes/content.ts";
import type { Subject } from "../gates.ts";
import { attemptCheck, retry } from "./attempt.ts";
import type { Plan } from "./plan.ts";
import { type RunSummary, recall, remember, summarise } from "./remembered.ts";
import type { Selection } from "./runners.ts";

interface Variant {
  overlay: Overlay;
  only?: Selection;
  /** The key of the content that results, if it is known. An earlier run on that content then serves. */
  key?: string;
  /** Try named tests that fail once more, so that a flaky one accuses nobody. */
  confirm?: boolean;
}

/** Runs a check in a scratch copy, with some files in other versions. It leaves no receipt. Call it in the check's turn. */
export async function runVariant(subject: Subject, plan: Plan, variant: Variant): Promise<RunSummary> {
  const { overlay, only, confirm } = variant;
  const now = variant.key ? undefined : await contentKey(subject);
  const versions = [...overlay].map(([path, version]) => [path, version?.id, version?.mode]);
  const key = variant.key ?? (now && shortHash(JSON.stringify([now, versions, only])));
  const known = recall(subject, plan, key);
  if (known && !known.byAgent) return known;
  let attempt = await attemptCheck(subject, plan, { overlay, only });
  const named = attempt.output.report.tests.some(({ result }) => result === "failed");
  if (confirm && named && attempt.status === "fail" && plan.gate.retry !== false)
    attempt = await retry(subject, plan, attempt, overlay);
  const run = { ...(await summarise(attempt)), inCopy: true };
  if (!known && (run.status === "pass" || run.status === "fail")) remember(subject, plan, key, run);
  return run;
}
