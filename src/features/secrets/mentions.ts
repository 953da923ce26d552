import { type Answer, block } from "../../contract/answers.ts";
import { readTextUpTo } from "../../lib/fs/files.ts";
import { resolvePath } from "../../lib/paths.ts";
import { positionAt } from "../../lib/text/text.ts";
import type { FeatureContext } from "../../sdk/feature.ts";
import { finderFor } from "./finder.ts";

const mention = /(?<!\S)@(?:"([^"\n]+)"|([^\s#]+))(?:#L(\d+)(?:-(\d+))?)?/g;
const maxMentions = 50;
const maxFileBytes = 2 ** 20;

/** Refuses a prompt that mentions a file with a secret, for a host that would attach the file unmasked. */
export async function refuseMentions(
  context: FeatureContext<"UserPromptSubmit">,
): Promise<Answer<"block"> | undefined> {
  const { event, cwd, dirs } = context;
  for (const [, quoted, bare = "", from, to = from] of [...event.prompt.matchAll(mention)].slice(0, maxMentions)) {
    const name = quoted ?? bare.replace(/[.,;:!?)'"]+$/, "");
    const path = resolvePath(cwd, name.replace(/^~(?=\/)/, dirs.home));
    const text = readTextUpTo(path, maxFileBytes) ?? "";
    const find = await finderFor(context, { kind: "read", tool: "Read", input: {}, paths: [path] });
    for (const secret of await find(text)) {
      const { line } = positionAt(text, secret.start);
      if (from && (line < Number(from) || line > Number(to))) continue;
      const reason =
        `This prompt was not sent: ${name}:${line} holds a secret (${secret.name}), and a file mentioned with @ cannot be masked here.\n` +
        "Name the file without the @, and the agent will read it itself. (secrets.mention)";
      return block(reason, "secrets.mention");
    }
  }
  return undefined;
}
