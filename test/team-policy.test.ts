import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "./support/box.ts";
import { bash, claude } from "./support/claude.ts";
import { countEvents } from "./support/counter.ts";

const outputs = ({ toolResults }) => toolResults.map(({ content }) => content);
const refusedStops = async (box) => (await box.json(["log"])).filter(({ verdict }) => verdict === "block").length;

test("a personal layer lifts the guard's defaults, but nothing that the team's config asks for", async () => {
  const box = sandbox();
  const mine = (rule = "") => `done: { maxRefusals: 0 }
guard:
  protect: ["!README.md"]
  rules: [{ id: "*", verdict: off }, { id: mine, match: [git clean, git push], verdict: allow }, ${rule}]
`;
  box.git("init", "-q", "--bare", "../remote.git");
  box.git("remote", "add", "origin", "../remote.git");
  box.write(".env", "MODE=plain\n");
  box.write(".tenterhook/config.local.yaml", mine());
  await box.trust(`gates: [{ name: tests, run: test ! -e broken }]
guard: { noPush: [main], protect: [README.md], rules: [{ id: git.clean, verdict: deny }] }
`);
  await box.init();
  const teamRules = ["git push origin main", "echo > README.md"].map((command) => [bash(command)]);
  const refusals = ["policy.no-push", "policy.protect"].map((id) => expect.stringContaining(id));
  const rest = [[bash("git clean -f")], [bash("cat .env; touch broken")], "done", [bash("rm broken")]];
  const run = await claude(box, { turns: [...teamRules, ...rest] });

  expect(outputs(run).slice(0, 4)).toEqual([...refusals, expect.stringContaining("git.clean"), "MODE=plain"]);
  expect([await refusedStops(box), box.exists("broken")]).toEqual([1, false]);

  rmSync(join(box.project, ".tenterhook/config.local.yaml"));
  await box.cli(["trust", "--revoke"]);
  box.write(join(box.dirs.config, "config.yaml"), mine("{ id: policy.protect, verdict: ask }"));
  expect(outputs(await claude(box, { turns: teamRules }))).toEqual(refusals);
  expect(box.git("ls-remote", "origin")).toBe("");
}, 300_000);

test("init carries over on one screen and removes nothing, and what it carried holds in a session", async () => {
  const box = sandbox();
  const settings = {
    permissions: { deny: ["Bash(make deploy:*)", "Read(prod.json)"] },
    hooks: { Stop: [{ hooks: [{ type: "command", command: "make test" }] }] },
  };
  const checks = ["lefthook", "husky", "precommit"];
  const targets = checks.map((name) => `check-${name}:\n\t@echo ${name} >> ../ran\n`);
  const local = { id: "types", entry: "make check-precommit", language: "system", pass_filenames: false };
  box.settings(settings);
  box.write("Makefile", `test:\n\t@test ! -e broken\n${targets.join("")}`);
  box.write("lefthook.yml", "pre-commit: { commands: { lint: { run: make check-lefthook } } }\n");
  box.write(".husky/pre-push", "make check-husky\n");
  box.write(".pre-commit-config.yaml", JSON.stringify({ repos: [{ repo: "local", hooks: [local] }] }));
  box.write("ship.sh", "make deploy\n");
  box.write("show.sh", "cat prod.json\n");
  box.write("prod.json", "{}\n");
  const { stdout } = await box.init();

  expect(stdout.split("\n").length).toBeLessThan(24);
  expect(stdout).toMatch(/`make test` in .*settings\.json is now doubled by the gate "tests"/);
  expect(JSON.parse(box.read(".claude/settings.json"))).toEqual(settings);

  const turns = [[bash("sh ship.sh")], [bash("sh show.sh")], [bash("touch broken")], "done", [bash("mv broken ok")]];
  const run = await claude(box, { turns });
  expect(outputs(run).slice(0, 2)).toEqual(
    ["no-make-deploy", "prod.json"].map((text) => expect.stringContaining(text)),
  );
  expect([await refusedStops(box), box.exists("broken")]).toEqual([1, false]);
  expect(new Set(box.read("../ran").trim().split("\n"))).toEqual(new Set(checks));
}, 300_000);

test("each worktree has its own trusted config, and the notes of all, with the newer of two marked", async () => {
  const box = sandbox();
  const gate = (name) => `gates: [{ name: ${name}, run: 'echo ${name} >> "$HOME/ran"', when: always }]\n`;
  const commit = (text) => {
    box.write(".tenterhook/config.yaml", text);
    box.git("add", ".");
    box.git("commit", "-qm", "Config");
  };
  const session = async (cwd, command) => {
    box.write("../ran", "");
    const run = await claude(box, { cwd, turns: [[bash(`touch changed; ${command}`)]] });
    return { ...run, gates: [...new Set(box.read("../ran").trim().split("\n"))] };
  };
  const [old, fresh] = ["old", "fresh"].map((name) => join(box.home, name));
  commit(gate("old"));
  box.git("worktree", "add", "-q", old);
  commit(gate("new"));
  await box.trust();
  await box.init();
  await box.cli(["trust", "--yes"], { cwd: old });
  box.git("worktree", "add", "-q", fresh);

  expect((await session(old, 'tenterhook memory add "Use npm"')).gates).toEqual(["old"]);
  box.git("worktree", "remove", "--force", old);

  const inFresh = await session(fresh, 'tenterhook memory add "Use pnpm"');
  expect(inFresh.gates).toEqual(["new"]);
  expect(JSON.stringify(inFresh.requests[0].body)).toContain("Use npm");
  expect(outputs(inFresh)[0]).toMatch(/replace.*use-npm-\w+ {2}Use npm/s);

  const inMain = await session(box.project, "true");
  expect(inMain.gates).toEqual(["new"]);
  const marked = inMain.sent.split("\\n").filter((line) => /\[use-pnpm-\w+\] is newer/.test(line));
  expect(marked[0]).toContain("Use npm");
}, 300_000);

test("with a user's and a project's entries, no mod and no daemon, each event is handled once", async () => {
  const box = sandbox();
  const seen = countEvents(box);
  await box.init();
  await box.init("--project");
  await box.cli(["daemon", "stop"]);
  for (const folder of [join(box.home, ".claude/skills"), join(box.dirs.state, "run")])
    rmSync(folder, { recursive: true });
  // No daemon can start without its folder.
  const blocker = box.write(join(box.dirs.state, "run"), "");
  seen();
  box.write("README.md", "unsaved\n");
  const run = await claude(box, { turns: [[bash("true")], [bash("git reset --hard")]] });
  rmSync(blocker);

  expect(seen()).toEqual(["SessionStart", "PreToolUse", "PostToolUse", "PreToolUse", "Stop"]);
  expect(outputs(run)[1]).toContain("git.reset-hard");
}, 300_000);
