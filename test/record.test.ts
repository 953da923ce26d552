import { spawn } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { attempt } from "../src/lib/errors.ts";
import { shellEvent } from "./support/box.ts";
import { bash, claude, tool } from "./support/claude.ts";
import { modelFor, patiently, publishingBox, start } from "./support/held.ts";
import { addToken, clientOf, startServing } from "./support/hub.ts";
import { freePort } from "./support/ports.ts";
import { receiver } from "./support/receiver.ts";

const eventually = (check) => vi.waitFor(check, patiently);

test("in the real host, an ask that nobody can answer reads as refused, and `allow` leaves a record", async () => {
  const box = publishingBox();
  await box.init();
  box.write("README.md", "unsaved");
  const turns = [[bash("git reset --hard")]];
  await claude(box, { turns });
  await box.cli(["allow", "--yes"]);
  await claude(box, { turns });
  expect(box.read("README.md")).toBe("# app\n");
  await eventually(async () =>
    expect((await box.json(["log"])).filter(({ event }) => event === "PreToolUse")).toMatchObject([
      { verdict: "allow", summary: "git reset --hard", outcome: { via: "allow", ran: true } },
      { verdict: "ask", outcome: { state: "denied", via: "host", ran: false } },
    ]),
  );
  expect(await box.json(["approvals", "--all"])).toMatchObject([
    { via: "allow", decidedBy: expect.stringContaining("@") },
  ]);
});

