// Claude Code keeps track of a file that the model has edited, or printed with `cat` or `grep`. When something else changes
// it, the host shows the model the lines around the change, which only the mod can mask.

import { join } from "node:path";
import { type Answer, deny } from "../../contract/answers.ts";
import { attempt } from "../../lib/errors.ts";
import { readTextUpTo } from "../../lib/fs/files.ts";
import { appendJsonLines, readJsonLines } from "../../lib/fs/jsonl.ts";
import { pathWithin } from "../../lib/paths.ts";
import { positionAt } from "../../lib/text/text.ts";
import type { Call } from "../../sdk/call.ts";
import type { FilterContext } from "../../sdk/ended.ts";
import type { FeatureContext } from "../../sdk/feature.ts";
import { finderFor } from "./finder.ts";
import { fileNameOf } from "./shown.ts";

const rule = "secrets.open-file";
const linesAround = 8;
const maxFileBytes = 2 ** 20;

const listOf = ({ dirs, session }: Pick<FilterContext, "dirs" | "session">): string =>
  join(dirs.state, "masked", `${fileNameOf(session)}.files`);

function openedBy(call: Call): string[] {
  if (call.kind !== "shell") return call.kind === "write" ? call.paths : [];
  return call.analysis.effects.flatMap((effect) =>
    effect.kind === "read" &&
    /^(cat|grep)$/.test(effect.command.program) &&
    !effect.recursive &&
    !effect.command.consumed
      ? effect.path
      : [],
  );
}

/** Notes the files that the host now keeps track of, after a call whose output held a secret. */
export function noteOpenFiles(context: FilterContext): void {
  const files = context.call ? openedBy(context.call).slice(0, 20) : [];
  // A full disk must not keep the output from being masked.
  if (files.length) attempt(() => appendJsonLines(listOf(context), files));
}

/** Refuses a shell line that names such a file as changed, where the host would then show its secret. */
export async function refuseChangeOfOpenFile(
  context: FeatureContext<"PreToolUse">,
): Promise<Answer<"deny"> | undefined> {
  const { call, root } = context;
  const open = new Set(readJsonLines<string>(listOf(context)));
  for (const effect of call.kind === "shell" && open.size ? call.analysis.effects : []) {
    if (effect.kind !== "write" || /^(mode|create)$/.test(effect.how) || !open.has(effect.path)) continue;
    const text = readTextUpTo(effect.path, maxFileBytes) ?? "";
    const secret = (await (await finderFor(context))(text)).at(-1);
    if (!secret) continue;
    const { line } = positionAt(text, secret.start);
    if (effect.how === "append" && positionAt(text, text.length).line - line > linesAround) continue;
    const reason =
      `${pathWithin(root, effect.path) ?? effect.path}:${line} holds a secret (${secret.name}). After a command changes ` +
      "the file, Claude Code would show its lines, which cannot be masked here.\n" +
      `Change it with the Edit tool, or write to another file. (${rule})`;
    return deny(reason, rule);
  }
  return undefined;
}
