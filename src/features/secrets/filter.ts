import { tellModel } from "../../contract/answers.ts";
import { within } from "../../lib/paths.ts";
import { anyMask, hide, maskFor } from "../../lib/secrets/mask.ts";
import type { AfterReply, FilterContext } from "../../sdk/ended.ts";
import { isFollowed } from "../timeline/api.ts";
import { filesOf, finderFor } from "./finder.ts";
import { noteOpenFiles } from "./open-files.ts";
import { reportSeen } from "./report.ts";
import { noteMaskShown, wasShownMask } from "./shown.ts";
import { keepFile } from "./unfollowed.ts";

const modelSawIt = {
  why: "A secret reached the model, since the host could not replace this output.",
  toModel: "That output held a secret",
};

const howToUse = (mask: string): string =>
  `Tenterhook replaced a secret in this output with ${mask}, which names where it comes from. ` +
  "The real value is unchanged, and programs get it as usual. Do not try to reveal it. " +
  'To use a variable, name it, as in `curl -H "Authorization: Bearer $NAME"`; for one in an env file, run ' +
  "`set -a; . ./.env; set +a` first, in the same command. Never write a mask into a file: edit the text around it.";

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
  if (names.size && isLate) return reportSeen(context, [...names], modelSawIt);
  // A failed command's output may have been masked as its shell exited.
  const mayShowMask = names.size > 0 || (isLate && call && wasShownMask(context));
  const mask = mayShowMask && output.text.match(anyMask)?.[0];
  return mask && context.firstTime(`told ${session.agent?.id ?? ""}`) ? tellModel(howToUse(mask)) : undefined;
}
