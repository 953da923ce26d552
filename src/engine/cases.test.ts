import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, it } from "vitest";
import { playCase } from "../../test/support/play.ts";
import { packageDir } from "../lib/self.ts";

const lines = readFileSync(join(packageDir, "test/fixtures/cases.jsonl"), "utf8").trim().split("\n");

describe.concurrent("the engine agrees with a recorded run of Claude Code", () => {
  it.for(lines.map((line) => [JSON.parse(line).name, line]))("%s", async ([, line], { expect, onTestFinished }) => {
    const home = realpathSync(mkdtempSync(join(tmpdir(), "th-case-")));
    onTestFinished(() => rmSync(home, { recursive: true }));
    const project = join(home, "app");
    const recorded = JSON.parse(line.replaceAll("$PROJECT", project));
    const { hooks, given, observed } = recorded;
    mkdirSync(join(project, ".claude"), { recursive: true });
    writeFileSync(join(project, ".claude/settings.json"), JSON.stringify({ hooks, permissions: given?.permissions }));

    const played = await playCase(recorded, { project, env: { HOME: home, PATH: "/usr/bin:/bin" } });

    expect({ blocked: played.blocked, turnEnded: played.turnEnded }).toEqual({
      blocked: observed.blocked,
      turnEnded: observed.turnEnded,
    });
    for (const mark of observed.modelSaw) expect(played.sent).toContain(mark);
    for (const mark of observed.modelDidNotSee) expect(played.sent).not.toContain(mark);
    const files = readdirSync(project, { withFileTypes: true }).filter((entry) => entry.isFile());
    expect(Object.fromEntries(files.map(({ name }) => [name, readFileSync(join(project, name), "utf8")]))).toEqual(
      observed.files,
    );
    expect(played.modelRequests).toBe(observed.modelRequests);
    if (observed.toolResult?.includes(" hook error: ") && !observed.turnEnded)
      expect(played.told[0].slice(0, 400)).toBe(observed.toolResult);
  });
});
