import { holdCall } from "../../src/features/approvals/transitions.ts";
import { upsertSessions } from "../../src/features/status/table.ts";
import { addToInbox } from "../../src/runs/table.ts";
import { decisionRow, newCall, receiptRow, resultRow, scoreRow, sessionRow } from "./rows.ts";

const ago = (minutes) => Date.now() - minutes * 60_000;

/** Fills a store with an invented day of three machines, for the page's tests and its screenshot. */
export async function fillBusyDay(db) {
  const [shop, api, infra] = [
    { machine: "laptop", project: "/home/dev/shop", session: "7c41e0b2" },
    { machine: "ci", project: "/srv/build/billing-api", session: "d90f33a8" },
    { machine: "build-box", project: "/srv/build/infra", session: "18be57c4" },
  ];
  const { machine, ...place } = api;
  const reason = "npm publish publishes or sends something, in an unattended run.";
  const call = newCall({ ...place, cwd: api.project, summary: "npm publish --access public --tag latest", reason });
  const { held } = await holdCall(db, call, machine);
  await db
    .updateTable("approvals")
    .set({ at: ago(12) })
    .where("id", "=", held.id)
    .execute();
  await upsertSessions(db, [
    sessionRow({ ...api, branch: "release/2.4" }),
    sessionRow({ ...shop, branch: "fix-checkout", subagents: 2, load: 38, since: ago(4) }),
    sessionRow({ ...infra, host: "codex", state: "idle", gates: "verified", since: ago(47) }),
  ]);
  await addToInbox(
    db,
    resultRow({
      ...shop,
      at: ago(95),
      name: "nightly-deps",
      result: "Updated 6 packages and fixed two type errors that the new router caused.",
      files: ["package.json", "package-lock.json", "src/routes.ts"],
      filesChanged: 3,
      held: [{ id: "1", summary: "git push origin deps", state: "approved", decidedBy: "on-call" }],
    }),
  );
  const failed = { status: "not verified", verified: false, gates: [{ name: "tests", status: "fail" }] };
  const result = "The retry test should be stable now.";
  await addToInbox(db, resultRow({ ...api, ...failed, at: ago(260), name: "flaky-tests", result, costUsd: 1.18 }));
  const destroy = { rule: "terraform.destroy", summary: "terraform -chdir=prod destroy", verdict: "ask" };
  const gate = { event: "Stop", hook: "gates", rule: "", summary: "", verdict: "block" };
  await db
    .insertInto("decisions")
    .values([
      decisionRow({ ...shop, at: ago(6) }),
      decisionRow({ ...infra, ...destroy, at: ago(52), reason: "This would lose the infrastructure of this state." }),
      decisionRow({ ...api, ...gate, at: ago(270), reason: "The gate tests fails: retry.test.ts, 1 of 214." }),
    ])
    .execute();
  const excerpt = "FAIL retry.test.ts > gives up after three tries\n  expected 3, got 4";
  await db
    .insertInto("receipts")
    .values([
      receiptRow({ ...shop, at: ago(96) }),
      receiptRow({ ...api, at: ago(270), status: "fail", code: 1, excerpt }),
    ])
    .execute();
  const loads = [12, 20, 35, 31, 52, 74, 61, 40, 22, 0, 0, 0, 0, 0, 0, 0, 15, 28, 24, 9, 0, 14, 26, 33, 47, 38];
  const scores = loads.map((load, step) => scoreRow({ machine, load, at: ago((loads.length - 1 - step) * 45) }));
  await db.insertInto("scores").values(scores).execute();
}
