import { stripVTControlCharacters } from "node:util";
import type { Command } from "commander";
import { maxPostLength, post } from "../../features/messages/post.ts";
import { Failure, UsageError } from "../../lib/errors.ts";
import { describe } from "../command.ts";
import { currentWorkspace } from "../workspace.ts";

/** All of it is read before the socket is opened, so that a slow command holds no connection. */
async function piped(): Promise<string> {
  let text = "";
  for await (const chunk of process.stdin.setEncoding("utf8")) {
    text += chunk;
    if (text.length > maxPostLength)
      throw new Failure("Not posted: the piped text is over the limit of 100,000 characters. Pipe it through `tail`.");
  }
  return stripVTControlCharacters(text)
    .replace(/^\uFEFF/, "")
    .replaceAll("\r\n", "\n")
    .trimEnd();
}

export default (command: Command): Command =>
  describe(
    command,
    "Guard and gates",
    "Put a line into the session that this command runs in",
    'tenterhook post "the deploy has finished"',
    'npm run e2e 2>&1 | tail -n 40 | tenterhook post "e2e results:" -',
  )
    .argument("[text...]", "what to post; with none, or with a last word of -, piped text is read")
    .action(async (words: string[]) => {
      if (!words.length && process.stdin.isTTY) throw new UsageError("Give the text to post, or pipe it in.");
      // A hook's stdin is its event, and a background job's may never close: only read it when asked to.
      const reads = !words.length || words.at(-1) === "-";
      const parts = reads ? [words.slice(0, -1).join(" "), await piped()] : [words.join(" ")];
      // Opening the workspace makes its secrets known to the mask.
      await currentWorkspace({ quiet: true });
      await post(process.env, parts.filter(Boolean).join("\n"));
    });
