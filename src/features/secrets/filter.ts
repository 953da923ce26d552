import { tellModel, tellUser } from "../../contract/answers.ts";
import { logFailure } from "../../lib/log.ts";
import { lazy } from "../../lib/memo.ts";
import { hide, maskFor } from "../../lib/secrets/mask.ts";
import { namesOutOf } from "../../lib/text/text.ts";
import { summarise } from "../../sdk/call.ts";
import type { AfterReply, FilterContext } from "../../sdk/ended.ts";
import { finderFor } from "./finder.ts";
import { noteMaskShown } from "./shown.ts";

const log = lazy(() => import("../log/table.ts"));

const howToUse = (name: string): string =>
  `Tenterhook replaced a secret in this output with ${maskFor({ name })}, which names where it comes from. ` +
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
  return [
    tellUser(`Tenterhook: ${reason}`),
    tellModel(
      `That output held a secret (${listed}). Do not repeat its value anywhere, and tell the user to rotate it.`,
    ),
  ];
}

export async function maskOutput(context: FilterContext): Promise<AfterReply> {
  const { output, call } = context;
  const find = await finderFor(context, call);
  const names = new Set<string>();
  await output.edit(async (text) => {
    const found = await find(text);
    for (const { name } of found) names.add(name);
    return found.length ? hide(text, found, maskFor) : text;
  });
  const [first] = names;
  if (first === undefined) return undefined;
  if (!output.replaceable) return reportSeen(context, [...names]);
  noteMaskShown(context);
  return context.firstTime(`told ${context.session.agent?.id ?? ""}`) ? tellModel(howToUse(first)) : undefined;
}
