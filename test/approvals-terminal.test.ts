import { expect, onTestFinished, test, vi } from "vitest";
import { bash } from "./support/claude.ts";
import { patiently, publishingBox } from "./support/held.ts";
import { clientOf, startServing } from "./support/hub.ts";
import { noTmux, terminal } from "./support/terminal.ts";

async function atThePrompt(turns) {
  const box = publishingBox("approvals: { hold: [npm publish] }");
  await box.init();
  const host = await terminal(box, { turns });
  await host.say("Release it");
  await host.sees("is in approvals.hold");
  return { box, host, held: await box.held() };
}

/** Oldest first. */
const records = (box) =>
  expect.poll(
    async () =>
      (await box.json(["approvals", "--all"])).reverse().map(({ state, via, ran }) => `${state} ${via} ${ran}`),
    patiently,
  );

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
  await records(box).toEqual(["approved command true", "denied command false"]);
  expect(await box.json(["log"])).toMatchObject([{ outcome: { ran: false } }, { summary: "npm publish" }]);
});

test.skipIf(noTmux)(
  "after Yes at the terminal to a slow call, a denial on the page is too late; No is told apart",
  async () => {
    const slow = "npm publish && touch begun && while [ ! -f end ]; do sleep 0.1; done";
    const { box, host, held } = await atThePrompt([[bash(slow)], "It is out.", [bash("npm publish --tag old")]]);
    const ui = await startServing(box, ["ui"]);
    onTestFinished(() => ui.stop());
    await host.answerDialog("Enter");
    await vi.waitUntil(() => box.exists("begun"), { ...patiently, interval: 5 });
    expect(await clientOf(ui.url, ui.token)(`/api/approvals/${held.id}/deny`, { via: "page" })).toMatchObject({
      status: 409,
      body: { error: expect.stringContaining("Too late: allowed at the terminal") },
    });
    box.write("end", "");
    await host.sees("It is out.");
    await records(box).toEqual(["approved terminal true"]);

    await host.say("And the old tag");
    await host.sees(/--tag old.*is in approvals.hold/s);
    await box.held();
    await host.answerDialog("Escape");
    await records(box).toEqual(["approved terminal true", "denied terminal false"]);
    expect(box.published()).toEqual(["publish"]);
  },
);

test.skipIf(noTmux)(
  "with no config, the log tells Yes from No, also where the call is then interrupted",
  { timeout: 300_000 },
  async () => {
    const box = publishingBox();
    await box.init();
    const reset = (rest) => [bash(`git reset --hard && ${rest}`)];
    box.write("README.md", "unsaved");
    const host = await terminal(box, { turns: [reset("true"), reset("touch begun && sleep 100"), reset("sleep 100")] });
    await host.say("Clean up");
    await host.answerDialog("Escape");
    await records(box).toEqual(["denied terminal false"]);
    await host.say("Do it after all");
    await host.answerDialog("Enter");
    await vi.waitUntil(() => box.exists("begun"), patiently);
    await records(box).toEqual(["denied terminal false", "approved terminal null"]);
    await host.press("Escape");
    await records(box).toEqual(["denied terminal false", "approved terminal true"]);
    expect((await box.cli(["log"])).stdout).toMatch(
      /allowed at the terminal.*it ran.*refused at the terminal.*did not run/s,
    );

    box.write("README.md", "unsaved");
    await host.say("Once more");
    await host.answerDialog("Enter");
    await host.press("Escape");
    await records(box).toEqual([
      "denied terminal false",
      "approved terminal true",
      expect.stringMatching(/^approved terminal (true|null)$/),
    ]);
  },
);
