import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventNames } from "./contract/table.ts";
import { block, defineHook, deny, tellModel, tellUser } from "./index.ts";
import { packageDir } from "./lib/self.ts";
import { bash, buildEvent, edit, testHook } from "./testing.ts";

const pnpmOnly = defineHook({
  name: "pnpm-only",
  on: {
    PreToolUse: {
      Bash: ({ call }) => (call.commands.some(({ program }) => program === "npm") ? deny("Use pnpm.") : undefined),
    },
  },
  examples: [
    { shell: "cd web && npm install", expect: "deny" },
    { shell: "echo npm install", expect: "pass" },
  ],
});

test("a hook is tested on the parsed command, with no host and no model", async () => {
  const hook = testHook(pnpmOnly);
  expect(await hook.fire(bash("true && npm ci"))).toMatchObject({ verdict: "deny", reason: "Use pnpm." });
  expect((await hook.fire(edit("npm", "a", "b"))).verdict).toBe("pass");
  await hook.checkExamples();
  const wrong = testHook({ ...pnpmOnly, examples: [{ shell: "ls", expect: "deny" }] });
  await expect(wrong.checkExamples()).rejects.toThrow("ls: expected deny, got pass");
});

test("state lasts for a session, and commands and posts can be observed", async () => {
  const once = defineHook({
    name: "once",
    on: {
      async Stop({ state, run, post }) {
        if (await state.get("asked")) return tellUser("Gave up.");
        await state.set("asked", true);
        await post("checking");
        return [block("Red."), tellModel((await run("npm test")).stdout)];
      },
    },
  });
  const hook = testHook(once, { run: () => ({ code: 1, stdout: "1 failed" }) });
  const stop = (session_id) => hook.fire({ hook_event_name: "Stop", session_id });
  expect(await stop("a")).toMatchObject({ verdict: "block", toModel: ["1 failed"], posted: ["checking"] });
  expect(await stop("a")).toMatchObject({ verdict: "pass", toUser: ["Gave up."] });
  expect((await stop("b")).verdict).toBe("block");
});

test.for([
  [{ name: "x", on: { PreTooluse() {} } }, 'Did you mean "PreToolUse"?'],
  [{ name: "x", on: { PreToolUse: { bash() {} } } }, 'Did you mean "Bash"?'],
  [{ name: "x", PreToolUse() {} }, 'Handlers go under "on".'],
  [{ name: "x", watch: { WorktreeCreate() {} } }, "breaks the host's worktrees"],
  [{ name: "x", examples: [{ shell: "ls", expect: "denied" }] }, "examples[0]"],
  [{ on: {} }, 'no "name"'],
])("a hook that could never fire is refused: %j", ([hook, message]) => {
  expect(() => testHook(hook)).toThrow(message);
});

test.for(eventNames)("a built %s has only fields that the real host sends, and all that it always sends", (name) => {
  const folder = join(packageDir, "test/fixtures/payloads/claude");
  const real = readdirSync(folder)
    .filter((file) => file.split(".")[0] === name)
    .map((file) => Object.keys(JSON.parse(readFileSync(join(folder, file), "utf8"))));
  const built = Object.keys(buildEvent({ hook_event_name: name }));
  expect(real.flat()).toEqual(expect.arrayContaining(built));
  // Whether there is a prompt_id depends on when the event fires.
  const always = real[0].filter((key) => key !== "prompt_id" && real.every((keys) => keys.includes(key)));
  expect(built).toEqual(expect.arrayContaining(always));
});
