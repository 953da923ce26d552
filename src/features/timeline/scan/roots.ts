import { realPath } from "../../../lib/fs/real-path.ts";
import { lazy } from "../../../lib/memo.ts";
import { within } from "../../../lib/paths.ts";
import { pathFrom } from "../paths.ts";
import { beside, dayOfUse, type Store } from "../store/database.ts";

/** A folder that is followed whole: a worktree, or the git folder that a linked worktree uses. */
export interface Root {
  path: string;
  isExcluded(path: string): boolean;
}

const globs = lazy(() => import("../../../lib/text/globs.ts"));

const matchers = beside(() => new Map<string, (path: string) => boolean>());

/** Tenterhook's own state and runtime, which a worktree may happen to hold. */
export const ownFolders = beside(({ dirs }) => [realPath(dirs.state), realPath(dirs.data)]);

/** Gives whether its exclude list is new. With no list, a root that is known keeps its own. */
export function addRoot(store: Store, path: string, exclude?: readonly string[]): boolean {
  const known = store.row<{ exclude: string; day: number }>("select exclude, day from roots where path = ?", path);
  const [text, day] = [exclude ? JSON.stringify(exclude) : (known?.exclude ?? "[]"), dayOfUse(store)];
  if (known?.exclude === text && known.day === day) return false;
  store.run(
    `insert into roots (path, exclude, day) values (?, ?, ?) on conflict do update
     set digest = iif(exclude = excluded.exclude, digest, null), exclude = excluded.exclude, day = excluded.day`,
    path,
    text,
    day,
  );
  return known?.exclude !== text;
}

/** Innermost first. */
export async function loadRoots(store: Store): Promise<Root[]> {
  const rows = store.rows<{ path: string; exclude: string }>("select path, exclude from roots order by path desc");
  const known = matchers(store);
  for (const { exclude } of rows) {
    if (exclude !== "[]" && !known.has(exclude))
      known.set(exclude, (await globs()).matcherOfGlobs(JSON.parse(exclude)));
  }
  return rows.map(({ path: root, exclude }) => ({
    path: root,
    isExcluded: (path) => path !== root && (known.get(exclude)?.(pathFrom(root, path)) ?? false),
  }));
}

export const rootsAround = (roots: readonly Root[], path: string): Root[] =>
  roots.filter((root) => within(root.path, path));
