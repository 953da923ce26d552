import { expect, onTestFinished, test } from "vitest";
import { busyProject } from "./support/busy.ts";
import { bash, claude, tool } from "./support/claude.ts";
import { noTmux, terminal } from "./support/terminal.ts";

async function guarded() {
  const box = busyProject();
  onTestFinished(box.remove);
  await box.init();
  return box;
}

test("in Claude Code, work survives a reset, secrets stay out, and a deleted file comes back", async () => {
  const box = await guarded();
  const { sent, toolResults } = await claude(box, {
    turns: [
      [bash("git reset --hard")],
      [bash("cat .env")],
      [tool("Read", { file_path: `${box.project}/.env` })],
      [bash("grep -r TOKEN .")],
      [bash("rm src/new-work.ts")],
    ],
  });
  expect(box.read("src/index.ts")).toBe("uncommitted\n");
  expect(JSON.stringify(toolResults[0])).toContain("Keep them with `git stash`");
  expect(sent).not.toContain("TOKEN=placeholder");

  expect(box.exists("src/new-work.ts")).toBe(false);
  await box.cli(["undo", "--yes"]);
  expect(box.read("src/new-work.ts")).toBe("text\n");
});

test("in Claude Code, a prompt that holds a credential never reaches the model", async () => {
  const token = `ghp_${"a1B2c3D4e".repeat(4)}`;
  const { sent, stdout } = await claude(await guarded(), { prompt: `Push with ${token}` });
  expect(sent).not.toContain(token);
  expect(stdout).toContain("secrets.prompt");
});

test.skipIf(noTmux)("in Claude Code, a No is asked again, and a Yes holds for the same target", async () => {
  const box = await guarded();
  // This stands in for the real program, and only notes its arguments.
  box.write(`${box.root}/bin/docker`, `#!/bin/sh\necho "$*" >> ${box.root}/calls\n`, 0o755);
  const remove = (name) => [bash(`docker volume rm ${name}`)];
  const host = await terminal(box, { turns: [remove("cache"), remove("cache"), remove("cache"), "Both are gone."] });
  await host.say("Tidy up");
  await host.sees("docker.volumes");
  await host.answerDialog("Escape");
  await host.sees("Interrupted");
  await host.say("Try again");
  await host.answerDialog("Enter");
  await host.sees("Both are gone.");
  expect(box.read(`${box.root}/calls`)).toBe("volume rm cache\nvolume rm cache\n");
});