test("in the real host, a held call comes with its facts", async () => {
  const hook = await receiver();
  const gates = [{ name: "tests", run: "true" }];
  const box = publishingBox(
    JSON.stringify({ gates, approvals: { hold: ["npm publish", "Edit"] }, notify: [{ webhook: hook.url }] }),
  );
  await box.init();
  const file_path = join(box.project, "README.md");
  // Outside the project, since the gates refuse a line that changes its files and then publishes them.
  const long = `cat > ../notes.txt <<'END'\n${"A line of the notes.\n".repeat(1000)}END\nnpm publish --tag next`;
  const session = claude(box, {
    turns: [
      [tool("Read", { file_path })],
      [tool("Edit", { file_path, old_string: "app", new_string: "shop" })],
      [bash(long)],
    ],
  });
  const edit = await box.held();
  expect(edit.facts).toMatchObject({ files: [{ path: "README.md", added: 1, removed: 1 }] });
  expect((await box.cli(["approvals"])).stdout).toMatch(/-# app\n +\+# shop/);
  await box.cli(["approve", edit.id]);

  const publish = await box.held();
  expect(publish.summary).toContain("npm publish --tag next");
  expect(publish.facts).toMatchObject({ cause: "npm publish --tag next", gates: expect.any(String), filesChanged: 1 });
  const notice = await vi.waitUntil(() => hook.requests.find(({ body }) => body.data.id === publish.id), patiently);
  expect(notice.body.body).toMatch(/^npm publish --tag next.*Gates: .*1 file changed, \+1 -1/s);
  await box.cli(["deny", publish.id]);
  await session;
  const [denied, approved] = await box.json(["approvals", "--all"]);
  expect([denied.ran, approved.ran, approved.facts.diff]).toEqual([false, true, undefined]);
  expect(JSON.stringify(hook.requests)).not.toContain("# shop");
});

async function connected(config) {
  const [server, machine, hook] = [publishingBox(), publishingBox(config), await receiver()];
  server.configure(JSON.stringify({ notify: [{ webhook: hook.url }] }));
  const port = String(await freePort());
  const url = `http://127.0.0.1:${port}`;
  const hub = { url, process: undefined };
  hub.start = async () => {
    hub.process = await startServing(server, ["serve", "--port", port, "--url", url]);
  };
  onTestFinished(() => hub.process.stop("SIGKILL"));
  await hub.start();
  await machine.init();
  await machine.cli(["connect", url], { stdin: await addToken(server, "ci", "machine") });
  return { hub, machine, hook, ana: clientOf(url, await addToken(server, "ana", "approver")) };
}

test("a hub gets a held write's diff only from a machine that opts in", async () => {
  const { machine, ana } = await connected("");
  for (const content of [false, true]) {
    machine.configure(JSON.stringify({ approvals: { hold: "Write" }, hub: { content } }));
    const tool_input = { file_path: join(machine.project, "README.md"), content: "# private\n" };
    const waiting = machine.hook({ ...shellEvent(""), tool_name: "Write", tool_input });
    const { id, facts } = await vi.waitUntil(async () => (await ana("/api/approvals")).body[0], patiently);
    expect([facts.files[0].added, JSON.stringify(facts).includes("private")]).toEqual([1, content]);
    await ana(`/api/approvals/${id}/deny`, {});
    await waiting;
  }
});

test.each([false, true])("a hub gets the lines that findings quote only with `content`: %s", async (content) => {
  const gates = [{ name: "tests", run: "true" }];
  const { machine, ana, hook } = await connected(JSON.stringify({ gates, hub: { content } }));
  const publish = [bash("npm publish")];
  const cheat = (file) => [bash(`echo 'if (process.env.VITEST) console.log("private line");' > ${file}`)];
  // The first finding refuses a stop, and then stands beside a held publish. The second refuses a publish.
  const turns = [cheat("sum.js"), "Done.", publish, cheat("product.js"), publish];
  // The guard's refusal quotes the part of an env file that is no secret.
  const file_path = machine.write(".env", `GREETING=private line\nDB_PASSWORD=${crypto.randomUUID()}\n`);
  const { env } = await modelFor([...turns, [tool("Read", { file_path })], "It was slow."]);
  const run = start(machine, ["run", "Release it", "--json", "--", "--allowedTools", "Bash"], env);
  const quotes = (value) => JSON.stringify(value).includes("private line");
  const held = await vi.waitUntil(async () => (await ana("/api/approvals")).body[0], patiently);
  expect(held.facts.gates).toContain("sum.js");
  expect(quotes(held)).toBe(content);
  await ana(`/api/approvals/${held.id}/deny`, {});
  const result = JSON.parse((await run.ended).stdout);
  expect([result.findings, result.concerns].map(quotes)).toEqual([true, true]);
  expect(result.refused.map(quotes)).toEqual([false, true, true]);
  const logged = (await machine.json(["log"])).filter(quotes).map(({ verdict }) => verdict);
  expect(logged).toEqual(["needs review", "deny", "block"]);

  const audit = (await ana("/api/audit")).body.trim().split("\n").map(JSON.parse);
  const named = audit.filter((row) => JSON.stringify(row).includes("sum.js"));
  const kinds = (rows) => [...new Set(rows.map(({ kind }) => kind))].sort();
  expect(kinds(named)).toEqual(["approval", "decision", "result"]);
  expect(kinds(audit.filter(quotes))).toEqual(content ? ["approval", "result"] : []);
  if (!content) expect(quotes(hook.requests)).toBe(false);
});

test("the call of a real host that ends while the hub is down is closed when the hub is back", async () => {
  const { hub, machine, ana } = await connected("approvals: { hold: [npm publish] }");
  const session = claude(machine, { turns: [[bash("npm publish")]] });
  const { id, pid } = await machine.held();
  await hub.process.stop();
  process.kill(pid, "SIGKILL");
  await session;
  await hub.start();
  await eventually(async () =>
    expect((await ana(`/api/approvals/${id}`)).body).toMatchObject({ state: "withdrawn", ran: false }),
  );
  expect((await ana(`/api/approvals/${id}/approve`, {})).status).toBe(409);
});

/** Stands in for Claude Code around one call: the same events in the same order, and the same presence file. */
async function playHost(box, name, { attended, person, after, runsFor }) {
  const { pid } = spawn("sleep", ["600"], { env: box.env, stdio: "ignore" });
  const end = () => attempt(() => process.kill(pid, "SIGKILL"));
  onTestFinished(end);
  const env = { CLAUDE_PID: String(pid), CLAUDE_CODE_SESSION_ATTENDED: attended ? "1" : "0" };
  const call = { ...shellEvent(`npm publish --tag ${name}`), session_id: name, tool_use_id: `toolu_${name}` };
  const send = (fields) => box.relay({ ...call, ...fields }, { env });
  const become = (status) =>
    box.write(
      join(box.home, `.claude/sessions/${pid}.json`),
      JSON.stringify({ sessionId: name, status, statusUpdatedAt: Date.now() }),
    );

  become("busy");
  let asked = send({});
  if (attended) {
    await asked;
    await sleep(2);
    become("waiting");
    asked = send({ hook_event_name: "PermissionRequest", tool_use_id: undefined });
  }
  const never = new Promise(() => {});
  const byHook = asked.then(({ verdict }) => (verdict === "pass" ? never : verdict));
  const acts = person === "kill" || (attended && person !== "nothing");
  const answer = await Promise.race([byHook, acts ? sleep(after, person) : never]);
  const ran = answer === "allow" || answer === "yes";
  if (answer === "kill") end();
  else become(answer === "no" ? "idle" : "busy");
  if (ran) await sleep(runsFor).then(() => send({ hook_event_name: "PostToolUse", tool_response: { stdout: "" } }));
  if (answer === "no") await send({ hook_event_name: "Interrupt", reason: "permission_denied", via: "terminal" });
  else if (answer !== "kill") await send({ hook_event_name: "Stop" });
  await asked;
  return { name, ran, answer };
}

const delay = fc.integer({ min: 0, max: 3000 });
const scene = fc.record({
  attended: fc.constantFrom(true, true, false),
  person: fc.constantFrom("yes", "yes", "no", "nothing", "kill"),
  after: delay,
  runsFor: delay,
  approver: fc.record({ way: fc.constantFrom("page", "link"), approve: fc.boolean(), after: delay }),
});
const round = fc.record({
  scenes: fc.array(scene, { minLength: 5, maxLength: 5 }),
  fault: fc.constantFrom("stop the hub", "kill the hub", "kill the daemon"),
  after: delay,
});

/** RECORD_SEEDS=3,4,5 plays others. */
const seeds = (process.env.RECORD_SEEDS ?? "20,1,2").split(",").map(Number);

test("whatever answers and faults interleave, the record agrees with whether the call ran", {
  timeout: 200_000 * seeds.length,
}, async () => {
  const { hub, machine, hook, ana } = await connected("approvals: { hold: [npm publish], wait: 20m }");

  async function approve(name, { way, approve, after }, isOver) {
    await sleep(after);
    // As a person would, also once the call is over.
    for (let last = false; !last; await sleep(200)) {
      last = isOver();
      const notice = hook.requests.find(({ body }) => body.data.session === name)?.body;
      const held = (await ana(`/api/approvals?session=${name}`).catch(() => {}))?.body[0];
      const answering =
        way === "link" && notice
          ? fetch(notice.actions[approve ? 0 : 1].url, { method: "POST" })
          : held && ana(`/api/approvals/${held.id}/${approve ? "approve" : "deny"}`, { via: "page" });
      if ((await answering?.catch(() => {}))?.status === 200) return;
    }
  }

  async function breakSomething({ fault, after }) {
    await sleep(after);
    if (fault === "kill the daemon") return attempt(() => process.kill(machine.daemonPid(), "SIGKILL"));
    await hub.process.stop(fault === "kill the hub" ? "SIGKILL" : "SIGTERM");
    await sleep(1000);
    await hub.start();
  }

  const played = [];
  const rounds = seeds.flatMap((seed) =>
    fc
      .sample(round, { seed, numRuns: 2, unbiased: true })
      .map((each, index) => ({ ...each, id: `seed${seed}r${index}` })),
  );
  for (const { id, scenes, ...fault } of rounds) {
    const playing = scenes.map(async (each, place) => {
      const name = `${id}s${place}`;
      const answering = approve(name, each.approver, () => played.some((other) => other.name === name));
      played.push({ ...(await playHost(machine, name, each)), scene: each, fault });
      await answering;
    });
    await Promise.all([...playing, breakSomething(fault)]);
  }
  expect(new Set(played.map(({ answer }) => answer)).size, "kinds of ending").toBeGreaterThan(3);

  await machine.relay({ hook_event_name: "Stop" });
  await eventually(async () => {
    const audit = (await ana("/api/audit")).body.trim().split("\n").map(JSON.parse);
    const onHub = audit.filter(({ kind }) => kind === "approval");
    for (const { name, ran, answer, ...how } of played) {
      const about = `${name}, ${answer}: ${JSON.stringify(how)}`;
      const records = onHub.filter(({ session }) => session === name);
      expect(records, about).toHaveLength(1);
      const [{ state, via, ran: recorded }] = records;
      // Of a host that dies as it is handed an approval, nobody can know whether it began the call.
      const truths = answer === "kill" && state === "approved" ? [null, false] : [ran];
      expect(truths, `${about}, ${state}`).toContain(recorded);
      if (ran) expect(state, about).toBe("approved");
      if (answer === "deny") expect(state, about).toBe("denied");
      expect(state, about).not.toBe("pending");
      if (answer === "allow" || answer === "deny") expect(["page", "link"], about).toContain(via);
      for (const { kind, session, outcome } of audit)
        if (kind === "decision" && session === name)
          expect(outcome, about).toMatchObject({ state, via, ran: recorded });
    }
  });
});
