// An MCP tool says nothing of its effects, so they are read from its name and from its arguments.

import { fileURLToPath } from "node:url";
import { attempt } from "../../lib/errors.ts";
import { statOf } from "../../lib/fs/files.ts";
import { resolvePath } from "../../lib/paths.ts";
import { isRecord, shellQuote } from "../../lib/text/text.ts";
import type { McpCall } from "../../sdk/call.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { analyse } from "../../shell/analyse.ts";
import type { Analysis, Change, Effect, SimpleCommand } from "../../shell/types.ts";
import type { Hit } from "./hit.ts";
import { isThisMachine } from "./line.ts";
import { destructiveMutation } from "./requests.ts";
import { isReadingVerb, saysItDestroys, wordsIn } from "./verbs.ts";

/** Every string in a tool's input, with the name of the field that holds it, in snake case. */
function fieldsIn(value: unknown, key = "", depth = 0): [key: string, text: string][] {
  if (typeof value === "string") return [[snakeCase(key), value]];
  if (depth > 6) return [];
  if (Array.isArray(value)) return value.flatMap((item) => fieldsIn(item, key, depth + 1));
  return isRecord(value) ? Object.entries(value).flatMap(([name, item]) => fieldsIn(item, name, depth + 1)) : [];
}

const snakeCase = (name: string): string =>
  name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replaceAll("-", "_")
    .toLowerCase();

const pathField =
  /(^|_)(path|file|filename|filepath|dir|directory|folder|source|src|destination|dest|target|uri|url|from|to)s?$/;
const verb = (words: string): RegExp => new RegExp(`(^|_)(${words})(_|$)`);
const [deleting, moving, copying, writing, listing, running, searching] = [
  "delete|remove|rm|unlink|trash",
  "move|rename|mv",
  "copy|cp",
  "write|edit|create|update|append|patch|replace|insert|save|put|mkdir",
  "list|ls|tree|stat|info|exists|glob",
  "exec|execute|run|shell|bash|command|process|terminal",
  "search|docs|web|ask|find",
].map(verb) as [RegExp, RegExp, RegExp, RegExp, RegExp, RegExp, RegExp];

function mcpChanges(name: string, fields: [string, string][], { cwd, dirs }: Workspace): Change[] {
  const paths = fields.flatMap(([key, text]) => {
    if (!pathField.test(key) || !text || text.length > 4096 || text.includes("\n")) return [];
    const word = text.startsWith("file:")
      ? attempt(() => fileURLToPath(text))
      : /^\w+:\/\//.test(text)
        ? undefined
        : text;
    return word
      ? {
          isTarget: /dest|target|new|(^|_)to$/.test(key),
          path: resolvePath(cwd, word.replace(/^~(?=\/|$)/, dirs.home)),
        }
      : [];
  });
  const movedTo = paths.find(({ isTarget }) => isTarget)?.path;
  return paths.flatMap(({ isTarget, path }): Change | [] => {
    if (deleting.test(name)) return { kind: "delete", path, recursive: statOf(path)?.isDirectory() };
    if (moving.test(name) && !isTarget) return { kind: "delete", path, recursive: true, movedTo };
    if (copying.test(name) && !isTarget) return { kind: "read", how: "copy", path };
    if (moving.test(name) || copying.test(name) || writing.test(name)) return { kind: "write", how: "edit", path };
    return listing.test(name) ? [] : { kind: "read", how: "show", path };
  });
}

export function analyseMcp(call: McpCall, command: SimpleCommand, workspace: Workspace): Analysis {
  const name = snakeCase(call.name);
  const fields = fieldsIn(call.input);
  const texts = (keys: RegExp): string[] => fields.filter(([key]) => keys.test(key)).map(([, text]) => text);
  const queries = texts(searching.test(name) ? /(^|_)sql$/ : /(^|_)(sql|query|queries|statements?)$/);
  const given = [call.input.args, call.input.arguments].find(Array.isArray) ?? [];
  const commands = running.test(name) ? texts(/^(command|cmd|script)$/) : texts(/^cli_command$/);
  const lines = commands.map((line) =>
    analyse([line, ...given.map((arg) => shellQuote(String(arg)))].join(" "), workspace),
  );
  return {
    commands: [
      ...(queries.length ? [{ ...command, program: "sql", args: queries }] : []),
      ...lines.flatMap(({ commands }) => commands),
    ],
    effects: [
      ...mcpChanges(name, fields, workspace).map((change) => ({ ...change, command }) as Effect),
      ...lines.flatMap(({ effects }) => effects),
    ],
    problems: [],
  };
}

/** What a tool's arguments tell it to destroy: by an action, an HTTP method or a GraphQL mutation. */
function destructiveArgument({ name, input }: McpCall): string | undefined {
  const nouns = wordsIn(name);
  if (nouns.slice(0, 2).some((word) => isReadingVerb(word) && !/^(query|fetch)$/.test(word))) return undefined;
  const fields = fieldsIn(input);
  const urls = fields.filter(([key]) => /^(url|uri|endpoint)$/.test(key)).map(([, text]) => text);
  const isLocal = urls.some((url) => isThisMachine(attempt(() => new URL(url).hostname) ?? "elsewhere"));
  for (const [key, text] of isLocal ? [] : fields) {
    const isAction = /^(\w+_)?(action|operation|op|method|verb|command|subcommand)(_name)?$|^tool(_name|_slug)?$/.test(
      key,
    );
    if (
      isAction &&
      /^[\w.:-]+$/.test(text) &&
      saysItDestroys(`${text} ${nouns.filter((word) => !isReadingVerb(word)).join(" ")}`)
    )
      return text;
    const mutation = /^(query|mutation|document|body|graphql|operation)$/.test(key) && destructiveMutation(text);
    if (mutation) return mutation;
  }
  return undefined;
}

export function mcpHits(call: McpCall, { effects }: Analysis): Hit[] {
  // A file here is judged as any other delete is, and one in a repository is deleted by a commit.
  const isFile =
    effects.some(
      (effect) => effect.kind === "delete" && (statOf(effect.path) || /file|^fs$|desktop/i.test(call.server)),
    ) ||
    (/file/i.test(call.name) && "branch" in call.input);
  const action = saysItDestroys(call.name) ? call.name : destructiveArgument(call);
  if (!action || isFile) return [];
  const command = { program: call.tool, args: action === call.name ? [] : [action], cwd: "", via: [], vars: {} };
  return [{ rule: "mcp.destroy", command, target: JSON.stringify([call.tool, call.input]) }];
}
