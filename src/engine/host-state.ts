import { join } from "node:path";
import { dirsOf, type Env } from "../lib/dirs.ts";
import { readJson } from "../lib/fs/files.ts";
import type { McpServer } from "./types.ts";

interface Scoped {
  mcpServers?: Record<string, McpServer>;
  hasTrustDialogAccepted?: boolean;
}

/** What the host's own `.claude.json` says of this user and this project. */
export function hostState(env: Env, projectDir: string): { user: Scoped; project: Scoped } {
  const file = join(env.CLAUDE_CONFIG_DIR || dirsOf(env).home, ".claude.json");
  const user = readJson<Scoped & { projects?: Record<string, Scoped> }>(file) ?? {};
  return { user, project: user.projects?.[projectDir] ?? {} };
}

/** The servers of a project's or a plugin's `.mcp.json`. */
export const serversIn = (folder: string): Record<string, McpServer> =>
  readJson<Scoped>(join(folder, ".mcp.json"))?.mcpServers ?? {};
