import { relative, sep } from "node:path";
import { block, tellUser } from "../../contract/answers.ts";
import type { Call } from "../../sdk/call.ts";
import { defineFeature } from "../../sdk/feature.ts";
import type { Session } from "../../sdk/hook.ts";
import { statOf } from "../../system/files.ts";
import { memo } from "../../system/memo.ts";
import { clip, visible } from "../../text/text.ts";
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

const written = memo<Set<string>>(1000);

/** Asking for a batch costs a round trip, and one cannot be over the limit before these files are. */
const writtenSinceBatch = ({ id, agent }: Session): Set<string> => written(`${id}\0${agent?.id}`, "", () => new Set());

/** Hands the turn back to the person when one reply of the model has written too many files. */
export default defineFeature({
  name: "batch",
  needs: (policy) =>
    Number.isFinite(maxFilesOf(policy))
      ? [{ event: "PreToolUse" }, { event: "PostToolBatch", onRequest: true, dispensable: !policy.config.batch }]
      : [],
  on: {
    PreToolUse({ call, root, policy, session, requestBatch }) {
      const limit = maxFilesOf(policy);
      if (!Number.isFinite(limit)) return;
      const files = writtenSinceBatch(session);
      for (const path of writtenBy(call, root)) if (files.size <= limit) files.add(path);
      if (files.size > limit) requestBatch();
    },
    PostToolBatch({ calls, event, root, policy, session }) {
      writtenSinceBatch(session).clear();
      const limit = maxFilesOf(policy);
      const ran = calls.filter((_, index) => !didNotRun.test(String(event.tool_calls[index]?.tool_response)));
      const paths = [...new Set(ran.flatMap((call) => writtenBy(call, root)))];
      const files = paths.length > limit ? paths.filter((path) => !statOf(path)?.isDirectory()) : [];
      if (files.length <= limit) return undefined;
      const some = files.slice(0, 3).map((path) => visible(clip(relative(root, path), 100)));
      const reason = `Tenterhook ended the turn: one batch of tool calls wrote ${files.length} files (${some.join(", ")}${files.length > 3 ? ", …" : ""}), and the limit is ${limit}. The files are written. Review them, then tell the agent to go on, or raise batch.maxFiles.`;
      // A terminal shows the reason for a block. A headless run's output leaves it out.
      return [block(reason, "batch.max-files"), session.attended ? undefined : tellUser(reason)];
    },
  },
});
