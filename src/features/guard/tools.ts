import { statOf } from "../../lib/fs/files.ts";
import type { Call, ReadCall } from "../../sdk/call.ts";
import type { Workspace } from "../../sdk/feature.ts";
import type { Analysis, Change, Effect, SimpleCommand } from "../../shell/types.ts";
import { analyseMcp } from "./mcp.ts";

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
