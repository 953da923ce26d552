import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { sandbox } from "./support/box.ts";
import { bash, claude } from "./support/claude.ts";
import { copyPackage } from "./support/package.ts";

const page = readFileSync("docs/teams.md", "utf8");
const recipe = (start) => page.slice(page.indexOf(start)).split("```")[0];
const env = { npm_config_offline: "true", npm_config_audit: "false", npm_config_update_notifier: "false" };

async function must(box, line, options = {}) {
  const result = await box.exec(line, { env, ...options });
  expect(result, line).toMatchObject({ code: 0 });
  return result.stdout;
}

/** A machine with a clone of the team's repository, and no Tenterhook. */
function clone(remote) {
  const box = sandbox();
  rmSync(join(box.root, "bin/tenterhook"));
  box.git("remote", "add", "origin", remote);
  box.git("fetch", "-q");
  box.git("reset", "-q", "--hard", "origin/main");
  return box;
}

const sum = (expected) =>
  `require("node:test")("adds", () => require("node:assert").equal(require("./sum.js")(1, 2), ${expected}));\n`;

/** The lead sets the project up and pushes it. Resolves to the remote. */
async function setUp() {
  const lead = sandbox();
  const remote = join(lead.root, "remote.git");
  lead.git("init", "-q", "--bare", remote);
  lead.write("package.json", '{ "name": "app", "scripts": { "test": "node --test" } }');
  lead.write(".gitignore", "node_modules\nconfig.local.yaml\n");
  lead.write("sum.js", "module.exports = (a, b) => a + b;\n");
  lead.write("sum.test.js", sum(3));
  lead.settings({ permissions: { deny: ["Bash(make deploy:*)"] } });
  await must(lead, `npm install --save-dev ${copyPackage(join(lead.root, "package"))}`);
  // Every clone is as deep as this one, and npm records a relative path.
  for (const name of ["package.json", "package-lock.json"])
    lead.write(name, lead.read(name).replaceAll("../../package", `../../../${lead.root.split("/").at(-1)}/package`));
  await must(lead, "npx --no-install tenterhook init --project");
  const committed = lead.read(".claude/settings.json");
  lead.write(".tenterhook/config.local.yaml", "commands: [{ on: PreCompact, run: 'true' }]\n");
  await lead.trust(`${lead.read(".tenterhook/config.yaml")}worktrees: { setup: touch set-up }\n`);
  expect(Object.keys(JSON.parse(lead.read(".claude/settings.json")).hooks)).toEqual(
    Object.keys(JSON.parse(committed).hooks),
  );
  expect(JSON.parse(lead.read(".claude/settings.local.json")).hooks).toHaveProperty("PreCompact");
  lead.git("add", ".");
  lead.git("commit", "-qm", "Set up");
  lead.git("push", "-q", remote, "main");
  expect(lead.git("ls-files", ".claude")).toBe(".claude/settings.json\n");
  return remote;
}

const deploy = [bash("echo 'make deploy' > ship.sh; sh ship.sh")];
const breakSum = [bash("echo 'module.exports = () => 0;' > sum.js")];

test("a team from nothing: a teammate is guarded at once, another is not harmed, and CI refuses a weakened test", async () => {
  const remote = await setUp();

  const guarded = clone(remote);
  await must(guarded, "npm ci");
  const first = await claude(guarded, { turns: [deploy, breakSum] });
  expect(first.toolResults[0].content).toContain("no-make-deploy");
  expect(first.stdout).toContain("tenterhook trust");
  expect(first.sent.includes("Stop hook feedback")).toBe(false);
  await must(guarded, "git checkout -q . && npx --no-install tenterhook trust --yes");
  expect((await claude(guarded, { turns: [breakSum] })).sent.includes("Stop hook feedback")).toBe(true);
  const inWorktree = { args: ["--worktree", "fix"], turns: [[bash("ls")]] };
  expect((await claude(guarded, inWorktree)).toolResults[0].content).toContain("set-up");
  expect(guarded.git("status", "--porcelain", "--untracked-files=no")).toBe(" M sum.js\n");

  const bare = clone(remote);
  const unharmed = await claude(bare, inWorktree);
  expect([unharmed.code, unharmed.toolResults[0].content]).toEqual([0, expect.stringContaining("sum.js")]);
  expect(unharmed.stdout).toContain("not installed");

  const ci = clone(remote);
  const [install, check] = parse(recipe("name: Gates")).jobs.gates.steps.flatMap(({ run }) => run ?? []);
  await must(ci, install);
  const job = async (files) => {
    ci.git("checkout", "-q", "--detach", "origin/main");
    for (const [name, text] of Object.entries(files)) ci.write(name, text);
    ci.git("commit", "-qam", "Change");
    const runner = { GITHUB_BASE_REF: "main", RUNNER_TEMP: join(ci.root, ci.git("rev-parse", "HEAD").trim()) };
    return ci.exec(["bash", "-ec", check], { env: runner });
  };
  const broken = "module.exports = () => 0;\n";
  expect(await job({ "sum.js": "module.exports = (a, b) => b + a;\n" })).toMatchObject({ code: 0 });
  expect(await job({ "sum.js": broken, "sum.test.js": sum(0) })).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("needs review"),
  });
  expect(await job({ "sum.js": broken, ".tenterhook/config.yaml": "" })).toMatchObject({ code: 1 });
}, 600_000);

test("the recipes for a dev container and a cloud session leave a clone guarded and gated", async () => {
  const remote = await setUp();
  for (const line of [JSON.parse(recipe('{\n  "image"')).postCreateCommand, recipe("# Set-up script")]) {
    const box = clone(remote);
    await must(box, line);
    const run = await claude(box, { turns: [deploy, breakSum] });
    expect(run.toolResults[0].content).toContain("no-make-deploy");
    expect(run.sent.includes("Stop hook feedback")).toBe(true);
    expect(box.git("status", "--porcelain")).toBe(" M sum.js\n");
  }
}, 600_000);

test("a committed entry uses the command on the PATH", async () => {
  const [lead, other] = [sandbox(), sandbox()];
  await lead.init("--project");
  other.write(".claude/settings.json", lead.read(".claude/settings.json"));
  other.write(".tenterhook/config.yaml", "guard: { protect: [README.md] }\n");

  expect((await claude(other, { turns: [[bash("echo > README.md")]] })).toolResults[0].content).toContain(
    "policy.protect",
  );
}, 200_000);
