import { fileURLToPath } from "node:url";
import { attempt } from "../../lib/errors.ts";
import { statOf } from "../../lib/fs/files.ts";
import { resolvePath } from "../../lib/paths.ts";
import { isRecord } from "../../lib/text/text.ts";
import type { Call, McpCall, ReadCall } from "../../sdk/call.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { analyse } from "../../shell/analyse.ts";
import type { Analysis, Change, Effect, SimpleCommand } from "../../shell/types.ts";

function readsOf({ paths, search, input }: ReadCall): Change[] {
  if (!search) return paths.map((path) => ({ kind: "read", how: "show", path }));
  if (!search.content) return [];
  const include = search.glob?.split(/\s+/).filter((glob) => glob[0] !== "!") ?? [];
  const exclude = search.glob?.startsWith("!") ? [search.glob.slice(1)] : [];
  // The hosts' search tools run ripgrep with hidden files on. A file that a glob names is searched even if it is ignored.
  const filter = {
    patterns: [search.pattern],
    ignoreCase: input["-i"] === true,
    exclude,
    skipsIgnored: !include.length,
  };
  const types = typeof input.type === "string" ? [`*.${input.type}`] : [];
  return paths.map((path) => ({
    kind: "read",
    how: "show",
    path,
    recursive: true,
    search: { ...filter, include: [...include, ...types] },
  }));
}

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

/** An MCP tool says nothing of its effects, so they are read from its name and from the names of its fields. */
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

function analyseMcp(call: McpCall, command: SimpleCommand, workspace: Workspace): Analysis {
  const name = snakeCase(call.name);
  const fields = fieldsIn(call.input);
  const texts = (keys: RegExp): string[] => fields.filter(([key]) => keys.test(key)).map(([, text]) => text);
  const queries = texts(searching.test(name) ? /(^|_)sql$/ : /(^|_)(sql|query|queries|statements?)$/);
  const lines = running.test(name) ? texts(/^(command|cmd)$/).map((line) => analyse(line, workspace)) : [];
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

/** Any tool's call, in the terms of a shell line. */
export function analysisOf(call: Call, workspace: Workspace): Analysis {
  if (call.kind === "shell") return call.analysis;
  const command: SimpleCommand = { program: call.tool, args: [], cwd: workspace.cwd, via: [], vars: {} };
  if (call.kind === "mcp") return analyseMcp(call, command, workspace);
  const changes: Change[] =
    call.kind === "read"
      ? readsOf(call)
      : call.kind === "write"
        ? call.paths.flatMap((path): Change[] => {
            if (call.deletes.includes(path)) return [{ kind: "delete", path }];
            // An edit's result quotes the lines around it.
            const shows: Change[] =
              /Edit$/.test(call.tool) && statOf(path) ? [{ kind: "read", how: "show", path }] : [];
            return [...shows, { kind: "write", how: "edit", path }];
          })
        : [];
  return { commands: [], effects: changes.map((change) => ({ ...change, command }) as Effect), problems: [] };
}
