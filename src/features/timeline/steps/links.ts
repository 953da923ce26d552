import { dirname } from "node:path";
import { realPath } from "../../../lib/fs/real-path.ts";
import { resolvePath, within } from "../../../lib/paths.ts";
import { limits } from "../limits.ts";
import { childOf, inSubtree, subtree } from "../paths.ts";
import { beside, counter, type Store } from "../store/database.ts";

/** By root, the links that leave it, and the count of changes to links at which they were listed. */
const listsOf = beside(() => new Map<string, { count: number; links: string[] }>());

/** Nearest to the top first. */
const linksLeaving = (store: Store, root: string): string[] =>
  store
    .rows<{ path: string; name: string; target: string }>(
      `select path, name, substr(version, 3) as target from folders cross join entries on id = folder
       where ${inSubtree} and version glob 'l *' order by length(path)`,
      ...subtree(root),
    )
    .map(({ path, name, target }) => ({ link: childOf(path, name), target }))
    .filter(({ link, target }) => !within(root, resolvePath(dirname(link), target)))
    .slice(0, limits.outwardLinks)
    .map(({ link }) => link);

/** Where the links in these roots lead, if that is outside them. Call it once they are scanned. */
export function linkedFrom(store: Store, roots: readonly string[]): string[] {
  const [lists, count] = [listsOf(store), counter(store, "links")];
  if (!count) return [];
  return roots
    .flatMap((root) => {
      if (lists.get(root)?.count !== count) lists.set(root, { count, links: linksLeaving(store, root) });
      return lists.get(root)?.links ?? [];
    })
    .map((link) => realPath(link))
    .filter((path) => !roots.some((root) => within(root, path)));
}
