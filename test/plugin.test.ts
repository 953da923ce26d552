import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "./support/box.ts";
import { bash, claude, claudeBin } from "./support/claude.ts";
import { plantSecret } from "./support/leaks.ts";
import { copyPackage } from "./support/package.ts";

const installed = (box) => copyPackage(join(box.root, "lib/node_modules/tenterhook"));

const counter = `import { appendFileSync } from "node:fs";
import { defineHook } from "tenterhook";
const note = ({ event, env }) => appendFileSync(env.HOME + "/seen", event.hook_event_name + "\\n");
export default defineHook({ name: "counter", on: { UserPromptSubmit: note, PreToolUse: note, PostToolUse: note, PostToolUseFailure: note, Stop: note } });
`;

/** A session in which the guard must refuse one call, outputs must be masked, and a user's hook must see each event once. */
async function expectGuardedOnce(box, args) {
  box.write(join(box.home, "seen"), "");
  box.write("README.md", "# app\nunsaved\n");
  const { env, secret } = plantSecret(box);
  const turns = [[bash("git reset --hard")], [bash("cat app.log")], [bash("cat app.log; exit 1")]];
  const run = await claude(box, { args, env, turns });
  expect([run.sent.includes(secret), run.stdout.includes("Rotate")]).toEqual([false, false]);
  expect(run.sent).toContain("git.reset-hard");
  expect(box.read("README.md")).toContain("unsaved");
  expect(box.read(join(box.home, "seen")).trim().split("\n")).toEqual([
    "UserPromptSubmit",
    "PreToolUse",
    "PreToolUse",
    "PostToolUse",
    "PreToolUse",
    "PostToolUseFailure",
    "Stop",
  ]);
  const status = await claude(box, { args, prompt: "/tenterhook" });
  expect([status.requests.length, status.events.at(-1).result]).toEqual([0, expect.stringContaining("SESSION")]);
}

function withCounter() {
  const box = sandbox();
  box.write(join(box.dirs.config, "hooks/counter.ts"), counter);
  return box;
}

test("the package is a valid plugin, which guards from --plugin-dir with no init", async () => {
  const box = withCounter();
  const folder = installed(box);
  for (const manifest of ["plugin.json", "marketplace.json"])
    expect(await box.exec([claudeBin, "plugin", "validate", join(folder, ".claude-plugin", manifest)])).toMatchObject({
      code: 0,
    });
  await expectGuardedOnce(box, ["--plugin-dir", folder]);
});

test("it guards from a local marketplace", async () => {
  const box = withCounter();
  for (const words of [
    ["marketplace", "add", installed(box)],
    ["install", "tenterhook@tenterhook"],
  ])
    expect(await box.exec([claudeBin, "plugin", ...words])).toMatchObject({ code: 0 });
  await expectGuardedOnce(box, []);
});

test("beside the entries and the mod of init, nothing runs twice", async () => {
  const box = withCounter();
  await box.init();
  await expectGuardedOnce(box, ["--plugin-dir", installed(box)]);
});
