import { randomBytes } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, mkdtempSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { dirsOf } from "./dirs.ts";
import { log, logError, logFailure, logFiles, logWritten, readLog } from "./log.ts";

function scratchDirs({ withState = true } = {}) {
  const dirs = dirsOf({ HOME: mkdtempSync(join(homedir(), "log-")) });
  if (withState) mkdirSync(dirs.state, { recursive: true });
  return dirs;
}

test("a secret never reaches the file, even where the message is cut", async () => {
  const dirs = scratchDirs();
  const token = `ghp_${randomBytes(18).toString("hex")}`;
  logError(dirs, "hub", new Error(`refused ${token}`));
  logError(dirs, "hub", new Error(`${"word ".repeat(396)}${token}`));
  await logWritten();
  const [, file] = logFiles(dirs);
  expect(readLog(dirs)).toHaveLength(2);
  expect(readFileSync(file, "utf8")).not.toContain(token.slice(0, 10));
  expect(statSync(file).mode & 0o777).toBe(0o600);
});

test("the log stays bounded, and keeps the newest entries in order past a torn line", async () => {
  const dirs = scratchDirs();
  for (let index = 0; index < 400; index++) log(dirs, "info", String(index), "word ".repeat(500));
  await logWritten();
  appendFileSync(logFiles(dirs)[1], '\n{"at":1,"lev');
  log(dirs, "info", "400", "last");
  await logWritten();
  const kept = readLog(dirs).map(({ source }) => Number(source));
  expect(kept).toEqual(kept.map((_, index) => 401 - kept.length + index));
  expect(kept.length).toBeGreaterThan(100);
  for (const file of logFiles(dirs)) expect(statSync(file).size).toBeLessThan(260 * 1024);
});

test("an error that repeats is written once a minute with its count, and cancelled work not at all", async () => {
  const dirs = scratchDirs();
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  const fail = logFailure(dirs, "task");
  for (let index = 0; index < 5; index++) fail(new Error("no route"));
  fail(AbortSignal.abort().reason);
  vi.setSystemTime(Date.now() + 61_000);
  fail(new Error("no route"));
  await logWritten();
  expect(readLog(dirs).map(({ message, repeats }) => [message, repeats])).toEqual([
    ["no route", undefined],
    ["no route", 4],
  ]);
});

test("logging does not bring back a deleted state folder", async () => {
  const dirs = scratchDirs({ withState: false });
  logError(dirs, "task", new Error("gone"));
  await logWritten();
  expect(existsSync(dirs.state)).toBe(false);
});
