import { basename } from "node:path";
import { tellModel, tellUser } from "../../contract/answers.ts";
import { logFailure } from "../../lib/log.ts";
import { lazy } from "../../lib/memo.ts";
import { within } from "../../lib/paths.ts";
import { anyMask, hide, maskFor } from "../../lib/secrets/mask.ts";
import { namesOutOf } from "../../lib/text/text.ts";
import { summarise } from "../../sdk/call.ts";
import type { AfterReply, FilterContext } from "../../sdk/ended.ts";
import { notify } from "../notify/api.ts";
import { isFollowed } from "../timeline/api.ts";
import { filesOf, finderFor } from "./finder.ts";
import { noteOpenFiles } from "./open-files.ts";
import { noteMaskShown, wasShownMask } from "./shown.ts";
import { keepFile } from "./unfollowed.ts";

const log = lazy(() => import("../log/table.ts"));

const howToUse = (mask: string): string =>
  `Tenterhook replaced a secret in this output with ${mask}, which names where it comes from. ` +
  "The real value is unchanged, and programs get it as usual. Do not try to reveal it. " +
  'To use a variable, name it, as in `curl -H "Authorization: Bearer $NAME"`; for one in an env file, run ' +
  "`set -a; . ./.env; set +a` first, in the same command. Never write a mask into a file: edit the text around it.";

/** The host has shown the output as it was, so all that is left is to say which secret to replace. */
async function reportSeen(context: FilterContext, names: string[]): Promise<AfterReply> {
  const { session, project, call, dirs, firstTime } = context;
  const fresh = names.filter((name) => firstTime(`seen ${name}`));
  if (!fresh.length) return undefined;
  const listed = namesOutOf(fresh.slice(0, 10), fresh.length);
  const reason = `A secret reached the model, since the host could not replace this output. Rotate ${listed}.`;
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
    key: `secret ${session.id} ${fresh.join()}`,
    kind: "secret",
    title: `Secret seen: ${basename(project.key)}`,
    body: reason,
    data: { host: session.host, session: session.id, project: project.root },
  }).catch(logFailure(dirs, "secrets"));
  return [
    tellUser(`Tenterhook: ${reason}`),
    // At a stop, a word to the model would start it again.
    call &&
      tellModel(
        `That output held a secret (${listed}). Do not repeat its value anywhere, and tell the user to rotate it.`,
      ),
  ];
}

export async function maskOutput(context: FilterContext): Promise<AfterReply> {
  const { output, call, session } = context;
  const find = await finderFor(context, call);
  const names = new Set<string>();
  await output.edit(async (text) => {
    const found = await find(text);
    for (const { name } of found) names.add(name);
    return found.length ? hide(text, found, maskFor) : text;
  });
  if (names.size) {
    noteMaskShown(context);
    if (session.replaces === "successes") noteOpenFiles(context);
    for (const file of filesOf(call).slice(0, 20))
      if (!isFollowed(context) || !within(context.root, file)) keepFile(session, file);
  }
  // Without the mod, a model has read the page before its summary comes here.
  const isLate = !output.replaceable || (call?.tool === "WebFetch" && session.replaces === "successes");
  if (names.size && isLate) return reportSeen(context, [...names]);
  // A failed command's output may have been masked as its shell exited.
  const mayShowMask = names.size > 0 || (isLate && call && wasShownMask(context));
  const mask = mayShowMask && output.text.match(anyMask)?.[0];
  return mask && context.firstTime(`told ${session.agent?.id ?? ""}`) ? tellModel(howToUse(mask)) : undefined;
}
