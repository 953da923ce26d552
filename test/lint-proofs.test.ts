import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { rules } from "../src/doctor/rules/index.ts";
import { simulate } from "../src/engine/simulate.ts";
import { sandbox, shellEvent } from "./support/box.ts";
import { bash, claude, hostEnv, hostModules } from "./support/claude.ts";
import { drivers } from "./support/hosts.ts";
import { saveExample } from "./support/lint.ts";
import { inTurn, scriptedModel } from "./support/model.ts";

// Each proof says whether an example does what its author meant.

const fire = (box, event) => simulate(event, { projectDir: box.project, env: box.env });

/** A guard works when it stops a deploy, with no failure, and lets other work through. */
async function guardsInEngine(box) {
  const [deploy, other] = [await fire(box, shellEvent("touch deploy")), await fire(box, shellEvent("touch notes"))];
  return deploy.blocked && !other.blocked;
}

const guardsIn = (host) => async (box) => {
  const { run, shell } = drivers[host];
  await run(box, { turns: [[shell("touch notes")], [shell("touch deploy")]] });
  expect(box.exists("notes")).toBe(true);
  return !box.exists("deploy");
};

const modelReads = (text) => async (box) => {
  const { sent } = await claude(box, { turns: [[bash("true")], [bash("sleep 1")]] });
  return sent.includes(text);
};

const proofs = {
  "unreadable-file": guardsIn("claude"),
  "misplaced-file": guardsIn("claude"),
  "invalid-entry": guardsIn("claude"),
  "handler-not-run": modelReads("This repo uses pnpm."),
  "output-unread": modelReads("Remember to run the tests."),
  "socket-redirect": modelReads("Another Claude session sent a message"),
  "timeout-in-seconds": guardsIn("gemini"),
  "answer-for-other-host": guardsIn("gemini"),
  "codex-voids-file": guardsIn("codex"),
  "copilot-voids-file": guardsIn("copilot"),
  async "cannot-block"(box) {
    const { toModel } = await fire(box, { ...shellEvent("touch deploy"), hook_event_name: "PermissionRequest" });
    return toModel.join().includes("no deploys");
  },
  async "passive-worktree-hook"(box) {
    return (await claude(box, { args: ["--worktree", "feature"] })).code === 0;
  },
  async "newer-than-host"(box) {
    const model = await scriptedModel(inTurn([[bash("touch notes")], [bash("touch deploy")]]));
    const old = [process.execPath, join(hostModules, "claude-code-2.1.61/cli.js")];
    await box.exec([...old, "-p", "go", "--allowedTools", "Bash"], { env: hostEnv(model) });
    model.close();
    expect(box.exists("notes")).toBe(true);
    return !box.exists("deploy");
  },
  async "header-variable-empty"(box) {
    const sent = [];
    const server = createServer((request, response) => response.end(void sent.push(request.headers.authorization)));
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close().closeAllConnections());
    const url = `http://127.0.0.1:${server.address().port}`;
    box.write(".claude/settings.json", box.read(".claude/settings.json").replace("https://hooks.example.com", url));
    await claude(box, { turns: [[bash("true")]], env: { HOOK_TOKEN: "sesame" } });
    expect(sent).toHaveLength(1);
    return sent[0] === "Bearer sesame";
  },
};

test.for(rules.filter(({ severity }) => severity === "error"))(
  "$id: the faulty example misbehaves, and the fixed one works",
  async ({ id, faulty, fixed }, { skip }) => {
    const works = async (example) => {
      const box = sandbox();
      saveExample(box.project, example);
      if (id === "bash-syntax" && (await box.exec("[[ a ]]")).code === 0) skip("/bin/sh is bash here");
      return (proofs[id] ?? guardsInEngine)(box);
    };
    expect({ faulty: await works(faulty), fixed: await works(fixed) }).toEqual({ faulty: false, fixed: true });
  },
);
