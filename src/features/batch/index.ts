import { relative, sep } from "node:path";
import { block, tellUser } from "../../contract/answers.ts";
import type { Call } from "../../sdk/call.ts";
import { defineFeature } from "../../sdk/feature.ts";
import { statOf } from "../../system/files.ts";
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

/** Hands the turn back to the person when one reply of the model has written too many files. */
export default defineFeature({
  name: "batch",
  needs: (policy) =>
    Number.isFinite(maxFilesOf(policy)) ? [{ event: "PreToolUse" }, { event: "PostToolBatch", onRequest: true }] : [],
  on: {
    PreToolUse({ call, root, policy, requestBatch }) {
      if (writtenBy(call, root).length && Number.isFinite(maxFilesOf(policy))) requestBatch();
    },
    PostToolBatch({ calls, event, root, policy, session }) {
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
