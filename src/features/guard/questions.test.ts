import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { sandbox, shellEvent } from "../../../test/support/box.ts";
import { publishingBox } from "../../../test/support/held.ts";
import { followed, sessionIn } from "../../../test/support/timeline.ts";
import { answer } from "../../runtime/answer.ts";
import guard from "./index.ts";

const decision = ({ before }) => before.hookSpecificOutput?.permissionDecision ?? "pass";

/** The verdict on a line that is never run. */
async function verdictOn(agent, command) {
  const end = await agent.begin("Bash", { command });
  await agent.prompt();
  return decision(end);
}

async function expectVerdicts(agent, expected) {
  const verdicts = {};
  for (const line of Object.keys(expected)) verdicts[line] = await verdictOn(agent, line);
  expect(verdicts).toEqual(expected);
}

describe.each([true, false])("the session's own work, with resident: %s", (resident) => {
  test("its files go without a question, and the person's do not", async () => {
    const { box, agent } = await followed({ resident });
    await agent.prompt();
    await agent.opaque("mkdir repro && echo a > repro/a.js && echo edit >> README.md");
    await agent.shell("mkdir ~/try && echo a > ~/try/a.txt");
    const lines = [
      "rm -rf repro",
      "git checkout -- README.md",
      "git clean -fd",
      "git reset --hard",
      "rm -rf ~/try",
      "git stash && git stash drop",
    ];
    await expectVerdicts(agent, Object.fromEntries(lines.map((line) => [line, "pass"])));
    expect(await verdictOn(sessionIn(box, { id: "other", resident }), "rm -rf repro")).toBe("ask");

    box.write("repro/mine.js", "the person's\n");
    box.write("README.md", "the person's\n");
    box.write(join(box.home, "try/mine.txt"), "the person's\n");
    await expectVerdicts(agent, Object.fromEntries(lines.map((line) => [line, "ask"])));
    const { before } = await agent.begin("Bash", { command: "git clean -fd" });
    expect(before.hookSpecificOutput.permissionDecisionReason).toMatch(/delete repro\/mine\.js, which/);
  });

  test("so do its stash, branch and tag, unless they hold the person's work", async () => {
    const { box, agent } = await followed({ resident });
    await box.exec("git tag v1; git switch -qc theirs; git commit -qm theirs --allow-empty; git switch -q main");
    await agent.prompt();
    await agent.shell(
      "git switch -qc try && echo a > a.js && git add . && git commit -qm try && git tag -am probe probe && git switch -q main",
    );
    await agent.shell("echo edit >> README.md");
    await agent.shell("git stash -q");
    await expectVerdicts(agent, {
      "git branch -D try": "pass",
      "git tag -d probe": "pass",
      "git stash drop": "pass",
      "git tag -d v1": "ask",
      "git branch -D theirs": "ask",
    });
    box.write("README.md", "the person's\n");
    await agent.shell("git stash -q");
    box.write("README.md", "the person's again\n");
    await agent.shell(
      "git switch -qc wip && git commit -qam wip && git switch -q main && git branch -m theirs renamed",
    );
    await expectVerdicts(agent, {
      "git stash drop": "ask",
      "git stash drop stash@{1}": "pass",
      "git stash clear": "ask",
      "git branch -D wip": "ask",
      "git branch -D renamed": "ask",
    });
  });
});

test("an edit that the person makes after refusing a call is not the session's", async () => {
  const { box, agent } = await followed();
  await agent.shell("touch made");
  await agent.begin("Bash", { command: "git push -f" });
  box.write("README.md", "the person's\n");
  await agent.prompt();
  expect(await verdictOn(agent, "git reset --hard")).toBe("ask");
});

test("what the timeline does not cover asks, and only that", async () => {
  const { box, agent } = await followed();
  box.write(".gitignore", "output\ndist\n");
  await box.trust("timeline:\n  exclude: [dist, data]\n");
  await box.exec(
    "mkdir output dist data; truncate -s 300M output/film.mov; echo a > dist/a.js; echo a > data/a.csv; echo a > b.csv",
  );
  await expectVerdicts(agent, {
    "rm -rf output": "ask",
    "rm data/a.csv": "ask",
    "rm -rf dist": "pass",
    "rm b.csv": "pass",
  });
  const write = async (file_path) => decision(await agent.begin("Write", { file_path, content: "" }));
  expect([await write("data/a.csv"), await write("b.csv"), await write("data/new.csv")]).toEqual([
    "ask",
    "pass",
    "pass",
  ]);
});

