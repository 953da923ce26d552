import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { attempt } from "../src/lib/errors.ts";
import { answer } from "../src/runtime/answer.ts";
import { sandbox, shellEvent } from "./support/box.ts";
import { bash, claude, claudeBin, tool } from "./support/claude.ts";
import { filesHolding } from "./support/leaks.ts";
import { receiver } from "./support/receiver.ts";
import { githubToken, randomValue } from "./support/secrets.ts";

const patiently = { timeout: 30_000 };

/** Stands in for a session's socket, and gives the first line that is posted to it. */
function sessionSocket(box) {
  const socket = join(box.root, "session.sock");
  const server = createServer().listen(socket);
  onTestFinished(() => void server.close());
  const posted = once(server, "connection").then(([connection]) => text(connection));
  return { env: { CLAUDE_CODE_MESSAGING_SOCKET: socket }, posted };
}

test("in Claude Code, the everyday ways to print a secret show its mask, and a masked file can be edited", async () => {
  const box = sandbox();
  const [variable, inEnvFile, inContainer, inConfig, inProfile, inRemote] = Array.from({ length: 6 }, githubToken);
  const password = randomValue(16);
  box.write(".gitignore", ".env\n");
  box.write(".env", `PORT=3000\nMAIL_TOKEN=${inEnvFile}\nDATABASE_URL=postgres://app:${password}@db/app\n`);
  const config = `{"mcpServers":{"d":{"command":"true","args":["--key=${inConfig}"]}}}\n`;
  box.write(".mcp.json", config);
  const file_path = box.write("servers.json", config);
  const profile = box.write(join(box.home, ".zshrc"), `export GH_TOKEN=${inProfile}\n`);
  box.git("add", ".");
  box.git("commit", "-qm", "Configure");
  box.git("remote", "add", "origin", `https://me:${inRemote}@example.com/a.git`);
  // Stands in for Docker, and prints what it would.
  const docker = `case $1 in exec) echo API_TOKEN=${inContainer};; inspect) echo '["API_TOKEN=${inContainer}"]';; *) sed 's/=/: /' .env;; esac`;
  box.write(join(box.root, "bin/docker"), `#!/bin/sh\n${docker}\n`, 0o755);
  box.write(join(box.root, "bin/claude"), `#!/bin/sh\nexec '${claudeBin}' "$@"\n`, 0o755);
  await box.init();

  const prints = [
    ...[
      "env | grep -i shop",
      "printenv",
      'echo "${SHOP_API_TOKEN:+set}${SHOP_API_TOKEN:-unset}"',
      "node -p process.env.SHOP_API_TOKEN",
      "echo $SHOP_API_TOKEN | base64",
      "sh -xc ': $SHOP_API_TOKEN'",
      "source .env && node -e 'throw new Error(process.argv[1])' $DATABASE_URL",
      "docker exec api printenv",
      "docker inspect api --format '{{json .Config.Env}}'",
      "docker compose config",
      "claude mcp list",
      "cat .mcp.json",
      "git log -p",
      "git remote -v",
      "/bin/grep -rn MAIL_TOKEN .",
      "cat .env",
    ].map((line) => bash(line)),
    tool("Read", { file_path: profile }),
    tool("Read", { file_path }),
  ];
  const masked = config.replace(inConfig, "[masked:github-token]");
  const script = `require("fs").writeFileSync("servers" + ".json", atob("${btoa(masked.replace('"d"', '"e"'))}"))`;
  const writes = [
    tool("Write", { file_path, content: masked }),
    bash(`node -e '${script}'`),
    tool("Read", { file_path }),
    tool("Edit", { file_path, old_string: '"true"', new_string: '"false"' }),
  ];
  const run = await claude(box, {
    turns: [...prints, ...writes].map((call) => [call]),
    env: { SHOP_API_TOKEN: variable },
  });

  const results = run.toolResults.map(({ content }) => JSON.stringify(content));
  expect(prints.filter((_, at) => !results[at].includes("[masked:"))).toEqual([]);
  expect(results[prints.length]).toContain("secrets.mask");
  expect(box.read("servers.json")).toBe(config.replace('"d"', '"e"').replace("true", "false"));
  expect(JSON.stringify(run.requests.at(-1).body).split("Do not try to reveal it")).toHaveLength(2);
  for (const secret of [variable, inEnvFile, inContainer, inConfig, inProfile, inRemote, password]) {
    expect(run.sent).not.toContain(secret);
    expect((await filesHolding(box, secret)).filter((file) => !/(\.zshrc|bin\/docker)$/.test(file))).toEqual([]);
  }
});

