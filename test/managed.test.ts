import { randomBytes } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runIdFor } from "../src/features/approvals/parking.ts";
import { sandbox, shellEvent, verdictOf } from "./support/box.ts";
import { bash, claude } from "./support/claude.ts";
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
    const turns = [push, [bash("node crash.js 0")], [bash("node crash.js 1")], [bash("node clean.js")]];
    const run = await claude(box, { wrapper, env, turns, args: ["--session-id", session] });

    expect(run.toolResults[0].content).toContain("policy.no-push");
    expect(run.toolResults[0].content).not.toContain("tenterhook allow");
    expect(run.toolResults.slice(1, 3).map(({ content }) => content)).toEqual(
      Array(2).fill(expect.stringContaining("API_TOKEN=")),
    );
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
    box.write(
      join(box.dirs.config, "hooks/counter.ts"),
      `import { appendFileSync } from "node:fs";
const note = ({ event, env }) => appendFileSync(env.HOME + "/seen", event.hook_event_name + " ");
export default { name: "counter", on: { SessionStart: note, PreToolUse: note, PostToolUse: note, Stop: note } };`,
    );
    await cli("init");
    await cli("init", "--project");
    await cli("daemon", "stop");
    box.write("../seen", "");
    await claude(box, { wrapper, turns: [[bash("true")], [bash("false")]] });

    expect(box.read("../seen")).toBe("SessionStart PreToolUse PostToolUse PreToolUse Stop ");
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
