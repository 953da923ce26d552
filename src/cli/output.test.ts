import { expect, test } from "vitest";
import { gatedProject } from "../../test/support/gated.ts";

test("a table's columns line up in a terminal, whatever the script", async () => {
  const gates = ["日本語", "abcdef", "✅✅✅"].map((name) => ({ name, run: "true" }));
  const { box } = await gatedProject({ config: JSON.stringify({ gates }) });
  const { stdout } = await box.cli(["check"]);
  // Each name takes six columns, so none is padded.
  for (const { name } of gates) expect(stdout).toMatch(new RegExp(`${name} {2}\\S`));
});
