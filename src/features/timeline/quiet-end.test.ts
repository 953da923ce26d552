import { expect, test } from "vitest";
import { followed, sessionIn } from "../../../test/support/timeline.ts";
import { type Answered, answer } from "../../runtime/answer.ts";
import * as timeline from "./api.ts";
import { openCalls } from "./steps/open-calls.ts";
import { openStore } from "./store/database.ts";

/** A session with the mod. `watch` does what the daemon does once it has sent the last answer. */
async function withMod() {
  const { box, site } = await followed();
  let last: Answered;
  const send = async (event) => {
    last = await answer({ route: "claude:mod", body: box.eventText(event), env: box.env }, { resident: true });
    return { answer: JSON.parse(last.text || "{}") };
  };
  box.write("draft.txt", "unsaved work\n");
  const agent = sessionIn(box, { send });
  await agent.prompt();
  await agent.opaque("true");
  await last.watch();
  return { box, agent, site, watch: () => last.watch(), open: () => openCalls(openStore(box.dirs)).length };
}

test("a call that changed only what it named is the agent's, whenever its end is recorded", async () => {
  const { agent, site, watch, open } = await withMod();
  expect(await agent.write("a.txt", "1")).toEqual({});
  await watch();
  expect(open()).toBe(0);
  expect(await agent.shell("echo 2 > b.txt")).toEqual({});
  // As if the daemon had been killed right after its answer.
  await agent.shell("echo 3 > c.txt");
  await watch();
  expect(open()).toBe(0);
  const changes = await timeline.changesBy(await site(), agent.who);
  expect(changes.map(({ path, shared }) => [path, shared])).toEqual(
    ["a.txt", "b.txt", "c.txt"].map((path) => [path, false]),
  );
});

test("a call that also took what it did not name is told so in its own answer", async () => {
  const { box, agent } = await withMod();
  const end = await agent.begin("Bash", { command: "some-program > out.txt" });
  await box.exec("echo done > out.txt; rm draft.txt");
  expect((await end()).hookSpecificOutput.additionalContext).toContain("removed draft.txt");
});