describe("asking once", () => {
  const edit = (host, file, text = "a") => `ssh ${host} "sudo sed -i s/${text}/b/ /etc/nginx/${file}"`;
  /** A session whose events also reach the watchers. */
  function watched() {
    const box = sandbox();
    const send = async (event) => {
      const { text, watch } = await answer(
        { route: "claude", body: box.eventText(event), env: box.env },
        { resident: false, features: [guard] },
      );
      await watch?.();
      return { answer: JSON.parse(text || "{}") };
    };
    return { box, agent: sessionIn(box, { send }) };
  }
  /** Reports that the call ran, as a host does after a yes. */
  async function sayYes(agent, command) {
    const end = await agent.begin("Bash", { command });
    expect(decision(end)).toBe("ask");
    await end();
  }

  test("a yes holds for the same rule on the same target, in that session", async () => {
    const { box, agent } = watched();
    expect([await verdictOn(agent, edit("web1", "a.conf")), await verdictOn(agent, edit("web1", "a.conf"))]).toEqual([
      "ask",
      "ask",
    ]);
    await sayYes(agent, edit("web1", "a.conf"));
    await sayYes(agent, "docker volume rm -f cache");
    await expectVerdicts(agent, {
      [edit("web1", "a.conf", "other")]: "pass",
      [edit("web1", "b.conf")]: "ask",
      [edit("web2", "a.conf")]: "ask",
      "docker volume rm cache -f": "pass",
      "docker volume rm -f pgdata": "ask",
      "docker volume rm -f cache; git push -f": "ask",
    });
    expect(await verdictOn(sessionIn(box, { id: "other" }), edit("web1", "a.conf"))).toBe("ask");
  });

  test("it does not hold for an unknown target, or for Tenterhook's own settings", async () => {
    const { agent } = watched();
    for (const line of ['rm -rf "$DIR"/', "docker volume rm $(cat list)", "echo {} > .claude/settings.json"]) {
      await sayYes(agent, line);
      expect([line, await verdictOn(agent, line)]).toEqual([line, "ask"]);
    }
  });

  test("a held call is held again after it ran, be it the guard's question or one that had a yes", async () => {
    const box = publishingBox();
    const atTerminal = { env: { CLAUDE_CODE_SESSION_ATTENDED: "1" } };
    const [answered, asked] = ["npm unpublish a", "npm unpublish b"].map((line) => shellEvent(line));
    const ran = (event) => box.hook({ ...event, hook_event_name: "PostToolUse", tool_response: {} }, atTerminal);
    expect((await box.hook(answered, atTerminal)).verdict).toBe("ask");
    await ran(answered);
    expect((await box.hook(answered, atTerminal)).verdict).not.toBe("ask");

    box.configure("approvals: { hold: [npm unpublish] }\n");
    for (const event of [answered, answered, asked, asked]) {
      const waiting = box.hook(event);
      await box.cli(["approve", (await box.held()).id]);
      expect((await waiting).verdict).toBe("allow");
      await ran(event);
    }
    box.configure("");
    expect((await box.hook(asked, atTerminal)).verdict).toBe("ask");
  });

  test("log --rules counts the stops, with the line that quietens each rule", async () => {
    const { box, agent } = watched();
    for (const line of ["git push -f", "docker volume rm a", "docker volume rm b"])
      await box.hook({ hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: { command: line } });
    const [first, second] = await box.json(["log", "--rules"]);
    expect([first.rule, first.asked, second.rule]).toEqual(["docker.volumes", 2, "git.force-push"]);
    expect((await box.cli(["log", "--rules"])).stdout).toContain(first.quieten);
    await box.trust(`guard:\n  rules:\n    ${first.quieten}\n`);
    expect(await verdictOn(agent, "docker volume rm a")).toBe("pass");
  });
});
