import { expect, test } from "vitest";
import { bash } from "./support/claude.ts";
import { patiently, publishingBox } from "./support/held.ts";
import { noTmux, terminal } from "./support/terminal.ts";

async function atThePrompt(turns) {
  const box = publishingBox("approvals: { hold: [npm publish] }");
  await box.init();
  const host = await terminal(box, { turns });
  await host.say("Release it");
  await host.sees("is in approvals.hold");
  return { box, host, held: await box.held() };
}

const states = (box) =>
  expect.poll(async () => (await box.json(["approvals", "--all"])).map(({ state }) => state), patiently);

test.skipIf(noTmux)("at a terminal the host's own prompt appears, and can be answered from elsewhere", async () => {
  const { box, host, held } = await atThePrompt([
    [bash("npm publish")],
    [bash("npm publish --tag old")],
    "That is all.",
  ]);
  expect(box.published()).toEqual([]);
  await box.cli(["approve", held.id]);
  await box.cli(["deny", (await box.held()).id, "--reason", "Leave the old tag"]);
  await host.sees("That is all.");
  expect(box.published()).toEqual(["publish"]);
  expect(host.sent).toContain("Leave the old tag");
});

test.skipIf(noTmux)("an answer at the terminal takes the call off the list", async () => {
  const { box, host } = await atThePrompt([[bash("npm publish")], "It is out.", [bash("npm publish --tag old")]]);
  await host.answerDialog("Enter");
  await host.sees("It is out.");
  await states(box).toEqual(["withdrawn"]);

  await host.say("And the old tag");
  await host.sees(/--tag old.*is in approvals.hold/s);
  await box.held();
  await host.answerDialog("Escape");
  await states(box).toEqual(["withdrawn", "withdrawn"]);
  expect(box.published()).toEqual(["publish"]);
});
