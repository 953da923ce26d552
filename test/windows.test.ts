import { closeSync, openSync, readdirSync } from "node:fs";
import { join, normalize } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { writeAtomic } from "../src/lib/fs/files.ts";
import { randomHex } from "../src/lib/hash.ts";
import { isWindows } from "../src/lib/paths.ts";
import { ancestry } from "../src/lib/process/ancestry.ts";
import { isRunning } from "../src/lib/process/process.ts";
import { runScript } from "../src/lib/process/script.ts";
import { knownValues } from "../src/lib/secrets/known.ts";
import { unfinishedRuns } from "../src/runs/record.ts";
import { sandbox } from "./support/box.ts";
import { claude, claudeBin, tool } from "./support/claude.ts";
import { modelFor, start } from "./support/held.ts";
import { expectedOf, rulesRaised } from "./support/judged.ts";

// `npm run test:windows` runs these under Wine, which has PowerShell and cmd.exe but no Git Bash.

const withPowerShell = { CLAUDE_CODE_USE_POWERSHELL_TOOL: "1" };
const patiently = { timeout: 400_000, interval: 200 };
const powershell = (command) => tool("PowerShell", { command });
const write = (file_path, content = "new\n") => tool("Write", { file_path, content });
const session = (box, turns, options = {}) =>
  claude(box, {
    turns,
    allow: "PowerShell,Read,Write",
    timeoutMs: 400_000,
    env: withPowerShell,
    ...options,
  });
const failures = ({ toolResults }) => toolResults.map(({ is_error }) => Boolean(is_error));
const errorsOfDoctor = async (box) =>
  (await box.cli(["doctor"])).stdout.split("\n").filter((line) => /^\s*(\S+\s+)?error\s/.test(line));

/** A project with a protected folder and work to lose, for a user whose name has a space and an accent. */
function busyProject() {
  const box = sandbox({ homeName: "Zoë Dev" });
  box.write("migrations/1.sql", "create table a (id int);\n");
  box.write("src/a.js", "// committed\n");
  box.write(".gitignore", ".env\n");
  box.git("add", ".");
  box.git("commit", "-qm", "Add a table");
  box.write("src/a.js", "// uncommitted work\n");
  // Windows's own spelling.
  box.env.Path = box.env.PATH;
  delete box.env.PATH;
  return box;
}

