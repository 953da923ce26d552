import { spawn } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { sandbox } from "./support/box.ts";
import { bash, claude, claudeBin, hostEnv, tool } from "./support/claude.ts";
import { inTurn, scriptedModel } from "./support/model.ts";
import { noTmux, terminal } from "./support/terminal.ts";

const eventually = (read) => expect.poll(read, { timeout: 90_000, interval: 300 });

test("a note that one session saves reaches the model in the next, with a hand-over", async () => {
  const box = sandbox();
  await box.init();
  const save = bash('tenterhook memory add "Invoices are numbered by the Zurich office."');
  const write = tool("Write", { file_path: join(box.project, "invoice.txt"), content: "1" });
  const first = await claude(box, { turns: [[save], [write]] });
  expect(first.toolResults.filter(({ is_error }) => is_error)).toEqual([]);
  const { sent } = await claude(box);
  expect(sent).toContain("Invoices are numbered by the Zurich office.");
  expect(sent).toContain("tenterhook memory search");
  expect(sent.match(/The last session here[^"]*?\\n/)?.[0]).toMatch(/on branch main\) changed .*invoice\.txt/);
});

/** A host that stays open after its turn, and leaves its permission prompts to us. */
async function openSession(box, number, turns) {
  const id = `0000000${number}-0000-4000-8000-000000000000`;
  const model = await scriptedModel(inTurn(turns));
  const streams = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"];
  const flags = ["--session-id", id, "--permission-mode", "default", "--permission-prompt-tool", "stdio"];
  const host = spawn(claudeBin, ["-p", ...streams, ...flags], {
    cwd: box.project,
    env: { ...box.env, ...hostEnv(model), CLAUDE_CODE_MAX_RETRIES: "0" },
    stdio: ["pipe", "pipe", "ignore"],
  });
  onTestFinished(() => {
    host.kill("SIGKILL");
    model.close();
  });
  let output = "";
  host.stdout.on("data", (chunk) => {
    output += chunk;
  });
  const send = (message) => host.stdin.write(`${JSON.stringify(message)}\n`);
  send({ type: "user", message: { role: "user", content: "go" } });
  return {
    id,
    host,
    model,
    interrupt: () => send({ type: "control_request", request_id: "i", request: { subtype: "interrupt" } }),
    async allow() {
      await eventually(() => output).toMatch(/can_use_tool.*\n/);
      const { request_id, request } = JSON.parse(output.split("\n").find((line) => line.includes("can_use_tool")));
      const response = { behavior: "allow", updatedInput: request.input };
      send({ type: "control_response", response: { subtype: "success", request_id, response } });
    },
  };
}

test("ps follows five sessions through their states", { timeout: 240_000 }, async () => {
  const box = sandbox();
  await box.init();
  const thinking = () => new Promise(() => {});
  const done = await openSession(box, 1, []);
  const asking = await openSession(box, 2, [[bash("touch made")], thinking]);
  const interrupted = await openSession(box, 3, [thinking]);
  const killed = await openSession(box, 4, [thinking]);
  const failed = await openSession(box, 5, [thinking]);
  const states = async () => {
    const rows = await box.json(["ps"]);
    return [done, asking, interrupted, killed, failed].map(
      ({ id }) => rows.find(({ session }) => session === id)?.state,
    );
  };
  await eventually(states).toEqual(["idle", "waiting", "working", "working", "working"]);
  expect((await box.json(["ps"]))[0]).toMatchObject({ session: asking.id, detail: "permission for Bash" });
  await eventually(() => [done, interrupted, failed].every(({ model }) => model.requests.length)).toBe(true);

  await asking.allow();
  interrupted.interrupt();
  killed.host.kill("SIGKILL");
  failed.model.close();
  done.host.stdin.end();
  await eventually(states).toEqual([undefined, "working", "idle", undefined, "idle"]);
  expect((await box.json(["ps"])).find(({ session }) => session === failed.id).detail).toContain("API error");
});

test.skipIf(noTmux)("in a terminal, an allowed command counts as work, and both status lines show", async () => {
  const box = sandbox();
  box.write(box.userSettings, JSON.stringify({ statusLine: { type: "command", command: "echo my own line" } }));
  await box.init("--statusline");
  const session = await terminal(box, { allow: "", turns: [[bash("touch made; sleep 100")]] });
  const ps = () => box.json(["ps"]);
  await session.say("go now");
  await session.sees("Do you want");
  await eventually(ps).toMatchObject([{ state: "waiting" }]);
  // A dialog ignores keys in its first moments.
  await eventually(() => session.press("Enter").then(() => box.exists("made"))).toBe(true);
  await eventually(ps).toMatchObject([{ state: "working" }]);
  await session.sees(/my own line\s+load \d+ · context \d+%/);
  await session.press("Escape");
  await eventually(ps).toMatchObject([{ state: "idle", detail: "interrupted" }]);
});

const filesHolding = ({ dirs, project }, word) =>
  [dirs.state, dirs.config, dirs.data, join(project, ".tenterhook")]
    .filter((folder) => statSync(folder, { throwIfNoEntry: false }))
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name)))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile())
    .filter((path) => path.includes(word) || readFileSync(path).includes(word));

test("a session's words are nowhere in our folders, and after erase neither is the session", async () => {
  const box = sandbox();
  await box.init();
  await box.cli(["memory", "add", "The readme is short.", "--path", "README.md"]);
  const marker = "quokkaflute";
  const file_path = join(box.project, "out.txt");
  const { toolResults, events } = await claude(box, {
    prompt: `Look into the readme and ${marker}`,
    turns: [
      [tool("Write", { file_path, content: "wombatdrum" })],
      [tool("Read", { file_path }), bash(`echo ${marker}`)],
      [bash(`echo ${marker}; ls ${marker}`)],
      `Done with ${marker}.`,
    ],
  });
  expect(toolResults).toHaveLength(4);
  await eventually(async () => (await box.json(["load"])).signals[0]).toMatchObject({ name: "failures", value: 1 });
  await eventually(() => box.json(["ps"])).toEqual([]);
  const outsideTimeline = (word) => filesHolding(box, word).filter((path) => !path.includes("/timeline/"));
  expect(filesHolding(box, marker)).toEqual([]);
  expect(outsideTimeline("wombatdrum")).toEqual([]);

  const { session_id } = events[0];
  expect(filesHolding(box, session_id)).not.toEqual([]);
  expect((await box.cli(["erase"])).code).toBe(2);
  expect((await box.cli(["erase", "--yes"])).code).toBe(0);
  expect(outsideTimeline(session_id)).toEqual([]);
  expect((await box.cli(["erase", "--yes", "--timeline"])).code).toBe(0);
  expect([...filesHolding(box, session_id), ...filesHolding(box, "wombatdrum")]).toEqual([]);
  expect(await box.json(["memory", "list"])).toHaveLength(1);
});
