import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { userInfo } from "node:os";
import { dirname, join, resolve } from "node:path";
import spawn from "cross-spawn";
import { readEndpoint } from "../../src/daemon/endpoint.ts";
import { daemonBuilds, stopDaemons } from "../../src/daemon/transport/socket/client.ts";
import { dirsOf } from "../../src/lib/dirs.ts";
import { attempt } from "../../src/lib/errors.ts";
import { isWindows } from "../../src/lib/paths.ts";
import { processesWith } from "../../src/lib/process/ancestry.ts";
import { findProgram } from "../../src/lib/process/programs.ts";
import { run } from "../../src/lib/process/run.ts";
import { packageDir } from "../../src/lib/self.ts";
import { shellQuote } from "../../src/lib/text/text.ts";

export const cliPath = join(packageDir, "dist/cli.cjs");

// Not a temp folder: the guard treats what is in those as disposable.
const boxes = process.env.TENTERHOOK_TEST_BOXES ?? join(userInfo().homedir, ".cache/tenterhook-tests");

/** deny, ask, allow, defer, block, or pass when a hook's stdout holds no decision. */
export function verdictOf(stdout) {
  const answer = stdout.trim() ? JSON.parse(stdout) : {};
  const specific = answer.hookSpecificOutput;
  return specific?.permissionDecision ?? specific?.decision?.behavior ?? answer.decision ?? "pass";
}

export const shellEvent = (command) => ({
  hook_event_name: "PreToolUse",
  tool_name: "Bash",
  tool_input: { command },
  tool_use_id: "toolu_1",
});

/** What Windows's programs need, with the folders of this machine's git and PowerShell. */
function windowsEnv(root, home) {
  const { SYSTEMROOT, COMSPEC, PATHEXT } = process.env;
  const programs = ["git", "pwsh", "cmd"].map((name) => dirname(findProgram(name, process.env) ?? root));
  return {
    SYSTEMROOT,
    COMSPEC,
    PATHEXT,
    USERPROFILE: home,
    APPDATA: join(home, "AppData", "Roaming"),
    LOCALAPPDATA: join(home, "AppData", "Local"),
    TEMP: join(root, "tmp"),
    TMP: join(root, "tmp"),
    PATH: [join(root, "bin"), dirname(process.execPath), ...programs].join(";"),
    SHELL: undefined,
  };
}

/** A scratch home, a git project with one commit, and an environment built from nothing. Call `remove()` when done. */
export function createSandbox({ name = "app", homeName = "home", parent = boxes } = {}) {
  mkdirSync(parent, { recursive: true });
  const root = realpathSync(mkdtempSync(join(parent, "box-")));
  const home = join(root, homeName);
  const project = join(home, name);
  const env = {
    HOME: home,
    TMPDIR: join(root, "tmp"),
    PATH: `${join(root, "bin")}:${dirname(process.execPath)}:/usr/bin:/bin`,
    SHELL: "/bin/bash",
    LANG: "C.UTF-8",
  };
  if (isWindows) Object.assign(env, windowsEnv(root, home));
  const write = (path, text, mode = undefined) => {
    const file = resolve(project, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { mode });
    return file;
  };
  const git = (...args) => {
    const { status, stdout, stderr, error } = spawn.sync("git", args, {
      cwd: project,
      env,
      encoding: "utf8",
      maxBuffer: 2 ** 28,
    });
    if (status !== 0) throw error ?? new Error(`git ${args.join(" ")} failed: ${stderr}`);
    return stdout;
  };
  const exec = (command, options = {}) =>
    run(command, { cwd: project, timeoutMs: 100_000, ...options, env: { ...env, ...options.env } });
  const cli = (args, options = {}) => exec([process.execPath, cliPath, ...args], options);
  const mustRun = async (args, options) => {
    const result = await cli(args, options);
    if (result.code !== 0)
      throw new Error(`tenterhook ${args.join(" ")} exited ${result.code}\n${result.stdout}${result.stderr}`);
    return result;
  };
  const eventText = (event) => {
    const base = {
      session_id: "s1",
      transcript_path: join(home, "s1.jsonl"),
      cwd: project,
      permission_mode: "default",
    };
    return typeof event === "string" ? event : `${JSON.stringify({ ...base, ...event })}\n`;
  };
  const answered = (result) => ({
    ...result,
    answer: result.stdout.startsWith("{") ? JSON.parse(result.stdout) : undefined,
    verdict: verdictOf(result.stdout.startsWith("{") ? result.stdout : ""),
  });
  const userSettings = join(home, ".claude/settings.json");
  const registered = (event) => JSON.parse(readFileSync(userSettings, "utf8")).hooks[event]?.at(-1).hooks[0];

  mkdirSync(env.TMPDIR);
  write(
    join(root, "bin/tenterhook"),
    `#!/bin/sh\nexec ${shellQuote(process.execPath)} ${shellQuote(cliPath)} "$@"\n`,
    0o755,
  );
  write(join(home, ".gitconfig"), "[user]\nname=Dev\nemail=dev@example.com\n[init]\ndefaultBranch=main\n");
  write("README.md", "# app\n");
  git("init", "-q");
  git("add", ".");
  git("commit", "-qm", "Start");

  const dirs = dirsOf(env);
  return {
    root,
    home,
    project,
    env,
    dirs,
    userSettings,
    write,
    git,
    exec,
    cli,
    eventText,
    /** Our handler for an event, from the user's settings. */
    registered,
    read: (path) => readFileSync(resolve(project, path), "utf8"),
    exists: (path) => existsSync(resolve(project, path)),
    settings: (value) => write(".claude/settings.json", JSON.stringify(value, null, 2)),
    json: async (args, options = {}) => JSON.parse((await cli([...args, "--json"], options)).stdout),
    init: (...flags) => mustRun(["init", "--yes", ...flags], {}),
    /** Writes the project's config and trusts it. */
    async trust(yaml = undefined) {
      if (yaml !== undefined) write(".tenterhook/config.yaml", yaml);
      return mustRun(["trust", "--yes"], {});
    },
    /** One event through `tenterhook hook`. Needs no `init`. */
    hook: async (event, options = {}) => answered(await cli(["hook"], { stdin: eventText(event), ...options })),
    /** One event through the command that `init` registered. */
    relay: async (event, options = {}) =>
      answered(
        await exec(registered(event.hook_event_name ?? "PreToolUse").command, { stdin: eventText(event), ...options }),
      ),
    daemonPid: () => readEndpoint(dirs)?.pid,
    async remove() {
      if (daemonBuilds(dirs).length) await stopDaemons(dirs);
      // Reporters, background checks and hosts' helpers are detached, and may still write here.
      for (const pid of processesWith(`HOME=${home}`)) attempt(() => process.kill(pid, "SIGKILL"));
      // Unlike `rmSync`, this lists a folder again when it retries.
      await rm(root, { recursive: true, force: true, maxRetries: 20 });
    },
  };
}
