import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { bash } from "../../test/support/claude.ts";
import { modelFor, patiently, publishingBox } from "../../test/support/held.ts";
import { unfinishedRuns } from "./record.ts";
import { dueSince, startSchedules } from "./schedules.ts";

const nightly = { cron: "30 2 * * *", timezone: "Europe/Berlin" };
const turn = (mark, now, more = {}) => dueSince({ ...nightly, ...more }, Date.parse(mark), Date.parse(now));

test("a turn comes in the schedule's own time zone, and a missed one only while it is fresh", () => {
  expect(turn("2027-01-10T00:00Z", "2027-01-10T01:29Z")).toBeUndefined();
  expect(turn("2027-01-10T00:00Z", "2027-01-10T01:30Z")).toBe("due");
  expect(turn("2027-01-03T00:00Z", "2027-01-10T02:29Z")).toBe("due");
  expect(turn("2027-01-03T00:00Z", "2027-01-10T02:31Z")).toBe("missed");
  expect(turn("2027-01-03T00:00Z", "2027-01-10T09:00Z", { catchUp: 12 * 3_600_000 })).toBe("due");
});

test.each(["2027-03-28", "2027-10-31"])("a nightly run starts once on %s, when the clocks change", (day) => {
  const start = Date.parse(`${day}T00:00Z`) - 6 * 3_600_000;
  const turns = [];
  for (let mark = start, now = start; now < start + 12 * 3_600_000; now += 60_000) {
    const due = dueSince(nightly, mark, now);
    if (due) mark = now;
    if (due) turns.push(due);
  }
  expect(turns).toEqual(["due"]);
});

function serve(box, env) {
  const [stop, lines] = [new AbortController(), []];
  const ended = startSchedules({
    env: { ...box.env, ...env },
    dirs: box.dirs,
    signal: stop.signal,
    say: (line) => lines.push(line),
  });
  const end = () => {
    stop.abort();
    return ended;
  };
  onTestFinished(end);
  return { lines, end };
}

test("a schedule does not overlap its parked run, which the next scheduler picks up", async () => {
  const schedule = {
    name: "release",
    cron: "* * * * * *",
    dir: "~/app",
    prompt: "Release",
    flags: ["--allowedTools", "Bash"],
  };
  const box = publishingBox(JSON.stringify({ schedules: [schedule] }));
  const model = await modelFor([[bash("npm publish")], "Released."]);
  const first = serve(box, model.env);
  const held = await box.held();
  await vi.waitUntil(() => unfinishedRuns(box.dirs)[0]?.parkedOn, patiently);
  const second = serve(box, model.env);
  await expect.poll(() => first.lines.join(), patiently).toContain("the last one has not ended");
  await first.end();
  await expect.poll(() => second.lines.join(), patiently).toContain("picked up");
  expect(unfinishedRuns(box.dirs)).toHaveLength(1);

  box.configure("schedules: []");
  await box.cli(["approve", held.id]);
  await expect.poll(() => box.json(["inbox"]), patiently).toMatchObject([{ name: "release", result: "Released." }]);
  expect(box.published()).toEqual(["publish"]);
});

test("a schedule whose folder is gone says so in the inbox", async () => {
  const box = publishingBox('schedules: [{ name: lost, cron: "* * * * * *", dir: ~/gone, prompt: Go }]');
  serve(box, {});
  const item = await vi.waitUntil(async () => (await box.json(["inbox"]))[0], patiently);
  expect(item).toMatchObject({ status: "failed", detail: expect.stringContaining(join(box.home, "gone")) });
});

test("a wrong time or zone is named, and a project can have no schedules", async () => {
  const box = publishingBox('schedules: [{ name: a, cron: "61 3 * * *", timezone: Mars/Base, dir: /, prompt: Go }]');
  box.write(".tenterhook/config.yaml", 'schedules: [{ name: a, cron: "0 3 * * *", dir: /, prompt: Go }]');
  const { stdout } = await box.hook({ hook_event_name: "SessionStart", source: "startup" });
  expect(stdout).toMatch(/not a cron time.*time zone like.*\.tenterhook\/config\.yaml.*schedules/s);
});
