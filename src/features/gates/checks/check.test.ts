import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "../../../../test/support/box.ts";
import { gatedProject } from "../../../../test/support/gated.ts";
import { attempt } from "../../../lib/errors.ts";
import { openTables } from "../../../store/tables.ts";
import { listReceipts, receiptTables } from "../table.ts";
import { saveLog } from "./logs.ts";

const withGates = (...gates) => gatedProject({ config: JSON.stringify({ gates }), files: { "web/a.ts": "" } });
const isGone = (pid) => !/\) [^Z]/.test(attempt(() => readFileSync(`/proc/${pid}/stat`, "utf8")) ?? "");

test("check runs every gate, says what became of each, and leaves receipts", async () => {
  const { box } = await withGates(
    { name: "in a folder", run: "test -e a.ts", dir: "web" },
    { name: "red", run: "echo broken >&2; exit 3" },
    { name: "missing", run: "no-such-program" },
    { name: "nowhere", run: "true", dir: "gone" },
    { name: "report", requires: "REPORT.md" },
  );
  const { code, stdout } = await box.cli(["check", "--json"], { cwd: join(box.project, "web") });
  expect(code).toBe(1);
  expect(JSON.parse(stdout).gates.map(({ status }) => status)).toEqual(["pass", "fail", "error", "error", "fail"]);
  const receipts = await listReceipts(await openTables(box.dirs, receiptTables), { limit: 9 });
  const tree = box.git("rev-parse", "HEAD^{tree}").trim();
  expect(receipts.find(({ gate }) => gate === "red")).toMatchObject({ code: 3, tree, excerpt: "broken" });
  expect((await box.cli(["check", "in a folder"])).code).toBe(0);
  expect(await box.cli(["check", "reed"])).toMatchObject({ code: 2, stderr: expect.stringContaining('"red"') });
});

test("gates run side by side", async () => {
  const meets = (me, other) => ({ name: me, run: `touch ../${me}; until test -e ../${other}; do sleep 0.1; done` });
  const { box } = await withGates(meets("a", "b"), meets("b", "a"));
  expect((await box.cli(["check"])).code).toBe(0);
});

test("three runs of one check take turns, though the wait is longer than the check's timeout", async () => {
  // A failure is tried twice, so each run holds its turn for at least 3 s, and the last waits for 6.
  const run = "mkdir ../port || touch ../clash; echo >> ../runs; sleep 1.5; rmdir ../port; false";
  const { box } = await withGates({ name: "port", run, timeout: "5s", when: "always" });
  await Promise.all([box.cli(["check"]), box.cli(["check"]), box.cli(["check"])]);
  expect(readdirSync(join(box.project, ".."))).not.toContain("clash");
  expect(box.read("../runs")).toHaveLength(6);
});

test("a timeout is no pass, and ends all that the check started", async () => {
  const run = "trap 'exit 0' TERM; (trap '' TERM; sleep 600) & echo $! > ../pid; wait";
  const { box, session } = await withGates({ name: "slow", run, timeout: "2s" });
  const agent = await session();
  await agent.write("a.txt", "1");
  expect((await agent.stop()).reason).toContain("timed out after 2s");
  await expect.poll(() => isGone(box.read("../pid").trim()), { timeout: 20_000 }).toBe(true);
});

test("the host's timeout is above all that a gate may take", async () => {
  const { box } = await withGates({ name: "slow", run: "true", timeout: "1h" });
  await box.init();
  expect(box.registered("Stop").timeout).toBeGreaterThan(2 * 3600);
});

test("a gate with paths runs only for those, and its failure stands until they change", async () => {
  const { session } = await withGates(
    { name: "web", run: "! test -e web/deep", paths: ["web", "!*.md"] },
    { name: "all", run: "true" },
  );
  const agent = await session();
  await agent.write("web/notes.md", "1");
  expect(await agent.stop()).toEqual({});
  await agent.write("web/deep/b.ts", "1");
  expect([await agent.stop(), await agent.stop()].map(({ decision }) => decision)).toEqual(["block", "block"]);
  await agent.stop();
  await agent.prompt("Now the docs");
  await agent.write("docs.txt", "1");
  expect(await agent.stop()).toEqual({ systemMessage: expect.stringContaining("not verified") });
});

test("a check of the outside world runs at every stop, and its pass is not remembered", async () => {
  const { box, session } = await withGates({ name: "ci", run: "test -e ../green", when: "always" });
  const agent = await session();
  box.write("../green", "");
  expect(await agent.stop()).toEqual({});
  await box.exec("rm ../green");
  expect((await agent.stop()).decision).toBe("block");
  expect((await agent.stop()).reason).not.toContain("already failing");
});

test("a required file counts though git ignores it", async () => {
  const { box, session } = await withGates({ name: "report", requires: ["out/report.md"] });
  box.write(".git/info/exclude", "out\n");
  const agent = await session();
  await agent.write("a.txt", "1");
  expect((await agent.stop()).reason).toContain("out/report.md");
  await agent.write("out/report.md", "Done");
  expect(await agent.stop()).toEqual({});
});

test("a secret that a check prints reaches neither the model nor the disk", async () => {
  const token = `ghp_${"a1B2c3".repeat(6)}`;
  const { box, session } = await withGates({ name: "leaky", run: 'echo "not ok 1 - sent $KEY"; false' });
  const agent = await session("s1", { env: { KEY: token } });
  await agent.write("a.txt", "1");
  expect((await agent.stop()).reason).toMatch(/sent (\*{3}|\[masked)/);
  const files = readdirSync(box.dirs.state, { recursive: true }).map((name) => join(box.dirs.state, name));
  const found = await box.exec(["grep", "-l", token, ...files.filter((file) => statSync(file).isFile())]);
  expect(found).toMatchObject({ code: 1, stdout: "" });
});

test("only the last 50 logs are kept", async () => {
  const { dirs } = sandbox();
  for (let count = 0; count < 55; count++) await saveLog(dirs, "../tests", "failed");
  expect(readdirSync(join(dirs.state, "logs"))).toHaveLength(50);
});

test.each([
  ["gates: [{ name: a }]", "needs `run`"],
  ["gates: [{ name: a, run: make test, affected: true }]", "a command for every package"],
  ["gates: [{ name: a, run: x, when: alway }]", 'Did you mean "always"'],
  ["gates: [{ name: a, run: x, dir: /srv/app }]", "inside the project"],
  ["gates: [{ name: a, run: x }, { name: a, run: y }]", "same name"],
])("%s is refused with the cause", async (yaml, cause) => {
  const box = sandbox();
  box.write(".tenterhook/config.yaml", yaml);
  expect(await box.cli(["check"])).toMatchObject({ code: 1, stderr: expect.stringContaining(cause) });
});
