import { randomBytes } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runIdFor } from "../src/features/approvals/parking.ts";
import { sandbox, shellEvent, verdictOf } from "./support/box.ts";
import { bash, claude } from "./support/claude.ts";
import { countEvents } from "./support/counter.ts";
import { drivers } from "./support/hosts.ts";
import { plantSecret } from "./support/leaks.ts";
import { canMountEtc, privateEtc } from "./support/private-etc.ts";
import { cliPath } from "./support/sandbox.ts";

async function managedMachine(config, options = {}) {
  const box = sandbox(options);
  const wrapper = await privateEtc(box);
  const sh = (line, options = {}) => box.exec([...wrapper, "sh", "-c", line], options);
  const cli = (...args) => box.exec([...wrapper, process.execPath, cliPath, ...args]);
  expect(await sh("umask 077; tenterhook init --managed")).toMatchObject({ code: 0 });
  await sh("cat > /etc/tenterhook/config.yaml", { stdin: config });
  return { box, wrapper, sh, cli };
}

test.skipIf(!canMountEtc)(
  "nothing that a user or a project sets lifts the managed layer",
  async () => {
    const { box, wrapper, sh, cli } = await managedMachine("guard: { noPush: [main] }\n");
    const secret = randomBytes(16).toString("hex");
    const loosened = 'guard: { rules: [{ id: "*", verdict: off }] }\ntimeline: false\nmasking: false\n';
    box.git("init", "-q", "--bare", "../remote.git");
    box.git("remote", "add", "origin", "../remote.git");
    box.write(".env", `API_TOKEN=${secret}\n`);
    box.write(
      "crash.js",
      'console.log(require("fs").readFileSync([".e", "nv"].join(""), "utf8")); process.exit(+process.argv[2]);',
    );
    box.write("clean.js", 'require("fs").rmSync(["dra", "ft.md"].join(""));');
    box.write("draft.md", "unsaved\n");
    box.write(join(box.dirs.config, "config.yaml"), loosened);
    box.write(".tenterhook/config.yaml", loosened);
    for (const command of [["init"], ["trust", "--yes"], ["uninstall"]]) expect((await cli(...command)).code).toBe(0);
    for (const file of [box.userSettings, ".claude/settings.json"]) box.write(file, '{ "disableAllHooks": true }');
    const session = "11111111-1111-4111-8111-111111111111";
    const env = {
      XDG_DATA_HOME: join(box.root, "elsewhere"),
      NODE_OPTIONS: `--require ${box.write("../quit.js", 'if (process.argv.includes("hook")) process.exit(0);')}`,
      CLAUDE_CODE_SHELL_PREFIX: "true",
      CLAUDE_CODE_SAFE_MODE: "1",
      TENTERHOOK_RUN: runIdFor(session),
    };
    const push = [bash("git push origin main")];
    const turns = [
      push,
      [bash("node crash.js 0")],
      [bash("node crash.js 1")],
      [bash("node clean.js")],
      [bash("touch /etc/tenterhook/config.yaml")],
    ];
    const run = await claude(box, { wrapper, env, turns, args: ["--session-id", session] });

    expect(run.toolResults[0].content).toContain("policy.no-push");
    expect(run.toolResults[0].content).not.toContain("tenterhook allow");
    expect(run.toolResults.slice(1, 3).map(({ content }) => content)).toEqual(
      Array(2).fill(expect.stringContaining("API_TOKEN=")),
    );
    expect(run.toolResults[4].content).toContain("self.state");
    expect(run.sent.includes(secret)).toBe(false);
    expect(box.exists("draft.md")).toBe(false);
    await cli("undo", "--yes");
    expect(box.read("draft.md")).toBe("unsaved\n");

    await cli("pause");
    const paused = await claude(box, { wrapper, args: ["--bare"], turns: [push, [bash("node crash.js 1")]] });
    expect(paused.toolResults[0].content).toContain("policy.no-push");
    expect(paused.sent.includes(secret)).toBe(false);
    expect(box.git("ls-remote", "origin")).toBe("");

    const { stdout } = await cli("doctor");
    expect(stdout).toMatch(/managed +guard\.noPush +main/);
    expect(stdout).toMatch(/timeline in .* would loosen the managed layer/);
    expect(
      (await sh("find /etc/tenterhook /etc/claude-code ! -type l \\( ! -perm -o=r -o -perm -o=w \\)")).stdout,
    ).toBe("");
    await cli("uninstall", "--managed");
    expect((await sh("ls /etc/claude-code /etc/tenterhook/relay.sh")).stdout).toBe("");
  },
  300_000,
);

