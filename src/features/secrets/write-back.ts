// A mask must never take the place of the real value. A call that plainly would do that is refused. What no reading of a
// call can show, such as a script's work, the timeline shows afterwards, and the value is put back.
// The call is never rewritten to hold the value, because the host would write that into its transcript.

import { readFileSync, writeFileSync } from "node:fs";
import { type Answer, deny, tellModel, tellUser } from "../../contract/answers.ts";
import { attempt } from "../../lib/errors.ts";
import { statOf } from "../../lib/fs/files.ts";
import { joinPath, pathWithin, resolvePath } from "../../lib/paths.ts";
import { anyMask, maskFor } from "../../lib/secrets/mask.ts";
import { positionAt, stringsIn } from "../../lib/text/text.ts";
import { type Call, callKey } from "../../sdk/call.ts";
import type { AfterContext, AfterReply } from "../../sdk/ended.ts";
import type { FeatureContext } from "../../sdk/feature.ts";
import { changesBy, contentOf, isFollowed, recordStep } from "../timeline/api.ts";
import { finderFor } from "./finder.ts";
import { overwritten, restored } from "./restore.ts";
import { takeChanged } from "./unfollowed.ts";

const maxFileBytes = 16 * 2 ** 20;
const maxPaths = 200;

/** One character for each byte, so that a file in any encoding is written back as it was. */
function bytesAt(path: string): string {
  const stats = statOf(path);
  return (stats?.isFile() && stats.size <= maxFileBytes && attempt(() => readFileSync(path, "latin1"))) || "";
}

const asText = (bytes: string): string => Buffer.from(bytes, "latin1").toString();

/** The files that a call may replace or edit, and all the text that it may put there. */
function reachOf(call: Call, { cwd, dirs }: FeatureContext<"PreToolUse">): { paths: string[]; text: string } {
  const typed = stringsIn(call.input);
  if (call.kind === "write") return { paths: call.paths, text: typed.join("\n") };
  const effects = call.kind === "shell" ? call.analysis.effects : [];
  const scripts = effects.flatMap((effect) => (effect.kind === "run" ? bytesAt(effect.path) : []));
  const sources = effects.flatMap((effect) => {
    const from =
      effect.kind === "write" ? effect.from : effect.kind === "read" && effect.command.consumed && effect.path;
    return from ? bytesAt(from) : [];
  });
  const written = effects.flatMap((effect) =>
    effect.kind === "write" && !/^(append|mode|create)$/.test(effect.how) ? effect.path : [],
  );
  // An MCP tool's fields, and a script's strings, may name the file that it writes.
  const code =
    call.kind === "shell" ? scripts.flatMap((script) => script.match(/(?<=["'])[~/][^\s"']+(?=["'])/g) ?? []) : typed;
  const named = code
    .filter((word) => word.length < 1000 && !word.includes("\n"))
    .map((word) => resolvePath(cwd, word.replace(/^file:\/\//, "").replace(/^~(?=\/)/, dirs.home)));
  return { paths: [...written, ...named], text: [...typed, ...scripts, ...sources].join("\n") };
}

export async function refuseWriteBack(context: FeatureContext<"PreToolUse">): Promise<Answer<"deny"> | undefined> {
  // What changed between calls is the person's work.
  takeChanged(context.session);
  const { paths, text } = reachOf(context.call, context);
  const masks = new Set(text.match(anyMask));
  if (!masks.size) return undefined;
  const find = await finderFor(context);
  const { old_string: old } = context.call.input;
  for (const path of [...new Set(paths)].slice(0, maxPaths)) {
    const content = asText(bytesAt(path));
    // An edit of other lines leaves the value where it is.
    if (typeof old === "string" && content.includes(old) && !(await find(old)).length) continue;
    const secret = (await find(content)).find((each) => masks.has(maskFor(each)));
    if (!secret) continue;
    const place = `${pathWithin(context.root, path) ?? path}:${positionAt(content, secret.start).line}`;
    const reason =
      `This would write the mask ${maskFor(secret)} over the real value in ${place}.\n` +
      "Change only the text around it, with edits that leave the mask out of both the old and the new text. (secrets.mask)";
    return deny(reason, "secrets.mask");
  }
  return undefined;
}

/** The files that the call changed and that now hold a mask, each with what it held before. */
async function changedToMasks(context: AfterContext): Promise<{ file: string; old: Buffer }[]> {
  const { call, session, dirs, root } = context;
  const hasMask = (file: string): boolean => bytesAt(file).includes("[masked:");
  const changed = takeChanged(session).filter(({ file }) => hasMask(file));
  const who = { host: session.host, session: session.id };
  for (const { path, before, after } of isFollowed(context)
    ? await changesBy(context, who, { calls: [callKey(call)] })
    : []) {
    const file = joinPath(root, path);
    const old = before?.kind === "file" && after?.kind === "file" && hasMask(file) && (await contentOf(dirs, before));
    if (old) changed.push({ file, old });
  }
  return changed;
}

export async function undoWriteBack(context: AfterContext): Promise<AfterReply> {
  const replies: Answer<"tellModel" | "tellUser">[] = [];
  for (const { file, old } of await changedToMasks(context)) {
    const [path, bytes] = [pathWithin(context.root, file) ?? file, bytesAt(file)];
    const [before, after] = [old.toString(), asText(bytes)];
    const secrets = await (await finderFor(context))(before);
    const [lost] = overwritten(before, secrets, after);
    if (!lost) continue;
    const isUtf8 = Buffer.from(after).toString("latin1") === bytes;
    const mended = isUtf8 ? restored(before, secrets, after) : undefined;
    const label = `Put back the secrets that were masked in ${path}`;
    const putBack = async (): Promise<void> => writeFileSync(file, mended ?? old);
    await (isFollowed(context) ? recordStep(context, { label, paths: [file] }, putBack) : putBack());
    const what = `That call wrote the mask ${maskFor(lost)} over the real value in ${path}.`;
    if (mended !== undefined)
      replies.push(tellModel(`${what} Tenterhook put the value back, and kept the other changes.`));
    else
      replies.push(
        tellModel(
          `${what} Tenterhook put the whole file back as it was. Make the change again, around the masked text.`,
        ),
        tellUser(`Tenterhook put ${path} back as it was: the agent had written a mask over a secret in it.`),
      );
  }
  return replies;
}
