import { dirname } from "node:path";
import { within } from "../../../lib/paths.ts";
import { counts } from "../change.ts";
import { gitFolderOf } from "../paths.ts";
import type { Site } from "../site.ts";
import { changesWhere, personAsRival } from "../store/changes.ts";
import type { Store } from "../store/database.ts";
import { isLeaf } from "../store/version.ts";
import type { OpenCall } from "./open-calls.ts";

// No system tells us which process wrote a file. Programs mostly write as they start and as they end, while a person
// saves at any time. So a file that was saved in the middle of a long call stays in its step, but is in doubt: `undo`
// asks before it takes that file back, and it is not the session's own work to discard.

export const edgeMs = 3000;

export async function markDoubts(
  store: Store,
  site: Site,
  call: OpenCall,
  step: number,
  endedAt: number,
): Promise<void> {
  const [from, to] = [call.at + edgeMs, endedAt - edgeMs];
  if (call.kind !== "call" || from >= to) return;
  // A call that was not seen to end may have been refused, and the person have made its edit by hand.
  const hasRun = store.value("select ended from steps where id = ?", step);
  const changes = [...changesWhere(store, 0, "step = ? and rivals is null and at between ? and ?", step, from, to)];
  const made = changesWhere(store, 0, "step = ? and before = '' and after glob 'd*'", step);
  const newFolders = new Set([...made].map(({ path }) => path));
  const saves = changes.filter(
    ({ path, after }) =>
      isLeaf(after) &&
      within(call.root, path) &&
      !gitFolderOf(path) &&
      !(hasRun && (call.names(path) || newFolders.has(dirname(path)))),
  );
  if (!saves.length) return;
  const { ignoredAmong } = await import("../read/ignored.ts");
  const ignored = await ignoredAmong(site, call.root, [...new Set(saves.map(({ path }) => path))]);
  store.write(() => {
    for (const { path, moment } of saves)
      if (counts({ path, ignored: ignored.has(path) }))
        store.run("update changes set rivals = ? where moment = ?", personAsRival, moment);
  });
}