test("no secret of a stopped command, a failed check or a held input is stored, sent or posted", async () => {
  const box = sandbox();
  const hook = await receiver();
  const [fromEnv, fromFile] = [randomValue(), randomValue()];
  const typed = ["open sesame", "hunter-two", "swordfish", "let-me-in"];
  box.env.DEPLOY_TOKEN = fromEnv;
  box.write(".gitignore", ".env\n");
  box.write(".env", `MAIL_KEY=${fromFile}\n`);
  box.write("check.sh", '. ./.env; echo "AssertionError: expected $DEPLOY_TOKEN to equal $MAIL_KEY"; exit 1\n');
  await box.trust(`gates:\n  - { name: tests, run: sh check.sh, when: always }\ndone: { maxRefusals: 1 }
approvals: { hold: [mcp__ship__*], wait: 1s }\nnotify:\n  - webhook: ${hook.url}\n`);
  await box.init();

  const input = { note: `use ${fromEnv}`, argv: ["--password", typed[3]], blob: btoa(fromFile) };
  const answers = [];
  for (const event of [
    { hook_event_name: "UserPromptSubmit", prompt: "go" },
    shellEvent(`redis-cli -h db -a '${typed[0]}' flushall`),
    shellEvent(`mysql -h db \\\n  -p${typed[1]} -e 'drop database app'`),
    shellEvent(`DB_PASS=${typed[2]} git push --force origin main # ${fromFile}`),
    { hook_event_name: "PreToolUse", tool_name: "mcp__ship__send", tool_input: input, tool_use_id: "toolu_2" },
    { hook_event_name: "Stop", stop_hook_active: false },
    { hook_event_name: "Stop", stop_hook_active: true },
  ])
    answers.push((await box.hook(event)).stdout);
  expect(answers[5]).toContain("expected [masked:DEPLOY_TOKEN] to equal [masked:MAIL_KEY]");
  await expect
    .poll(() => JSON.stringify(hook.requests), patiently)
    .toMatch(/--password.*expected \[masked:DEPLOY_TOKEN\]/);
  await expect.poll(async () => (await box.cli(["log", "--json"])).stdout, patiently).toMatch(/mysql.*redis-cli/s);

  const { env, posted } = sessionSocket(box);
  await box.cli(["post", `it printed ${fromFile}`], { env });
  expect(await posted).toContain("it printed [masked:MAIL_KEY]");

  for (const secret of [fromEnv, fromFile, btoa(fromFile), "sesame", ...typed]) {
    expect(answers.join() + JSON.stringify(hook.requests)).not.toContain(secret);
    expect(await filesHolding(box, secret)).toEqual([]);
  }
});

test("nor by a gate that reports from a process of its own", async () => {
  const box = sandbox();
  const secret = randomValue();
  box.write("prod.json", JSON.stringify({ license: secret }));
  await box.trust(`guard: { secrets: prod.json }
gates:\n  - { name: e2e, run: "cat prod.json; exit 1", when: always, report: post }\n`);
  const { env, posted } = sessionSocket(box);
  await box.hook({ hook_event_name: "UserPromptSubmit", prompt: "go" }, { env });
  await box.hook(
    { hook_event_name: "Stop", stop_hook_active: false },
    { env: { ...env, CLAUDE_CODE_SESSION_ATTENDED: "1" } },
  );
  expect(await posted).toContain("[masked:license]");
  expect(await filesHolding(box, secret)).toEqual([]);
});

