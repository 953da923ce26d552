import { stripVTControlCharacters } from "node:util";
import { resident } from "../../../lib/resident.ts";
import { maskSecrets } from "../../../lib/secrets/mask.ts";
import { redact } from "../../../lib/secrets/redact.ts";
import { clip, shortened } from "../../../lib/text/text.ts";
import type { FailedCall, FeatureContext } from "../../../sdk/feature.ts";
import { openTables } from "../../../store/tables.ts";
import { listReceipts, receiptTables } from "../../gates/table.ts";

type Context = FeatureContext<"UserPromptSubmit">;

/** Output may not be stored. This covers a transcript that lags behind, or that has another host's format. */
const seen = resident("shortcuts.last-errors", () => new Map<string, FailedCall>());

export function remember(session: string, what: string, output: unknown): void {
  seen().delete(session);
  // Copied, or each cut would keep the whole event alive.
  seen().set(
    session,
    structuredClone({ at: Date.now(), what: clip(what, 2000), output: shortened(String(output), 20_000) }),
  );
  for (const old of [...seen().keys()].slice(0, -50)) seen().delete(old);
}

/** The newest failure of a gate that has not passed since, in this session or by `tenterhook check`. */
async function inGates({ config, dirs, root, session }: Context): Promise<FailedCall | undefined> {
  if (!config.gates?.length) return undefined;
  const all = await listReceipts(await openTables(dirs, receiptTables), { machine: "", project: root, limit: 100 });
  const own = all.filter((receipt) => [session.id, ""].includes(receipt.session));
  const failed = own.find(
    (receipt) => receipt.status !== "pass" && own.find(({ gate }) => gate === receipt.gate) === receipt,
  );
  return failed && { at: failed.at, what: failed.command, output: failed.excerpt };
}

export async function lastError(context: Context): Promise<string> {
  const found = await Promise.all(
    [context.lastFailedCall(), inGates(context)].map((search) => search.catch(() => undefined)),
  );
  const [last] = [...found, seen().get(context.session.id)]
    .filter((failed) => failed !== undefined)
    .sort((a, b) => b.at - a.at);
  if (!last) return "No tool call or gate has failed lately in this session. Ask the user which error they mean.";
  const output = await maskSecrets(shortened(stripVTControlCharacters(last.output), 50_000));
  return `The last failure was of: ${await redact(last.what, 500)}\n${shortened(output, 4000)}`;
}
