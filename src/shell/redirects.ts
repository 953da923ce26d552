import type { Redirection } from "unbash";
import { contentOf, pathIn, type Scope } from "./scope.ts";
import type { Read, Write } from "./types.ts";
import { unknown } from "./unknown.ts";
import { expandDocument, expandText, expandWord, type Substitute } from "./words.ts";

export interface Redirected {
  stdin?: string;
  /** Where the output goes, if not on to the next command. */
  output?: Write;
  changes: (Read | Write)[];
}

export function openRedirects(redirects: readonly Redirection[], scope: Scope, substitute: Substitute): Redirected {
  const opened: Redirected = { stdin: scope.stdin, changes: [] };
  for (const redirect of redirects) {
    if (redirect.type === "HereDoc") {
      const { parts, text } = redirect.body;
      const plain = redirect.delimiter?.quoted ? text : text.replace(/\\([$`\\])/g, "$1");
      const body = parts ? expandDocument(parts, scope, substitute) : plain;
      opened.stdin = redirect.operator === "<<-" ? body.replace(/^\t+/gm, "") : body;
    } else if (redirect.type === "HereString") {
      opened.stdin = `${redirect.target ? expandText(redirect.target, scope, substitute) : ""}\n`;
    } else {
      const { operator, descriptor, target } = redirect;
      for (const word of target ? expandWord(target, scope, substitute) : []) {
        if (!word || (operator.endsWith("&") && /^(\d+-?|-)$/.test(word))) continue;
        const path = pathIn(scope, word);
        if (operator[0] === "<") {
          opened.changes.push({ kind: "read", how: "show", path });
          opened.stdin = contentOf(scope, path) ?? unknown("input");
        }
        if (!operator.includes(">")) continue;
        const how = operator === "<>" ? "edit" : operator.endsWith(">>") ? "append" : "replace";
        const write: Write = { kind: "write", how, path };
        opened.changes.push(write);
        if (!descriptor || (descriptor.type === "FileDescriptor" && descriptor.value === 1)) opened.output = write;
      }
    }
  }
  return opened;
}

/** Notes what a file now holds, in case the line goes on to run it. */
export function noteWritten(scope: Scope, { path, how }: Pick<Write, "path" | "how">, text: string): void {
  if (path.startsWith("/dev/")) return;
  scope.progress.written.set(path, how === "append" ? `${contentOf(scope, path) ?? ""}${text}` : text);
}
