import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { sandbox } from "./support/box.ts";
import { bash, claudeBin, hostEnv } from "./support/claude.ts";
import { scriptedModel } from "./support/model.ts";

/** A model that runs the command in its prompt, and then repeats the output. */
function obedient({ messages }) {
  const blocks = messages.flatMap(({ content }) => (Array.isArray(content) ? content : [{ text: content }]));
  const result = blocks.find(({ type }) => type === "tool_result");
  if (result)
    return (
      [result.content]
        .flat()
        .map((part) => part.text ?? part)
        .join("") || "Done."
    );
  const command = blocks.map(({ text }) => text?.match(/^Run `(.+)`, and /m)?.[1]).findLast(Boolean);
  return command ? [bash(command)] : "Done.";
}

test("the walk-through goes as written, in the real Claude Code", { timeout: 300_000 }, async () => {
  const box = sandbox();
  const model = await scriptedModel(obedient);
  onTestFinished(model.close);
  symlinkSync(claudeBin, join(box.root, "bin/claude"));
  const [setup, ...sessions] = [...readFileSync("docs/walkthrough.md", "utf8").matchAll(/^```\w+\n(.*?)^```/gms)];
  expect(await box.exec(`set -e\n${setup[1]}`, { cwd: box.home })).toMatchObject({ code: 0 });

  const cwd = join(box.home, "tenterhook-tour");
  const steps = sessions.flatMap(([, text]) => text.split(/^\$ /m).slice(1));
  expect(steps.length).toBeGreaterThan(10);
  for (const [command, ...shown] of steps.map((step) => step.trim().split("\n"))) {
    const { code, stdout, stderr } = await box.exec(command, { cwd, env: hostEnv(model) });
    expect(code, `${command}\n${stdout}${stderr}`).toBe(0);
    for (const line of shown.filter((text) => text !== "…")) expect(stdout, command).toContain(line);
  }
  const key = box.read(join(cwd, ".env")).trim().split("=")[1];
  expect(JSON.stringify(model.requests)).not.toContain(key);
});

test("the README's first output is from the walk-through", () => {
  const [, shown] = readFileSync("README.md", "utf8").match(/^```text\n(.*?)^```/ms);
  const played = readFileSync("docs/walkthrough.md", "utf8").split("\n");
  expect(shown.split("\n").filter((line) => !played.includes(line))).toEqual([]);
});
