import { tmpdir } from "node:os";
import { dirname } from "node:path";
import { realPath } from "../../lib/fs/real-path.ts";
import { within } from "../../lib/paths.ts";
import type { Workspace } from "../../sdk/feature.ts";

/** One worktree, as a feature or a command has it. */
export interface Site extends Pick<Workspace, "dirs" | "env" | "config" | "project"> {
  signal?: AbortSignal;
  /** This is the daemon, so folders can be watched. */
  resident?: boolean;
}

/** A position in the log of changes. Later ones are greater. */
export type Moment = number;

/** Whose changes. With no `agent`, the session and all its subagents; with an empty one, the main agent alone. */
export interface Who {
  host?: string;
  session: string;
  agent?: string;
}

export const isOn = ({ config }: Pick<Site, "config">): boolean => config.timeline !== false;

export const excludedBy = ({ config: { timeline } }: Site): string[] =>
  (typeof timeline === "object" && timeline.exclude) || [];

const systemFolder =
  /^((\/private)?\/(bin|boot|dev|etc|lib\w*|media|mnt|opt|proc|run|sbin|srv|sys|tmp|usr(\/\w+)?|var(\/\w+)?|Applications|Library|System|Volumes)|\/(home|Users)(\/[^/]+)?|\/mnt\/[a-z]|[a-z]:\/(windows|program files[^/]*|users(\/[^/]+)?))$/i;

/** Whether all of the worktree is followed. In a home, root or system folder, only the files that calls name are. */
export function isFollowed(site: Site): boolean {
  const { root, repo } = site.project;
  if (!isOn(site) || dirname(root) === root || within(root, realPath(site.dirs.home))) return false;
  return Boolean(repo) || !(systemFolder.test(root) || root === realPath(site.env.TMPDIR ?? tmpdir()));
}
