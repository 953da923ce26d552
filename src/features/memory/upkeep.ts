import { plural } from "../../lib/text/text.ts";
import type { Check, Workspace } from "../../sdk/feature.ts";
import { notesIn } from "./notes.ts";
import { safeText } from "./passages.ts";
import { dropIndex } from "./rank.ts";
import { closeIdleVaults } from "./vault.ts";

export function releaseIdle(): void {
  if (closeIdleVaults(15 * 60_000)) dropIndex();
}

export async function health(workspace: Workspace): Promise<Check[]> {
  const { all, current, untrusted, problems } = await notesIn(workspace);
  const checks: Check[] = [];
  const warn = (message: string, fix: string): unknown =>
    checks.push({ name: "memory", status: "warning", message, fix });
  for (const problem of problems) warn(problem, "Correct the file, or move it out of the vault.");
  for (const note of all) {
    if ((await safeText(note)) !== note.text) warn(`${note.file} holds a secret.`, "Take it out, and revoke it.");
  }
  if (untrusted)
    warn(`Sessions are not given ${plural(untrusted, "note")} of this project.`, "Run `tenterhook trust`.");
  return checks.length ? checks : [{ name: "memory", status: "ok", message: `${plural(current.length, "note")}.` }];
}
