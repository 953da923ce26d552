import { basename } from "node:path";
import { tellModel, tellUser } from "../../contract/answers.ts";
import { logFailure } from "../../lib/log.ts";
import { lazy } from "../../lib/memo.ts";
import { namesOutOf } from "../../lib/text/text.ts";
import { summarise } from "../../sdk/call.ts";
import type { AfterReply, FilterContext } from "../../sdk/ended.ts";
import { notify } from "../notify/api.ts";

const log = lazy(() => import("../log/table.ts"));

/** These secrets are out, so all that is left is to say which to replace. */
export async function reportSeen(
  context: Omit<FilterContext, "output">,
  names: string[],
  { why, toModel }: { why: string; toModel: string },
): Promise<AfterReply> {
  const { session, project, call, dirs, firstTime } = context;
  const fresh = names.filter((name) => firstTime(`${why} ${name}`));
  if (!fresh.length) return undefined;
  const listed = namesOutOf(fresh.slice(0, 10), fresh.length);
  const reason = `${why} Rotate ${listed}.`;
  const entry = { host: session.host, session: session.id, project: project.root, summary: call && summarise(call) };
  await (await log())
    .recordDecision(dirs, {
      ...entry,
      event: "PostToolUse",
      hook: "secrets",
      rule: "secrets.seen",
      verdict: "secret seen",
      reason,
    })
    .catch(logFailure(dirs, "secrets"));
  await notify(context, {
    key: `secret ${session.id} ${toModel} ${fresh.join()}`,
    kind: "secret",
    title: `Secret seen: ${basename(project.key)}`,
    body: reason,
    data: { host: session.host, session: session.id, project: project.root },
  }).catch(logFailure(dirs, "secrets"));
  return [
    tellUser(`Tenterhook: ${reason}`),
    // At a stop, a word to the model would start it again.
    call && tellModel(`${toModel} (${listed}). Do not repeat its value anywhere, and tell the user to rotate it.`),
  ];
}
