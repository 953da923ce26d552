import { attempt } from "../../../lib/errors.ts";
import { type ReflogLine, readReftables } from "../../../lib/git/reftable.ts";
import { lazy } from "../../../lib/memo.ts";
import { within } from "../../../lib/paths.ts";
import { childOf, pathFrom } from "../paths.ts";
import type { Moment } from "../site.ts";
import type { Net } from "../store/changes.ts";
import { readContent } from "../store/content.ts";
import type { Store } from "../store/database.ts";
import { versionThen } from "../store/entries.ts";
import { isLeaf, type Stored } from "../store/version.ts";

// A git folder is recorded as the files that it is. Its refs are read from those, in either of git's two formats.

/** A git folder's refs on one side of some changes. */
interface Side {
  /** All that the changes may have moved. */
  names(): string[];
  idOf(ref: string): string | undefined;
  /** Oldest first. It may be left empty where the changes did not touch it. */
  logOf(ref: string): ReflogLine[];
}

export const textOf = (store: Store, version: Stored = ""): string => readContent(store, version)?.toString() ?? "";

export function momentBefore(nets: Map<string, Net>): Moment {
  let moment = Number.POSITIVE_INFINITY;
  for (const { first } of nets.values()) moment = Math.min(moment, first - 1);
  return moment;
}

const idIn = (value = ""): string | undefined => value.match(/^[\da-f]{40,64}/)?.[0];

function sideOf(store: Store, nets: Map<string, Net>, gitDir: string, side: "before" | "after"): Side {
  const moment = lazy(() => momentBefore(nets));
  const changed = (name: string): Stored | undefined => nets.get(childOf(gitDir, name))?.[side];
  const versionOf = (name: string): Stored => changed(name) ?? versionThen(store, childOf(gitDir, name), moment());
  const tableList = changed("reftable/tables.list");
  if (tableList !== undefined) {
    const names = textOf(store, tableList).split("\n").filter(Boolean);
    const tables = names.flatMap((name) => readContent(store, versionOf(`reftable/${name}`)) ?? []);
    const { values, logs } = attempt(() => readReftables(tables)) ?? readReftables([]);
    return {
      names: () => [...values.keys()],
      idOf: (ref) => idIn(values.get(ref)),
      logOf: (ref) => logs.get(ref) ?? [],
    };
  }
  const packed = lazy(() => {
    const lines = [...textOf(store, versionOf("packed-refs")).matchAll(/^([\da-f]{40,64}) (\S+)$/gm)];
    return new Map(lines.map(([, id = "", ref = ""]) => [ref, id]));
  });
  const refsDir = childOf(gitDir, "refs");
  return {
    names: () => [
      ...[...nets].flatMap(([path, net]) => (within(refsDir, path) && isLeaf(net[side]) ? pathFrom(gitDir, path) : [])),
      ...(changed("packed-refs") ? packed().keys() : []),
    ],
    idOf: (ref) => idIn(textOf(store, versionOf(ref))) ?? packed().get(ref),
    logOf: (ref) =>
      [...textOf(store, changed(`logs/${ref}`)).matchAll(/^([\da-f]+) ([\da-f]+) [^\t\n]*\t?(.*)$/gm)].map(
        ([, from = "", to = "", message = ""]) => ({ from, to, message }),
      ),
  };
}

export interface Sides {
  before: Side;
  after: Side;
}

export const refsAround = (store: Store, nets: Map<string, Net>, gitDir: string): Sides => ({
  before: sideOf(store, nets, gitDir, "before"),
  after: sideOf(store, nets, gitDir, "after"),
});
