import { join } from "node:path";
import { projectFile } from "../../config/project.ts";
import { statOf } from "../../lib/fs/files.ts";
import type { Workspace } from "../../sdk/feature.ts";

export const scopes = ["project", "user"] as const;
export type Scope = (typeof scopes)[number];

export const folderOf = (scope: Scope, { project, dirs }: Workspace): string =>
  scope === "project" ? projectFile(project, "memory") : join(dirs.config, "memory");

export const hasVault = (workspace: Workspace): boolean => scopes.some((scope) => statOf(folderOf(scope, workspace)));
