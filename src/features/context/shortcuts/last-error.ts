import { stripVTControlCharacters } from "node:util";
import { attempt } from "../../../lib/errors.ts";
import { lastLines } from "../../../lib/fs/tail.ts";
import { maskSecrets } from "../../../lib/secrets/mask.ts";
import { shortened } from "../../../lib/text/shorten.ts";
import { clip, isRecord } from "../../../lib/text/text.ts";
import type { FeatureContext } from "../../../sdk/feature.ts";
import { openTables } from "../../../store/tables.ts";
import { listReceipts, receiptTables } from "../../gates/table.ts";

type Context = FeatureContext<"UserPromptSubmit">;

interface Failed {
  at: number;
  what: string;
  output: string;
}

/** Output may not be stored. This covers a transcript that lags behind, or that has another host's format. */
const seen = new Map<string, Failed>();

export function remember(session: string, what: string, output: unknown): void {
  seen.delete(session);
  // Copied, or each cut would keep the whole event alive.
  seen.set(
    session,
    structuredClone({ at: Date.now(), what: clip(what, 2000), output: shortened(String(output), 20_000) }),
  );
  for (const old of [...seen.keys()].slice(0, -50)) seen.delete(old);
}

function blocksOf(line: string | undefined): { at: number; blocks: Record<string, unknown>[] } {
  const entry = attempt(() => JSON.parse(line ?? ""));
  const content: unknown = entry?.message?.content;
  return { at: Date.parse(entry?.timestamp) || 0, blocks: Array.isArray(content) ? content.filter(isRecord) : [] };
}

const textOf = (content: unknown): string =>
  Array.isArray(content) ? content.map((block) => block?.text ?? "").join("\n") : String(content ?? "");

async function inTranscript({ event: { transcript_path: file } }: Context): Promise<Failed | undefined> {
  const lines = await lastLines(file);
  for (const line of lines.filter((candidate) => /"is_error": ?true/.test(candidate)).reverse()) {
    const { at, blocks } = blocksOf(line);
    const result = blocks.findLast(({ is_error }) => is_error);
    if (!result) continue;
    const call = lines
      .filter((candidate) => candidate.includes(JSON.stringify(result.tool_use_id)))
      .flatMap((candidate) => blocksOf(candidate).blocks)
      .find(({ id }) => id === result.tool_use_id);
    const input = isRecord(call?.input) ? call.input : {};
    const what = String(input.command ?? `${call?.name ?? "a tool"} ${input.file_path ?? ""}`).trim();
    return { at, what, output: textOf(result.content) };
  }
  return undefined;
}

/** The newest failure of a gate that has not passed since, in this session or by `tenterhook check`. */
async function inGates({ config, dirs, root, session }: Context): Promise<Failed | undefined> {
  if (!config.gates?.length) return undefined;
  const all = await listReceipts(await openTables(dirs, receiptTables), { machine: "", project: root, limit: 100 });
  const own = all.filter((receipt) => [session.id, ""].includes(receipt.session));
  const failed = own.find(
    (receipt) => receipt.status !== "pass" && own.find(({ gate }) => gate === receipt.gate) === receipt,
  );
  return failed && { at: failed.at, what: failed.command, output: failed.excerpt };
}

export async function lastError(context: Context): Promise<string> {
  const found = await Promise.all([inTranscript, inGates].map((look) => look(context).catch(() => undefined)));
  const [last] = [...found, seen.get(context.session.id)]
    .filter((failed) => failed !== undefined)
    .sort((a, b) => b.at - a.at);
  if (!last) return "No tool call or gate has failed lately in this session. Ask the user which error they mean.";
  const output = await maskSecrets(shortened(stripVTControlCharacters(last.output), 50_000));
  return `The last failure was of: ${clip(await maskSecrets(clip(last.what, 5000)), 500)}\n${shortened(output, 4000)}`;
}
