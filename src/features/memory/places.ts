import { join } from "node:path";
import { projectFile } from "../../config/project.ts";
import { statOf } from "../../lib/fs/files.ts";
import type { Workspace } from "../../sdk/feature.ts";

export const scopes = ["project", "user"] as const;
export type Scope = (typeof scopes)[number];

export const folderOf = (scope: Scope, { project, dirs }: Workspace): string =>
  scope === "project" ? projectFile(project, "memory") : join(dirs.config, "memory");

/** Where a project's new notes go: the main checkout, which outlives a linked worktree and which each of them reads. */
export const repositoryFolder = ({ project }: Workspace): string => join(project.key, ".tenterhook", "memory");

export const hasVault = (workspace: Workspace): boolean => scopes.some((scope) => statOf(folderOf(scope, workspace)));
