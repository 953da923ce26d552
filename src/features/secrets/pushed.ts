// The guard searches a commit and a push before they run. It cannot see what a program of the same line is yet to write.

import { searchOf } from "../../lib/secrets/known.ts";
import type { AfterContext, AfterReply } from "../../sdk/ended.ts";
import { newlyPushedBy, secretValues } from "../guard/api.ts";
import { reportSeen } from "./report.ts";

/** For a host that does not say how long a call took. */
const longestCallMs = 30 * 60_000;
const marginMs = 5000;

/** Reports the known values that a line has committed and pushed in one go. */
export async function reportPushed(context: AfterContext): Promise<AfterReply> {
  const { call, ended, env } = context;
  if (call.kind !== "shell" || !ended.ran) return undefined;
  const parts = await newlyPushedBy(call.analysis, Date.now() - (ended.durationMs ?? longestCallMs) - marginMs, env);
  if (!parts.length) return undefined;
  const search = searchOf(await secretValues(context));
  const found = parts.flatMap(({ text, before = "", file, commit }) =>
    search(text)
      .filter(({ start, end, doubtful }) => !doubtful && !before.includes(text.slice(start, end)))
      .map(({ name }) => `${name} (${file}, commit ${commit})`),
  );
  return reportSeen(context, [...new Set(found)], {
    why: "A program wrote a secret that the same command then committed and pushed.",
    toModel: "That command pushed a secret",
  });
}
