import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "./support/box.ts";
import { hostBin } from "./support/hosts.ts";
import { inTerminal, noTmux } from "./support/terminal.ts";

/** Runs a command at a terminal, and presses a key at each question. Resolves to the screen at its end. */
async function answering(box, command, answers) {
  const pane = await inTerminal(box, ["sh", "-c", `tenterhook ${command}; echo "exit $?"; read -r _`]);
  for (const [question, key] of Object.entries(answers)) {
    await pane.sees(new RegExp(`${question}[^◇]*Yes`));
    await pane.press(key);
  }
  return pane.sees(/exit \d/);
}

test.skipIf(noTmux)(
  "at a terminal, init and uninstall ask first, and do what was answered",
  async () => {
    const box = sandbox();
    const gemini = join(box.home, ".gemini/settings.json");
    const untouched = () => ![box.userSettings, gemini, ".tenterhook", box.dirs.data].some(box.exists);
    symlinkSync(hostBin("gemini"), join(box.root, "bin/gemini"));
    box.settings({ permissions: { deny: ["Bash(make deploy:*)"] } });
    const offers = { "Register with it": "y", "Add it": "n", "Carry them over": "y" };

    expect(await answering(box, "init", { "Register with it": "C-c" })).toMatch(/Cancelled\.\s+exit 1/);
    expect(await answering(box, "init", { ...offers, "Make these changes": "n" })).toContain("exit 1");
    expect(untouched()).toBe(true);

    expect(await answering(box, "init", { ...offers, "Make these changes": "y" })).toContain("exit 0");
    expect([box.exists(gemini), box.read(box.userSettings).includes("statusLine")]).toEqual([true, false]);
    expect(box.read(".tenterhook/config.yaml")).toContain("no-make-deploy");

    const removal = await answering(box, "uninstall", { "Make these changes": "y" });
    expect(removal).toMatch(/hooks for \d+ events of Claude Code/);
    expect(removal).not.toContain('"hooks"');
    expect([box.userSettings, gemini].filter(box.exists)).toEqual([]);
  },
  300_000,
);
