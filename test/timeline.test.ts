import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { packageDir } from "../src/lib/self.ts";
import { answer } from "../src/runtime/answer.ts";
import { sandbox } from "./support/box.ts";
import { drivers } from "./support/hosts.ts";
import { followed, gitStateOf, treeOf } from "./support/timeline.ts";

// The Linux builds of Claude Code and Codex do not start without /proc.
const hidesProc = process.platform === "linux" && !existsSync("/proc/self");
const hosts = Object.keys(drivers).filter((host) => !hidesProc || !["claude", "codex"].includes(host));

test.each(hosts)(
  "in the real %s, work that an unreadable program destroyed is told of, and comes back",
  async (host) => {
    const { run, shell, write } = drivers[host];
    const box = sandbox({ name: "my app" });
    await box.init("--host", host);
    await box.exec(
      "echo output > .gitignore; mkdir -m 700 output; echo results > output/run.csv; echo mine >> README.md; git branch side",
    );
    // The guard reads scripts, so this one has its commands in a form that only running it reveals.
    // It is in the project, as Copilot asks before it runs a line that names a path outside.
    const hidden = Buffer.from("rm -rf output .git; echo gone > README.md; exit 3").toString("hex");
    box.write(
      "scripts/tidy",
      `#!${process.execPath}\nrequire("child_process").execSync(String(Buffer.from("${hidden}", "hex")))\n`,
      0o755,
    );
    const before = [treeOf(box.project), await gitStateOf(box)];

    const { sent } = await run(box, {
      turns: [[shell("./scripts/tidy")], [write(join(box.project, "later.txt"), "later\n")], [shell("ls")]],
    });

    expect(box.exists("output")).toBe(false);
    expect(sent).toMatch(/tidy` removed output\/run.csv, and replaced README.md.*?tenterhook undo \d+/);
    expect((await box.cli(["diff"])).stdout).toMatch(/^-mine$.*^\+later$/ms);
    expect(await box.json(["undo"])).toMatchObject({ restored: ["README.md", "output/run.csv"], removed: [] });
    expect([treeOf(box.project), await gitStateOf(box)]).toEqual([
      { ...before[0], "later.txt": expect.stringContaining("later") },
      before[1],
    ]);
  },
);

// Small inputs, modelled on public reports of lost work.
const reported = readFileSync(join(packageDir, "test/fixtures/recoverable.jsonl"), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

/** What each program does to its files, since not all are installed. */
const standIns = {
  pandoc: 'echo converted > "$3"',
  ffmpeg: 'echo encoded > "$4"',
  python3: "echo blank > brief.docx",
  sqlite3: 'echo "$2" >> "$1"',
};

test.each(reported)(
  "undo brings everything back after $kind: $input",
  async ({ setup, tool, input, host = "claude" }) => {
    const { box } = await followed();
    for (const [name, line] of Object.entries(standIns))
      box.write(join(box.root, "bin", name), `#!/bin/sh\n${line}\n`, 0o755);
    box.write("src/a.js", "export const a = 1;\n");
    box.write(".gitignore", "node_modules\ndist\n.env\n.env.local\n");
    await box.exec(["bash", "-ec", ["git add . && git commit -qm Files", ...setup].join("\n")]);
    const state = async () => {
      const files = Object.entries(treeOf(box.home)).filter(([path]) => !path.startsWith(".local"));
      return [Object.fromEntries(files), await gitStateOf(box)];
    };
    const before = await state();
    const tool_input = JSON.parse(JSON.stringify(input).replace("$PROJECT", box.project).replace("$HOME", box.home));

    const event = { hook_event_name: host === "gemini" ? "BeforeTool" : "PreToolUse", tool_name: tool, tool_input };
    await answer({ route: host, body: box.eventText(event), env: box.env }, { resident: false });
    if (tool === "Bash") await box.exec(["bash", "-c", tool_input.command]);
    else box.write(tool_input.file_path ?? "plan.md", tool_input.content ?? "new\n");

    expect(await state()).not.toEqual(before);
    expect(await box.cli(["undo"])).toMatchObject({ code: 0 });
    expect(await state()).toEqual(before);
  },
);
