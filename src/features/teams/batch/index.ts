import { relative, sep } from "node:path";
import { type Answer, block, endTurn, tellUser } from "../../../contract/answers.ts";
import { stampOf, statOf } from "../../../lib/fs/files.ts";
import { memo } from "../../../lib/memo.ts";
import { clip, visible } from "../../../lib/text/text.ts";
import type { Call } from "../../../sdk/call.ts";
import { defineFeature, type FeatureContext } from "../../../sdk/feature.ts";
import type { Reply, Session } from "../../../sdk/hook.ts";
import { maxFilesOf } from "./limit.ts";

/** A batch also lists the calls that were refused or had bad input, and only their response says so. */
const didNotRun =
  /^(<tool_use_error>|(Error: )?PreToolUse:|Permission |The user doesn't want|Claude requested permission)|^[^\n]{0,500} (needs|requires) approval/;

/** For a shell line, the project's files that it names as written. What a program writes by itself is not seen. */
function writtenBy(call: Call, root: string): string[] {
  if (call.kind === "write") return call.paths;
  if (call.kind !== "shell") return [];
  return call.analysis.effects.flatMap((effect) =>
    effect.kind === "write" && effect.how !== "mode" && effect.path.startsWith(root + sep) ? effect.path : [],
  );
}

/** One agent's writes that may still be in the current batch: by file, the call and the file's stamp before it. */
interface Recent {
  writes: Map<string, { call?: string; before: string }>;
  /** The turn is already ending for this batch. */
  ended: boolean;
}

const recents = memo<Recent>(1000);

const recentOf = ({ id, agent }: Session): Recent =>
  recents(`${id}\0${agent?.id}`, "", () => ({ writes: new Map(), ended: false }));

function forget({ session }: { session: Session }): void {
  Object.assign(recentOf(session), { writes: new Map(), ended: false });
}

function overLimit<Stop>(
  paths: string[],
  context: FeatureContext<"PreToolUse" | "PostToolBatch">,
  stop: (reason: string, rule: string) => Stop,
): (Stop | Answer<"tellUser"> | undefined)[] {
  const { root, policy, session } = context;
  const limit = maxFilesOf(policy);
  const files = paths.length > limit ? paths.filter((path) => !statOf(path)?.isDirectory()) : [];
  if (files.length <= limit) return [];
  const some = files.slice(0, 3).map((path) => visible(clip(relative(root, path), 100)));
  const reason = `Tenterhook ended the turn: one batch of tool calls wrote ${files.length} files (${some.join(", ")}${files.length > 3 ? ", …" : ""}), and the limit is ${limit}. The files are written. Review them, then tell the agent to go on, or raise batch.maxFiles.`;
  // A terminal shows the reason. A headless run's output leaves it out.
  return [stop(reason, "batch.max-files"), session.attended ? undefined : tellUser(reason)];
}

/** Only once enough files were written is it worth finding out how many of them this batch has. */
async function countBatch(context: FeatureContext<"PreToolUse">, recent: Recent): Promise<Reply<"PreToolUse">> {
  const { call: current, root, policy } = context;
  const batch = await context.callsInBatch();
  const ids = batch.map(({ id }) => id);
  for (const [path, { call }] of recent.writes) if (!ids.includes(call)) recent.writes.delete(path);
  // A call that the person refused has left its file as it was.
  const done = [...recent.writes].flatMap(([path, { call, before }]) =>
    call === current.id || stampOf(path) !== before ? path : [],
  );
  if (done.length <= maxFilesOf(policy)) return undefined;
  // The host runs the rest of the batch before it ends the turn.
  const rest = batch.slice(ids.indexOf(current.id) + 1).flatMap((call) => writtenBy(call, root));
  const answers = overLimit([...new Set([...done, ...rest])], context, endTurn);
  recent.ended = answers.length > 0;
  return answers;
}

/**
 * Hands the turn back to the person when one reply of the model has written too many files. A hook at the end of every
 * batch would slow every call, so it is registered only for a config that names the limit. Without it, the write that
 * passes the limit is noticed as it comes.
 */
export default defineFeature({
  name: "batch",
  needs: (policy) =>
    Number.isFinite(maxFilesOf(policy))
      ? [{ event: "PreToolUse" }, { event: "PostToolBatch", onRequest: true, dispensable: !policy.config.batch }]
      : [],
  on: {
    UserPromptSubmit: forget,
    PostToolBatch(context) {
      const { calls, event, root, session } = context;
      const { ended } = recentOf(session);
      forget(context);
      const ran = calls.filter((_, index) => !didNotRun.test(String(event.tool_calls[index]?.tool_response)));
      return ended ? [] : overLimit([...new Set(ran.flatMap((call) => writtenBy(call, root)))], context, block);
    },
  },
  settle: {
    PreToolUse(context) {
      const { call, root, policy, session } = context;
      const limit = maxFilesOf(policy);
      const paths = Number.isFinite(limit) ? writtenBy(call, root) : [];
      if (!paths.length) return undefined;
      const recent = recentOf(session);
      for (const path of paths) recent.writes.set(path, { call: call.id, before: stampOf(path) });
      if (recent.ended || recent.writes.size <= limit) return undefined;
      context.requestBatch();
      return countBatch(context, recent);
    },
  },
});