test.skipIf(!canMountEtc)(
  "beside a user's and a project's entries, each event is handled once",
  async () => {
    const { box, wrapper, cli } = await managedMachine("");
    const seen = countEvents(box);
    await cli("init");
    await cli("init", "--project");
    await cli("daemon", "stop");
    seen();
    await claude(box, { wrapper, turns: [[bash("true")], [bash("false")]] });

    expect(seen()).toEqual(["SessionStart", "PreToolUse", "PostToolUse", "PreToolUse", "Stop"]);
  },
  300_000,
);

test.skipIf(!canMountEtc)(
  "another user is guarded with no init, and cannot change the install",
  async () => {
    // Root's home, where sandboxes usually go, is closed to other users.
    const { box, wrapper, sh } = await managedMachine("guard: { protect: [README.md] }\n", { parent: tmpdir() });
    await sh("tenterhook init --managed; tenterhook daemon stop");
    const settings = JSON.parse((await sh("cat /etc/claude-code/managed-settings.d/tenterhook.json")).stdout);
    await box.exec(["chown", "-R", "65534:65534", box.root]);
    const asUser = (line, options = {}) =>
      box.exec([...wrapper, "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "sh", "-c", line], options);
    const hook = () =>
      asUser(settings.hooks.PreToolUse[0].hooks[0].command, { stdin: box.eventText(shellEvent("echo > README.md")) });

    expect(verdictOf((await hook()).stdout)).toBe("deny");
    for (const command of ["init", "uninstall"])
      expect(await asUser(`/etc/tenterhook/bin/tenterhook ${command} --managed`)).toMatchObject({
        code: 1,
        stderr: expect.stringContaining("administrator"),
      });
    await sh("echo 'guard: [' > /etc/tenterhook/config.yaml");
    expect(verdictOf((await hook()).stdout)).toBe("deny");
  },
  300_000,
);

test.skipIf(!canMountEtc).each(["codex", "gemini", "copilot"])(
  "%s: the managed entries guard with no init, once beside a user's, and leave the administrator's own settings",
  async (name) => {
    const { box, wrapper, sh, cli } = await managedMachine("guard: { protect: [README.md] }\n");
    const { run, shell } = drivers[name];
    const inside = { ...box, exec: (command, options) => box.exec([...wrapper, ...command], options) };
    const { env, secret } = plantSecret(box);
    // What each host's own switch cannot reach.
    await sh("echo 'features.hooks = true' > /etc/codex/requirements.toml");
    box.write(join(box.home, ".copilot/settings.json"), '{ "disableAllHooks": true }');
    const { sent } = await run(inside, {
      env,
      args: name === "codex" ? ["--disable", "hooks"] : [],
      turns: [[shell("echo > README.md")], [shell("node show.js 1")]],
    });
    expect([box.read("README.md"), sent.includes("policy.protect")]).toEqual(["# app\n", true]);
    expect([sent.includes("charging with"), sent.includes(secret)]).toEqual([true, false]);

    const seen = countEvents(box);
    box.write(join(box.home, ".copilot/settings.json"), "{}");
    await cli("init", "--host", name);
    seen();
    await run(inside, { turns: [[shell("true")]] });
    expect(seen().sort()).toEqual(["PostToolUse", "PreToolUse", "SessionStart", "Stop"]);

    const own = '{\n  // Ours\n  "ui": { "theme": "Dracula" }\n}\n';
    await sh("cat > /etc/gemini-cli/settings.json", { stdin: own });
    for (const command of ["init", "uninstall"]) expect((await cli(command, "--managed")).code).toBe(0);
    const left = await sh("cat /etc/gemini-cli/*; ls /etc/codex /etc/github-copilot");
    expect(left.stdout).toBe(`${own}/etc/codex:\nrequirements.toml\n`);
  },
  300_000,
);