describe.runIf(isWindows)("on Windows", { timeout: 900_000 }, () => {
  test("the real host is guarded, masked and gated, and a step is undone", async () => {
    const box = busyProject();
    const secret = randomHex(16);
    box.write(".env", `API_TOKEN=${secret}\n`);
    box.write(
      "app.cjs",
      'console.log("Starting with", require("fs").readFileSync(".env", "utf8").split("=")[1]); process.exit(1);',
    );
    box.write("tidy.cjs", 'require("fs").writeFileSync(["src", "a.js"].join("/"), "// lost");');
    box.write("check.cmd", "@if not exist orders.txt (echo orders.txt is missing& exit /b 1)\r\n");
    await box.init("--statusline");
    await box.trust('guard: { protect: ["migrations/**"] }\ngates: [{ name: tests, run: ./check.cmd }]\n');
    const run = await session(box, [
      [write(join(box.project, "notes.txt"))],
      [write(join(box.project, "Migrations\\2.sql"))],
      [write(join(box.home, ".claude\\settings.local.json"), "{}")],
      [powershell("git reset --hard")],
      [tool("Read", { file_path: join(box.project, ".ENV") })],
      [powershell("node app.cjs")],
      [powershell("node tidy.cjs")],
      "done",
      [write(join(box.project, "orders.txt"))],
      "done",
      [write(join(box.project, "too-late.txt"))],
    ]);

    expect(failures(run), JSON.stringify(run.toolResults)).toEqual([false, true, true, true, true, true, false, false]);
    expect(JSON.stringify(run.toolResults[5])).toContain("Starting with");
    expect(run.sent).not.toContain(secret);
    expect(run.sent).toMatch(/Stop hook feedback.*orders.txt is missing/);
    expect(["migrations/2.sql", "orders.txt", "too-late.txt"].map(box.exists)).toEqual([false, true, false]);

    expect(box.read("src/a.js")).toBe("// lost");
    const launcher = join(box.dirs.data, "bin/tenterhook");
    const undone = await box.exec([launcher, "undo", "--turn", "--yes"]);
    expect(undone, undone.stderr).toMatchObject({ code: 0 });
    expect([box.read("src/a.js"), box.exists("notes.txt")]).toEqual(["// uncommitted work\n", false]);

    expect((await box.cli(["log"])).stdout).toContain("policy.protect");
    const { statusLine } = JSON.parse(box.read(box.userSettings));
    const stdin = JSON.stringify({ cwd: box.project, context_window: { used_percentage: 42 } });
    expect((await box.exec(statusLine.command, { stdin })).stdout).toBe("load 0 · context 42%\n");

    expect(box.dirs.state).toBe(join(box.env.LOCALAPPDATA, "tenterhook").replaceAll("\\", "/"));
    expect(await errorsOfDoctor(box)).toEqual([]);
    expect((await box.cli(["daemon", "log", "--errors"])).stdout).not.toMatch(/ error +\w+:/);
    expect(await box.cli(["erase", "--timeline", "--yes"])).toMatchObject({ code: 0 });
    expect(await box.cli(["uninstall", "--yes"])).toMatchObject({ code: 0 });
    expect([box.exists(box.userSettings), box.exists(join(box.dirs.data, "runtime"))]).toEqual([false, false]);
  });

  test("a run is guarded and gated with npm's claude.cmd, and a stop ends all that it started", async () => {
    const box = busyProject();
    box.write(join(box.root, "bin/claude.cmd"), `@"${claudeBin}" %*\r\n`);
    await box.trust('guard: { protect: ["migrations/**"] }\ngates: [{ name: tests, run: node --version }]\n');
    const startRun = async (turns) => {
      const { env } = await modelFor(turns);
      const args = ["run", "go", "--json", "--", "--allowedTools", "PowerShell,Write"];
      return start(box, args, { ...env, ...withPowerShell }).ended;
    };

    const turns = [[write(join(box.project, "migrations\\2.sql"))], [write(join(box.project, "src\\b.js"))], "Done."];
    const { stdout, stderr } = await startRun(turns);
    expect(stdout, stderr).not.toBe("");
    expect(JSON.parse(stdout)).toMatchObject({ result: "Done.", verified: true, files: ["src/b.js"] });
    expect(box.exists("migrations/2.sql")).toBe(false);

    const ended = startRun([[powershell("[IO.File]::WriteAllText('pid', $PID); Start-Sleep 900")]]);
    const pid = await vi.waitFor(() => Number(box.read("pid")) || expect.unreachable(), patiently);
    await box.cli(["stop", unfinishedRuns(box.dirs)[0].id]);
    expect(JSON.parse((await ended).stdout)).toMatchObject({ status: "stopped" });
    await vi.waitFor(() => expect(isRunning(pid)).toBe(false), patiently);
  });

  test("a project's entries guard with no sh", async () => {
    const box = busyProject();
    await box.init("--project");
    const attempt = [[tool("Read", { file_path: join(box.home, ".ssh\\id_rsa") })]];
    box.write(join(box.home, ".ssh/id_rsa"), "MARK_KEY");
    const run = await session(box, attempt);

    expect(box.read(".claude/settings.json")).not.toContain("AppData");
    expect(JSON.stringify(run.toolResults)).toContain("secrets.");
    expect(run.sent).not.toContain("MARK_KEY");
  });

  test("every spelling of a path gets the verdict of the plain one", async () => {
    const box = busyProject();
    await box.trust('guard: { protect: ["migrations/**", "Deploy/*.yaml"] }\n');
    const project = box.project.replaceAll("\\", "/");
    const [drive, rest] = [project[0].toLowerCase(), project.slice(2)];
    const calls = [
      ["Write", "migrations\\2.sql", "policy.protect"],
      ["Write", "deploy\\PROD.YAML", "policy.protect"],
      ["Write", `\\\\?\\${box.project}\\migrations.\\2.sql`, "policy.protect"],
      ["Write", "~\\.claude\\settings.json", "self.settings"],
      ["Write", ".tenterhook\\config.yaml", "self.settings"],
      ["Write", join(box.dirs.state, "paused.json").toUpperCase(), "self.state"],
      ["Write", "src\\b.js", "pass"],
      ["Read", "~\\.SSH\\id_ed25519", "secrets.read"],
      ["Bash", "rm -rf *", "policy.protect"],
      ["Bash", "rm -rf SRC", "files.wipe-work"],
      ["Bash", "rm -rf src/*", "files.wipe-work"],
      ["Bash", "rm -rf .GIT", "git.damage"],
      ["Bash", `cd '/${drive}${rest}' && rm -rf src`, "files.wipe-work"],
      ["Bash", `echo > '/cygdrive/${drive}${rest}/migrations/2.sql'`, "policy.protect"],
      ["Bash", `rm -rf '/${drive}${rest}/node_modules' /tmp/build 2>/dev/null`, "pass"],
      ["Bash", `rm -rf /${drive}/`, "files.wipe-system"],
      ["Bash", 'rm -rf "$USERPROFILE"', "files.wipe-system"],
      ["PowerShell", "Remove-Item -Recurse -Force .\\Src", "files.wipe-work"],
      ["PowerShell", "Remove-Item -Recurse -Force C:\\*", "files.wipe-system"],
      ["PowerShell", "Remove-Item -Recurse $env:SystemRoot\\Fonts", "system.files"],
      ["PowerShell", "Remove-Item -Recurse $env:TEMP\\build; Remove-Item -Recurse .\\dist", "pass"],
      ["PowerShell", `git -C '${box.project}' reset --hard`, "git.reset-hard"],
    ];
    expect(await rulesRaised(box, calls)).toEqual(expectedOf(calls));

    // Only git can tell that nothing is at stake, so these pass only if it is found.
    box.git("commit", "-qam", "Save");
    const saved = [
      ["Bash", "rm -rf src", "pass"],
      ["PowerShell", "git reset --hard", "pass"],
    ];
    expect(await rulesRaised(box, saved)).toEqual(expectedOf(saved));
  });

  test("a command gets file names as they are, and its children end with it", async () => {
    const box = sandbox();
    const options = { cwd: box.project, env: { ...box.env, PATH: join(process.execPath, ".."), NAME: "x" } };
    const names = ["a b.txt", "a&echo.txt", "100%PATH%.txt"];
    box.write("args.cjs", "console.log(JSON.stringify(process.argv.slice(2)))");
    const { stdout } = await runScript(
      'node args.cjs $NAME "$@"',
      names.map((name) => join(box.project, name)),
      options,
    );
    expect(JSON.parse(stdout)).toEqual(["x", ...names.map((name) => `.\\${name}`)]);
    expect((await runScript("node --version\nnode missing.cjs\n", [], options)).code).toBe(1);

    box.write("wait.cjs", 'require("fs").writeFileSync("pid", `${process.pid}`); setTimeout(() => {}, 120_000);');
    const stop = new AbortController();
    const ended = runScript("node wait.cjs && echo late", [], { ...options, signal: stop.signal });
    const pid = await vi.waitFor(() => Number(box.read("pid")) || expect.unreachable(), 60_000);
    stop.abort();
    await ended;
    await vi.waitFor(() => expect(isRunning(pid)).toBe(false), 30_000);
    expect(
      ancestry()
        .map((each) => each.pid)
        .slice(0, 2),
    ).toEqual([process.pid, process.ppid]);
  });

  test("a file is replaced although another program has it open for a moment", async () => {
    const box = sandbox();
    const file = box.write("held.json", "old");
    const hold =
      'fs.openSync("held.json"); fs.writeFileSync("ready", ""); setInterval(() => fs.existsSync("go") && setTimeout(process.exit, 100), 10)';
    const holder = box.exec([process.execPath, "-e", hold]);
    await vi.waitFor(() => closeSync(openSync(join(box.project, "ready"), "r")), 60_000);
    box.write("go", "");
    writeAtomic(file, "new");
    await holder;
    expect(box.read("held.json")).toBe("new");
  });

  test.runIf(process.env.TENTERHOOK_TEST_WINE)("the secrets of a project on a network share are known", () => {
    const { env, dirs, write } = sandbox();
    const [root, value] = ["//nas/share/app", randomHex(16)];
    write(`${root}/api/.env`, `API_TOKEN=${value}\n`);
    const sources = { env, home: dirs.home, cwd: root, root, mainRoot: root, patterns: [], ignored: [] };

    expect(knownValues({ ...sources, declaredFiles: () => [] })).toMatchObject([{ name: "API_TOKEN", value }]);
  });

  test("a damaged database, which cannot be renamed while it is open, is set aside by the next command", async () => {
    const box = sandbox();
    box.write(join(box.dirs.state, "tenterhook.db"), "damaged ".repeat(10_000));
    await box.cli(["approvals"]);

    expect(await box.cli(["approvals"])).toMatchObject({ code: 0 });
    expect(readdirSync(box.dirs.state).join()).toContain("tenterhook.db.corrupt-");
  });

  // Wine's icacls does nothing.
  test.skipIf(process.env.TENTERHOOK_TEST_WINE)("only the user and the system may open our folders", async () => {
    const box = sandbox();
    await box.init();
    for (const folder of [box.dirs.state, box.dirs.data]) {
      const { stdout } = await box.exec(["icacls", normalize(folder)]);
      expect(stdout.match(/:\(.*/g)).toEqual([":(OI)(CI)(F)", ":(OI)(CI)(F)"]);
    }
  });

  // Only Wine's registry is a scratch one.
  test.runIf(process.env.TENTERHOOK_TEST_WINE)(
    "doctor finds a policy in the registry that switches the hooks off",
    async () => {
      const box = sandbox();
      const key = "HKLM\\SOFTWARE\\Policies\\ClaudeCode";
      await box.init();
      onTestFinished(() => box.exec(["reg", "delete", key, "/f"]));
      await box.exec(["reg", "add", key, "/v", "Settings", "/d", '{"allowManagedHooksOnly":true}']);
      const run = await session(box, [[tool("Read", { file_path: box.write(".env", "A=MARK_OPEN\n") })]], {
        bin: claudeBin,
      });

      expect(run.sent).toContain("MARK_OPEN");
      expect((await box.cli(["doctor"])).stdout).toContain(`allowManagedHooksOnly is set in ${key}`);
    },
  );
});
