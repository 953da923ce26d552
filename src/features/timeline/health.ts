import { namesOutOf, plural, visible } from "../../lib/text/text.ts";
import type { Check } from "../../sdk/feature.ts";
import { childOf, inSubtree, pathFrom, subtree } from "./paths.ts";
import { overLimits, type Uncovered, whyUnsaved } from "./read/coverage.ts";
import { hasFreeSpace } from "./scan/large.ts";
import { sync } from "./scan/sync.ts";
import { isFollowed, isOn, type Site } from "./site.ts";
import { openStore } from "./store/database.ts";
import type { Stored } from "./store/version.ts";

const name = "timeline";
const namesShown = 10;

/** Says what of this worktree `undo` could not bring back. */
export async function health(site: Site): Promise<Check[]> {
  const { root } = site.project;
  if (!isOn(site)) return [{ name, status: "ok", message: "It is switched off, so `undo` can take nothing back." }];
  if (!isFollowed(site))
    return [
      {
        name,
        status: "ok",
        message: "This is a home or system folder, so only the files that a call names are saved.",
      },
    ];
  const store = openStore(site.dirs);
  const isKnown = store.value("select 1 from roots where path = ?", root) !== undefined;
  const mebibytes = Math.ceil((store.value<number>("select total(bytes) from content") ?? 0) / 2 ** 20);
  const size = `It takes ${mebibytes} MiB for all projects, in ${store.folder}.`;
  const checks: Check[] = [];
  if (!hasFreeSpace(store, 0))
    checks.push({
      name,
      status: "warning",
      message: "The disk is nearly full, so large files are not saved.",
      fix: "Free some space.",
    });
  // Looking at a folder is no reason to copy it.
  if (!isKnown)
    return [
      ...checks,
      ...listed(overLimits(site, [root]), root),
      { name, status: "ok", message: `This worktree is saved when a session starts in it. ${size}` },
    ];
  const done = await sync(store, site, { large: "all", waitMs: 10_000 });
  const rows = store.rows<{ path: string; name: string; version: Stored }>(
    `select path, name, version from folders cross join entries on folders.id = folder
     where ${inSubtree} and (version glob 'u*' or version = 'x crowded') order by size desc`,
    ...subtree(root),
  );
  const unsaved = rows.map((row) => ({ path: childOf(row.path, row.name), why: whyUnsaved(store, row.version) ?? "" }));
  const steps = store.value<number>("select count(*) from steps where root = ?", root) ?? 0;
  const state = done ? `It has ${plural(steps, "step")} of this worktree.` : "It is still saving this worktree.";
  return [...checks, ...(done ? listed(unsaved, root) : []), { name, status: "ok", message: `${state} ${size}` }];
}

function listed(unsaved: readonly Uncovered[], root: string): Check[] {
  return [...new Set(unsaved.map(({ why }) => why))].map((why) => {
    const paths = unsaved.filter((each) => each.why === why).map(({ path }) => visible(pathFrom(root, path)));
    return {
      name,
      status: "warning",
      message: `\`undo\` cannot bring back ${namesOutOf(paths.slice(0, namesShown), paths.length)}: ${why}.`,
      fix: "Keep a copy elsewhere. To stop this warning, name it in timeline.exclude.",
    };
  });
}