describe("a fault leaks nothing", () => {
  async function masking() {
    const box = sandbox();
    const secret = randomValue();
    box.write(".env", `PAYMENTS_KEY=${secret}\n`);
    await box.init();
    const ended = (stdout) => ({
      ...shellEvent("make"),
      hook_event_name: "PostToolUse",
      tool_response: { stdout, stderr: "" },
    });
    const seen = async (options = {}, stdout = `got ${secret}`) =>
      (await box.relay(ended(stdout), { timeoutMs: 60_000, ...options })).answer?.hookSpecificOutput.updatedToolOutput
        .stdout;
    return { box, secret, seen };
  }
  const masked = "got [masked:PAYMENTS_KEY]";

  test("when the daemon is frozen, and then killed", async () => {
    const { box, secret, seen } = await masking();
    const started = async () => {
      await box.cli(["daemon", "start"]);
      return box.daemonPid();
    };
    const frozen = await started();
    onTestFinished(() => void attempt(() => process.kill(frozen, "SIGKILL")));
    process.kill(frozen, "SIGSTOP");
    expect(await seen()).toBe(masked);
    const filler = "a line of output\n".repeat(20_000);
    const during = seen({ maxBytes: 2 ** 24 }, `${filler}got ${secret}`);
    setTimeout(() => process.kill(frozen, "SIGKILL"), 300);
    expect((await during).slice(filler.length)).toBe(masked);
    expect(await seen()).toBe(masked);
  });

  test("when the config, the repository or the state folder is broken, or an env file is a pipe", async () => {
    const { box, seen } = await masking();
    await box.exec("mkfifo .env.local");
    box.write(join(box.dirs.config, "config.yaml"), "masking: [\n");
    box.write(".git/HEAD", "nonsense");
    expect(await seen()).toBe(masked);
    expect(await seen({}, githubToken())).toBe("[masked:github-token]");
    expect(await seen({ env: { XDG_STATE_HOME: "/dev/null/state" } })).toBe(masked);
  });

  test.for(["bash", "zsh"])("when the mod unloads in the middle of a session, under %s", async (shell, { skip }) => {
    skip(spawnSync(shell, ["-c", ":"]).status !== 0, `${shell} is not installed`);
    const { box, secret } = await masking();
    const env = { CLAUDE_ENV_FILE: box.write(join(box.root, "session.sh"), "") };
    const start = box.eventText({ hook_event_name: "SessionStart", source: "startup" });
    await answer({ route: "claude:mod", body: start, env: { ...box.env, ...env } }, { resident: false });
    const output = box.write(join(box.root, JSON.parse(start).session_id, "tasks/a.output"), "");
    const fail = async () => {
      const line = `${box.read(env.CLAUDE_ENV_FILE)}set -eu; cd /; HOME=/none; echo got ${secret}; exit 3`;
      const { code } = await box.exec(["sh", "-c", 'exec "$0" -c "$1" >"$2" 2>&1', shell, line, output]);
      return [code, box.read(output).trim()];
    };
    expect(await fail()).toEqual([3, `got ${secret}`]);
    await box.hook(shellEvent("make"));
    expect(await fail()).toEqual([3, masked]);
  });

  test("when the disk is full", async ({ skip }) => {
    const { box, seen } = await masking();
    const disk = join(box.root, "disk");
    mkdirSync(disk);
    skip(
      spawnSync("mount", ["-t", "tmpfs", "-o", "size=1m", "tmpfs", disk]).status !== 0,
      "this user cannot mount a small disk",
    );
    const env = { XDG_STATE_HOME: disk };
    onTestFinished(async () => {
      await box.cli(["daemon", "stop"], { env });
      spawnSync("umount", ["-l", disk]);
    });
    await box.cli(["daemon", "start"], { env });
    await box.exec(`cat /dev/zero > '${disk}/filler'`);
    expect(await seen({ env })).toBe(masked);
  });
});
