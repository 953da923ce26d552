import { structuredPatch } from "diff";
import { attempt } from "../../lib/errors.ts";
import { readText, statOf } from "../../lib/fs/files.ts";
import { logFailure } from "../../lib/log.ts";
import { pathWithin } from "../../lib/paths.ts";
import { secretKind } from "../../lib/secrets/paths.ts";
import { redact } from "../../lib/secrets/redact.ts";
import { isRecord } from "../../lib/text/text.ts";
import type { WriteCall } from "../../sdk/call.ts";
import { openTables } from "../../store/tables.ts";
import { describeGateState, gateStateOf, receiptTables, withoutQuotes } from "../gates/table.ts";
import { hubOf } from "../hub/api.ts";
import { changesBy, counts, diffstat, isFollowed } from "../timeline/api.ts";
import type { CallContext } from "./identify.ts";
import { maskForApproval } from "./mask.ts";
import type { CallFacts } from "./table.ts";
import { sends } from "./why.ts";

const maxCompared = 2 ** 22;
const maxDiff = 100_000;

/** The file as a Write, an Edit or a MultiEdit would leave it. Undefined for any other kind of write. */
function textAfter(before: string, input: WriteCall["input"]): string | undefined {
  if (typeof input.content === "string") return input.content;
  let text = before;
  for (const edit of Array.isArray(input.edits) ? input.edits : [input]) {
    const { old_string: old, new_string: next, replace_all: all } = isRecord(edit) ? edit : ({} as typeof input);
    if (typeof old !== "string" || typeof next !== "string" || !text.includes(old)) return undefined;
    text = all && old ? text.replaceAll(old, () => next) : text.replace(old, () => next);
  }
  return text;
}

/** The lines of the diff of a write to one file. */
function diffLines(path: string, input: WriteCall["input"]): string[] | undefined {
  const stats = statOf(path);
  if (stats && (!stats.isFile() || stats.size > maxCompared)) return undefined;
  const before = attempt(() => readText(path)) ?? "";
  const after = textAfter(before, input);
  const patch =
    after === undefined ? undefined : structuredPatch("", "", before, after, "", "", { context: 3, timeout: 1000 });
  return patch?.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines,
  ]);
}

/** The call will wait on a hub that is to get no content of files. */
const keepsContent = ({ dirs, env, config }: CallContext): boolean => Boolean(hubOf(dirs, env)) && !config.hub?.content;

async function writeFacts({ paths, input }: WriteCall, context: CallContext): Promise<CallFacts> {
  const { root, dirs } = context;
  const [path = ""] = paths;
  const lines = paths.length === 1 ? diffLines(path, input) : undefined;
  const count = (sign: string): number => lines?.filter((line) => line.startsWith(sign)).length ?? 0;
  const files = lines && [
    { path: pathWithin(root, path) ?? path, added: count("+"), removed: count("-"), binary: false },
  ];
  if (keepsContent(context) || paths.some((each) => secretKind(each, dirs.home))) return { files };
  // A patch is its own diff, and of any other write the input is the best that there is to show.
  const text = lines ?? Object.values(input).filter((value) => typeof value === "string" && !paths.includes(value));
  return { files, diff: await maskForApproval(text.join("\n"), maxDiff) };
}

async function sessionFacts(context: CallContext): Promise<CallFacts> {
  const { dirs, session, config } = context;
  const state = await gateStateOf(await openTables(dirs, receiptTables), session.id);
  const unjudged = config.gates?.length ? "none has run on this session's work" : "none is configured";
  const concerns = state ? (keepsContent(context) ? withoutQuotes(state) : state).concerns : [];
  const lines = state && state.status !== "unchecked" ? [describeGateState(state), ...concerns] : [unjudged];
  const gates = await redact(lines.join("\n"), 2000);
  if (!isFollowed(context)) return { gates };
  const changes = (await changesBy(context, { host: session.host, session: session.id })).filter(counts);
  return { gates, files: await diffstat(dirs, changes.slice(0, 100)), filesChanged: changes.length };
}

/** What a person should see before they answer. A call is held without them rather than not at all. */
export async function factsFor(context: CallContext): Promise<CallFacts> {
  const { call, dirs } = context;
  const facts = call.kind === "write" ? writeFacts(call, context) : sends(call) ? sessionFacts(context) : undefined;
  return (await facts?.catch(logFailure(dirs, "approvals"))) ?? {};
}
