import { copyFileSync, linkSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { attempt } from "../src/lib/errors.ts";
import { sandbox, shellEvent } from "./support/box.ts";
import { bash, claude } from "./support/claude.ts";
import { fetchingPages, leaky } from "./support/leaks.ts";
import { busyProject, expectMainJob } from "./support/main-job.ts";
import { cliPath } from "./support/sandbox.ts";
import { noTmux, terminal } from "./support/terminal.ts";

// `npm run test:versions` installs these programs, and names their folder.
const folder = process.env.TENTERHOOK_TEST_VERSIONS ?? "";
const nodeOf = (name) => join(folder, name, "bin/node");
const claudeOf = (version) => join(folder, `claude-${version}/claude`);

async function initWith(box, node, ...flags) {
  const result = await box.exec([node, cliPath, "init", "--yes", ...flags]);
  expect(result, result.stdout + result.stderr).toMatchObject({ code: 0 });
}

const errorsOfDoctor = async (box) =>
  (await box.json(["doctor"])).findings.filter(({ severity }) => severity === "error");

describe.runIf(folder)("other versions", { timeout: 300_000 }, () => {
  test.each(["node-oldest", "node-22", "node-24"])("the main job works on %s", async (name) => {
    const box = busyProject();
    box.env.PATH = `${dirname(nodeOf(name))}:${box.env.PATH}`;
    await initWith(box, nodeOf(name));
    await expectMainJob(box);

    const { stdout } = await box.exec([nodeOf(name), cliPath, "daemon", "log"]);
    expect(stdout).toContain((await box.exec([nodeOf(name), "--version"])).stdout.trim());
    expect(stdout).not.toMatch(/ error +\S+:/);
  });

  test.each([["2.1.341"], ["2.1.287"], ["2.1.195"], ["2.1.138", "--node"]])(
    "the main job works in Claude Code %s %s",
    async (version, ...flags) => {
      const box = busyProject();
      symlinkSync(claudeOf(version), join(box.root, "bin/claude"));
      await box.init(...flags);
      await expectMainJob(box, { bin: claudeOf(version) });

      expect(await errorsOfDoctor(box)).toEqual([]);
    },
  );

  test("the oldest Claude Code that runs the mod has a fetched page masked", async () => {
    const { box, env, secret } = await leaky();
    const { sent } = await fetchingPages(box, { env, bin: claudeOf("2.1.341") });
    expect([sent.includes(secret), sent.includes("[masked:PAYMENTS_KEY]")]).toEqual([false, true]);
  });

  test.skipIf(noTmux)(
    "in a terminal, Claude Code 2.1.195 counts as attended, and in auto mode a question is a refusal",
    async () => {
      const box = busyProject();
      symlinkSync(claudeOf("2.1.195"), join(box.root, "bin/claude"));
      await box.init();
      const hook = "on: { PreToolUse: ({ session }) => deny(`attended is ${session.attended}`) }";
      const asked = await claude(box, { bin: claudeOf("2.1.195"), mode: "auto", turns: [[bash("git reset --hard")]] });
      expect(JSON.stringify(asked.toolResults)).toContain("cannot ask for in auto mode");

      box.write(
        ".tenterhook/hooks/say.ts",
        `import { defineHook, deny } from "tenterhook";\nexport default defineHook({ name: "say", ${hook} });`,
      );
      await box.trust();
      const host = await terminal(box, { bin: claudeOf("2.1.195"), turns: [[bash("touch a")]] });
      await host.say("go");
      await host.sees("attended is true");
    },
  );

  test.each([["the relay"], ["Node", "--node"]])(
    "by %s, calls are judged after a version manager removes Node",
    async (_, ...flags) => {
      const box = sandbox();
      const node = join(box.home, ".nvm/versions/node/v22.24.0/bin/node");
      mkdirSync(dirname(node), { recursive: true });
      attempt(() => linkSync(nodeOf("node-22"), node) ?? true) ?? copyFileSync(nodeOf("node-22"), node);
      await initWith(box, node, ...flags);
      await box.cli(["daemon", "stop"]);
      rmSync(join(box.home, ".nvm"), { recursive: true });

      const { command, args } = box.registered("PreToolUse");
      const options = { env: { PATH: join(box.root, "bin") }, stdin: box.eventText(shellEvent("rm -rf ~")) };
      expect((await box.exec(args ? [command, ...args] : command, options)).stdout).toContain('"deny"');
      expect(await box.exec([join(box.dirs.data, "bin/tenterhook"), "--version"], options)).toMatchObject({ code: 0 });
    },
  );

  test("entries name Homebrew's link to Node, and not the folder of one version", async () => {
    const box = sandbox();
    const cellar = join(box.root, "brew/Cellar/node@22/22.24.0");
    for (const made of [join(cellar, "bin"), join(box.root, "brew/opt")]) mkdirSync(made, { recursive: true });
    copyFileSync(nodeOf("node-22"), join(cellar, "bin/node"));
    symlinkSync(cellar, join(box.root, "brew/opt/node@22"));
    await initWith(box, join(cellar, "bin/node"), "--node");

    expect(box.registered("PreToolUse").command).toBe(join(box.root, "brew/opt/node@22/bin/node"));
  });

  test("under Bun, init says no and registers nothing", async () => {
    const box = sandbox();
    const { code, stderr } = await box.exec([join(folder, "bun/bin/bun"), cliPath, "init", "--yes"]);

    expect([code, box.exists(box.userSettings)]).toEqual([1, false]);
    expect(stderr).toContain("needs Node");
  });
});
