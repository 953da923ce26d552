import { resolvePath } from "../lib/paths.ts";
import type { CallBase, WriteCall } from "../sdk/call.ts";

// Codex trims each line before it looks for a header, so an indented one counts. It is taken here even where the host
// would read it as a hunk's context: judging one path too many is the safe side.
const header = /^[^\S\n]*\*\*\* (Add File|Update File|Delete File|Move to):([^\n]*)$/gm;

/** A Codex-style patch as one write of every file that it adds, changes, moves or deletes. */
export function patchCall(base: CallBase, patch: unknown, cwd: string): WriteCall {
  if (typeof patch !== "string") throw new Error(`the ${base.tool} call holds no patch`);
  const paths = new Set<string>();
  const deletes = new Set<string>();
  let previous: string | undefined;
  for (const [, action, name = ""] of patch.matchAll(header)) {
    const path = resolvePath(cwd, name.trim());
    if (action === "Delete File") deletes.add(path);
    if (action === "Move to" && previous && previous !== path) deletes.add(previous);
    paths.add(path);
    previous = path;
  }
  return { ...base, kind: "write", paths: [...paths], deletes: [...deletes] };
}
