import { limits } from "../limits.ts";
import { inSubtree, subtree } from "../paths.ts";
import { creditor } from "../steps/attribution.ts";
import { putPacked } from "../store/content.ts";
import { addToCounter } from "../store/database.ts";
import { folderAt, folderState, setFolderState } from "../store/entries.ts";
import { absent, isFolder, isLeaf, isSkipped, isUnsaved, sameContent } from "../store/version.ts";
import type { Finding, Place } from "./examine.ts";

/** In a folder that is not listed, an entry for a missing path is what makes its creation a change. */
const isWorthAnEntry = ({ version, look, known }: Finding, { folder }: Place): boolean =>
  version !== absent || (folder?.state !== folderState.listed && Boolean(look.named || known));

export function differs(found: Finding, place: Place): boolean {
  const { known, version, stamp, undecided } = found;
  if (undecided) return false;
  return isWorthAnEntry(found, place) ? known?.version !== version || known.stamp !== stamp : known !== undefined;
}

/** Whether the path has changed, as against our knowledge of it. */
function isChange({ known, version, stamp, look }: Finding, { folder }: Place): boolean {
  if (!known) return look.created || folder?.state === folderState.listed;
  const before = known.version;
  if (before === version || (isUnsaved(before) && known.stamp === stamp)) return false;
  // An exclude list or the evidence has changed, and the path has not.
  const rule = isSkipped(before) ? [before, version] : isSkipped(version) ? [version, before] : undefined;
  return !rule || rule[1] === absent || (rule[0] !== "x excluded" && !isFolder(rule[1] ?? absent));
}

/** Writes findings that differ into the index and the log. Call it in a transaction. Gives the folders that are gone. */
export function record(place: Place, findings: readonly Finding[], gapRoot: string): string[] {
  const { store } = place;
  if (!place.folder)
    store.run("insert or ignore into folders (path, state) values (?, ?)", place.path, folderState.named);
  const folder = (place.folder ?? folderAt(store, place.path))?.id;
  const creditFor = creditor(store, place.roots[0]?.path ?? gapRoot);
  const gone: string[] = [];
  let [added, news, large, links] = [0, false, false, false];
  for (const found of findings) {
    const { name, path, version, stamp, size, content } = found;
    const before = found.known?.version ?? absent;
    const at = Math.round(found.changedAt ?? Date.now());
    const credit = isChange(found, place) ? creditFor(found) : undefined;
    large ||= size > limits.smallFile || (version === absent && before !== absent);
    links ||= version[0] === "l" || before[0] === "l";
    if (content) added += putPacked(store, content);
    if (isFolder(before) && !isFolder(version)) {
      const under = `select id from folders where ${inSubtree}`;
      if (credit)
        store.run(
          `insert into changes (step, folder, name, at, before, after, rivals)
           select ?, folder, name, ?, version, '', ? from entries where folder in (${under}) and version != ''`,
          credit.step,
          at,
          credit.rivals,
          ...subtree(path),
        );
      const folders = store.rows<{ path: string }>(`select path from folders where ${inSubtree}`, ...subtree(path));
      for (const each of folders) gone.push(each.path);
      store.run(`delete from entries where folder in (${under})`, ...subtree(path));
      store.run(`update folders set state = 0 where ${inSubtree}`, ...subtree(path));
    }
    // A folder that was not there is known to have been empty, so all in it is a change too.
    if (credit && isFolder(version) && !isFolder(before)) setFolderState(store, path, folderState.listed);
    if (isWorthAnEntry(found, place))
      store.run("insert or replace into entries values (?, ?, ?, ?, ?)", folder, name, version, stamp, size);
    else store.run("delete from entries where folder = ? and name = ?", folder, name);
    if (credit)
      store.run(
        "insert into changes (step, folder, name, at, before, after, rivals, named) values (?, ?, ?, ?, ?, ?, ?, ?)",
        credit.step,
        folder,
        name,
        at,
        before,
        version,
        credit.rivals,
        credit.named && isLeaf(version) && !sameContent(before, version) ? 1 : null,
      );
    else if (before !== version) news = true;
    if (!credit && !found.known) place.used.entries++;
  }
  if (added) addToCounter(store, "added", added);
  if (large) addToCounter(store, "large", 1);
  if (links) addToCounter(store, "links", 1);
  if (news) addToCounter(store, "unlogged", 1);
  return gone;
}
