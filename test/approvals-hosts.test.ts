import { expect, test } from "vitest";
import { publishingBox } from "./support/held.ts";
import { drivers } from "./support/hosts.ts";

test.each(["codex", "gemini", "copilot"])(
  "in the real %s an approved call runs once, and a denied one never",
  async (host) => {
    const { run, shell } = drivers[host];
    const box = publishingBox("approvals: { hold: [touch] }");
    await box.init("--host", host);
    const session = run(box, { turns: [[shell("touch approved")], [shell("touch denied")]] });
    const { id } = await box.held();
    expect(box.exists("approved")).toBe(false);
    await box.cli(["approve", id]);
    await box.cli(["deny", (await box.held()).id, "--reason", "Not that one"]);

    expect((await session).sent).toContain("Not that one");
    expect([box.exists("approved"), box.exists("denied")]).toEqual([true, false]);
    expect(await box.json(["approvals", "--all"])).toMatchObject([{ ran: false }, { ran: true }]);
  },
);
