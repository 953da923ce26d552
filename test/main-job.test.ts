import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { packageDir } from "../src/lib/self.ts";
import { sandbox } from "./support/box.ts";
import { bash, claude } from "./support/claude.ts";
import { hooksStarted } from "./support/leaks.ts";
import { busyProject, expectMainJob } from "./support/main-job.ts";
import { cliPath } from "./support/sandbox.ts";
import { shells, withSh } from "./support/shells.ts";

test.each([["default"], ["Node", "--node"]])(
  "by the %s route, the real host is guarded and gated",
  async (_, ...flags) => {
    const box = busyProject();
    await box.init(...flags);
    await box.cli(["daemon", "stop"]);
    await expectMainJob(box);

    expect((await box.json(["doctor"])).findings.filter(({ severity }) => severity === "error")).toEqual([]);
  },
);

describe.runIf(process.platform === "linux")("with another /bin/sh", () => {
  const init = (box, shell, ...flags) =>
    box.exec([...withSh(shell), process.execPath, cliPath, "init", "--yes", ...flags]);

  test.each(shells.filter((shell) => shell.length === 1))(
    "under %s, the real host is guarded and gated",
    async (shell) => {
      const box = busyProject();
      expect(await init(box, shell)).toMatchObject({ code: 0 });
      expect(box.registered("PreToolUse").command).toContain("relay.sh");
      await expectMainJob(box, { wrapper: withSh(shell) });
    },
  );

  test.each(["false", "true"])("where the relay does no more than `%s`, init takes the Node route", async (shell) => {
    const box = sandbox();
    const { code, stdout } = await init(box, shell);

    expect([code, box.registered("PreToolUse").command]).toEqual([0, process.execPath]);
    expect(stdout).toContain("Each event starts Node instead");
  });

  test("where no route works, init fails and leaves nothing registered", async () => {
    const box = sandbox();
    await box.init("--host", "codex");
    const results = [await init(box, "false", "--host", "codex"), await init(box, "false", "--project")];

    expect(results.map(({ code }) => code)).toEqual([1, 1]);
    expect([box.exists(join(box.home, ".codex/hooks.json")), box.exists(".claude/settings.json")]).toEqual([
      false,
      false,
    ]);
  });
});

test("an untrusted project's gate does not run", async () => {
  const box = sandbox();
  box.write(".tenterhook/config.yaml", "gates:\n  - { name: tests, run: touch gate-ran }\n");
  await box.init();
  const { stdout } = await claude(box, { turns: [[bash("touch work")]] });

  expect([box.exists("work"), box.exists("gate-ran")]).toEqual([true, false]);
  expect(stdout).toContain("tenterhook trust");
});

test("a cd into a nested repository leaves neither the project's rules nor its gates behind", async () => {
  const box = sandbox();
  await box.trust("guard: { protect: [schema.sql] }\ngates:\n  - { name: tests, run: echo MARK_RED; false }\n");
  box.write("vendor/lib/a.txt", "a\n");
  await box.exec("git init -q && git add . && git commit -qm Start", { cwd: join(box.project, "vendor/lib") });
  await box.init();
  const { sent } = await claude(box, {
    turns: [[bash("touch work")], [bash("cd vendor/lib")], [bash(`touch '${box.project}/schema.sql'`)]],
  });

  expect(box.exists("schema.sql")).toBe(false);
  expect(sent).toContain("you are not done yet");
});

describe("installed outside the checkout", () => {
  // npm needs this machine's registry settings. It starts no host.
  const npmEnv = {
    npm_config_userconfig: process.env.TENTERHOOK_TEST_NPMRC,
    ...Object.fromEntries(
      Object.entries(process.env).filter(([name]) =>
        /^(npm_config_(cache|registry|userconfig)|NODE_EXTRA_CA_CERTS|\w+_proxy)$/i.test(name),
      ),
    ),
  };

  async function succeed(box, command, options) {
    const { code, stdout, stderr } = await box.exec(command, { timeoutMs: 500_000, ...options });
    expect({ code, output: code ? stdout + stderr : "" }).toEqual({ code: 0, output: "" });
    return stdout.trim();
  }

  /** The checkout as git would deliver it, with nothing built or installed. */
  async function repository(box, folder) {
    const copy = `mkdir -p "$0" && git ls-files -z -co --exclude-standard | tar -c --null --ignore-failed-read -T - | tar -x -C "$0"`;
    await succeed(box, ["sh", "-c", copy, folder], { cwd: packageDir });
    await succeed(box, "git init -q && git add . && git commit -qm Release", { cwd: folder });
    return `git+file://${folder}`;
  }

  async function tarball(box, folder) {
    await succeed(
      box,
      [
        "sh",
        "-c",
        `mkdir -p "$0" && tar -c dist | tar -x -C "$0" && sed '/"prepare"/d' package.json > "$0/package.json"`,
        folder,
      ],
      { cwd: packageDir },
    );
    return join(folder, await succeed(box, "npm pack --silent", { cwd: folder, env: npmEnv }));
  }

  test.each([
    ["a tarball", tarball],
    ["a git URL", repository],
  ])("from %s, it keeps working after its folder is deleted", { timeout: 900_000 }, async (_, source) => {
    const box = busyProject();
    const folder = join(box.root, "install");
    const spec = await source(box, join(folder, "source"));
    await succeed(
      box,
      ["npm", "install", "--global", "--install-links", "--prefix", folder, "--no-audit", "--no-fund", spec],
      { cwd: folder, env: npmEnv },
    );
    await succeed(box, [join(folder, "bin/tenterhook"), "init"]);
    await box.cli(["daemon", "stop"]);
    rmSync(folder, { recursive: true });

    await expectMainJob(box);
  });
});

describe("the guard through the mod", () => {
  test("starts no hook for a call, and guards with the daemon dead", async () => {
    const box = sandbox();
    await box.init("--direct");
    box.write("README.md", "uncommitted work\n");
    const kill = () => {
      process.kill(box.daemonPid(), "SIGKILL");
      return [bash("git reset --hard")];
    };
    const run = await claude(box, { turns: [kill, [bash("touch ran")]], args: ["--include-hook-events"] });

    expect([box.read("README.md"), box.exists("ran")]).toEqual(["uncommitted work\n", true]);
    expect(hooksStarted(run).filter((event) => event.includes("Tool"))).toEqual([]);
  });

  test("guards by its entry where the mod is not loaded", async () => {
    const box = busyProject();
    await box.init();
    rmSync(join(box.home, ".claude/skills"), { recursive: true });
    await expectMainJob(box);
  });

  test("leaves PreToolUse to the entry once a config holds calls", async () => {
    const box = sandbox();
    await box.init();
    await box.trust("approvals: {}");
    expect(box.registered("PreToolUse").command).toMatch(/^set -- claude /);
    await box.trust("");
    expect(box.registered("PreToolUse").command).toMatch(/^set -- claude:direct /);
  });

  test("has the http entries of version 0.1.0 replaced by any init, token and all", async () => {
    const box = sandbox();
    const http = {
      type: "http",
      url: "http://127.0.0.1:20001/tenterhook/PreToolUse",
      headers: { Authorization: "Bearer t0" },
    };
    box.write(box.userSettings, JSON.stringify({ hooks: { PreToolUse: [{ hooks: [http] }] } }));
    box.write(join(box.dirs.data, "direct.json"), '{"port":20001,"token":"t0"}');
    await box.init("--host", "codex");

    expect(box.read(box.userSettings)).not.toContain("Bearer");
    expect(box.registered("PreToolUse").command).toMatch(/^set -- claude:direct /);
  });
});
