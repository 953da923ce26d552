import { beforeEach, expect, test, vi } from "vitest";
import { sandbox, shellEvent } from "../../../test/support/box.ts";
import { answer } from "../../runtime/answer.ts";
import { prune } from "../../store/retention.ts";
import { openTables } from "../../store/tables.ts";
import { declaredState } from "../index.ts";
import { health } from "./health.ts";
import load from "./index.ts";
import { loadReport } from "./report.ts";
import { openShapes } from "./shapes.ts";
import { loadTables } from "./table.ts";

beforeEach(() => {
  vi.useFakeTimers({ toFake: ["Date"] });
  return () => void vi.useRealTimers();
});

/** Answers events in this process, a second apart. A number is a pause, in minutes. Resolves to all that was said. */
async function play(box, steps, session_id = "s1") {
  const said = [];
  for (const step of steps.flat(2)) {
    vi.advanceTimersByTime(typeof step === "number" ? step * 60_000 : 1000);
    if (typeof step === "number") continue;
    const request = { route: "claude", body: box.eventText({ ...step, session_id }), env: box.env };
    const { text, watch } = await answer(request, { resident: false, features: [load] });
    await watch();
    if (text) said.push(JSON.parse(text));
  }
  return said;
}

const times = (count, steps) => Array.from({ length: count }, () => steps);
const say = (prompt) => ({ hook_event_name: "UserPromptSubmit", prompt });
const task = say("Please add an export button to the reports page, with CSV and JSON as formats.");
const stop = { hook_event_name: "Stop" };
const interrupt = { hook_event_name: "Interrupt" };
const edit = (file_path) => ({ hook_event_name: "PreToolUse", tool_name: "Edit", tool_input: { file_path } });
const failing = (command) => [shellEvent(command), { ...shellEvent(command), hook_event_name: "PostToolUseFailure" }];
const struggle = [task, ...times(8, [edit("a.ts"), ...failing("npm test")]), interrupt, say("no, not that"), stop];
const values = async (box, session = undefined) =>
  Object.fromEntries((await loadReport(box.dirs, session)).signals.map(({ name, value }) => [name, value]));

test("a smooth session scores nothing", async () => {
  const box = sandbox();
  await play(box, [task, edit("a.ts"), edit("b.ts"), shellEvent("npm test"), stop, say("yes"), stop, say("ok"), stop]);
  expect((await loadReport(box.dirs)).index).toBe(0);
});

test("a struggle scores high in its own session, is offered nothing by default, and fades with rest", async () => {
  const box = sandbox();
  expect(await play(box, struggle)).toEqual([]);
  await play(box, [task, stop], "calm");
  expect(await values(box)).toMatchObject({ failures: 8, rework: 8, interrupts: 1, corrections: 1 });
  const { index, day } = await loadReport(box.dirs);
  expect(index).toBeGreaterThan(50);
  expect(Math.max(...day.map((point) => point.load))).toBe(index);
  expect((await loadReport(box.dirs, "calm")).index).toBeLessThan(10);
  await play(box, [20]);
  expect((await loadReport(box.dirs)).index).toBeCloseTo(index / 2, -0.5);
  await play(box, [120, task]);
  expect((await loadReport(box.dirs)).index).toBe(0);
});

test("a command that works ends a run of failures, unless the same one keeps failing", async () => {
  const box = sandbox();
  await play(box, [failing("a"), failing("b"), shellEvent("ls"), failing("c"), stop]);
  expect((await values(box)).failures).toBe(2);
  await play(box, [times(4, [shellEvent("ls"), ...failing("make")]).flat(), stop]);
  expect((await values(box)).failures).toBe(4);
});

test("dose adds up across sessions, and a break takes it back", async () => {
  const box = sandbox();
  for (let turn = 0; turn < 36; turn++) await play(box, [5, task], `s${turn % 2}`);
  expect(await values(box, "s1")).toMatchObject({ minutes: 176, turns: 36, parallel: 2 });
  await play(box, [35, task]);
  expect(await values(box, "s1")).toMatchObject({ minutes: 44, turns: 10, parallel: 1 });
});

test("a task's notice is not the person's prompt", async () => {
  const box = sandbox();
  await play(box, [times(5, say("<task-notification>done</task-notification>")), stop]);
  expect(await values(box)).toMatchObject({ turns: 0, corrections: 0 });
});

test("a reset is offered only at a stop, twice a day in all, with the signal that earned it", async () => {
  const box = sandbox();
  box.write(`${box.dirs.config}/config.yaml`, "load: { offers: true }");
  expect(await play(box, [task, stop, ...struggle.slice(0, -1)])).toEqual([]);
  expect(await play(box, [stop, stop])).toEqual([{ systemMessage: expect.stringContaining("8 failures in a row") }]);
  const later = [];
  for (const session of ["b", "c", "d"]) later.push(...(await play(box, [90, ...struggle], session)));
  expect(later).toHaveLength(1);
  expect(await play(box, [24 * 60, ...struggle])).toHaveLength(1);
});

test("the load command shows the signals and the day", async () => {
  const box = sandbox();
  vi.setSystemTime(Date.now() - 60_000);
  await play(box, struggle);
  const { stdout } = await box.cli(["load"]);
  expect(stdout).toMatch(/^Load [5-9]\d of 100/);
  expect(stdout).toMatch(/friction +8 failures in a row +35 of 35/);
  expect(stdout).toMatch(/·{40,}[▁-█]+\n/);
});

test("doctor notices a stop that was never scored, and old rows are pruned", async () => {
  const box = sandbox();
  await play(box, [...struggle, 1]);
  expect(await health(box)).toMatchObject([{ status: "ok" }]);
  await prune(box.dirs, await declaredState(), Date.now() + 31 * 86_400_000);
  expect(await (await openShapes(box.dirs)).selectFrom("shapes").selectAll().execute()).toEqual([]);
  expect((await loadReport(box.dirs)).session).toBeNull();
  await play(box, [stop, 1]);
  await (await openTables(box.dirs, loadTables)).deleteFrom("scores").execute();
  expect(await health(box)).toMatchObject([{ status: "warning" }]);
});
