import { logFailure } from "../../../lib/log.ts";
import { type Ledger, stateFor } from "../changes/ledger.ts";
import type { Actor } from "../gates.ts";
import { checkFilesOf } from "./check-files.ts";
import { relevant, type Shape, shapesInCommit, shapesOnDisk, storable } from "./shapes.ts";
import { type Concern, editedChecks, weakerTests } from "./weakening.ts";

/** The tests and the checks' files as they were at the prompt. */
interface Baseline {
  tree: string;
  head: string;
  /** The files that differed from that commit, which therefore says nothing of them. */
  dirty: string[];
  shapes: [string, Shape][];
  /** Test files as they were when a gate first failed on them. A test written and then dropped leaves no other trace. */
  witnessed: [string, Shape][];
}

const keyOf = ({ project }: Actor): string => `baseline ${project.root}`;

const loadBaseline = async (actor: Actor, { start }: Ledger): Promise<Baseline> =>
  (await stateFor(actor).get(keyOf(actor))) ?? { tree: "", head: start.head, dirty: [], shapes: [], witnessed: [] };

export async function takeBaseline(actor: Actor, ledger: Ledger): Promise<void> {
  const { tree } = ledger;
  if (!tree || !actor.config.gates?.length) return;
  const last = await loadBaseline(actor, ledger);
  if (last.tree === tree.id && !last.witnessed.length) return;
  const dirty = tree.dirty.map(([path]) => path);
  const checks = dirty.length ? checkFilesOf(actor) : undefined;
  const shapes = checks ? storable(await shapesOnDisk(actor, relevant(dirty, checks), checks)) : [];
  const baseline: Baseline = { tree: tree.id, head: tree.head, dirty, shapes, witnessed: [] };
  await stateFor(actor).set(keyOf(actor), baseline);
}

export async function recordTestsAtFirstFailure(actor: Actor, ledger: Ledger): Promise<void> {
  const baseline = await loadBaseline(actor, ledger);
  const checks = checkFilesOf(actor);
  const seen = new Set(baseline.witnessed.map(([path]) => path));
  const unseen = relevant(ledger.recent, checks).filter((path) => !seen.has(path));
  if (!unseen.length) return;
  const witnessed = [...baseline.witnessed, ...storable(await shapesOnDisk(actor, unseen, checks))];
  await stateFor(actor).set(keyOf(actor), { ...baseline, witnessed });
}

/** What the actor has done, for this prompt, that makes the checks easier to pass. */
export async function concernsIn(actor: Actor, ledger: Ledger): Promise<Concern[]> {
  if (!ledger.recent.length) return [];
  const checks = checkFilesOf(actor);
  const paths = relevant(ledger.recent, checks);
  if (!paths.length) return [];
  const baseline = await loadBaseline(actor, ledger);
  const [dirty, wanted] = [new Set(baseline.dirty), new Set(paths)];
  const clean = paths.filter((path) => !dirty.has(path));
  const committed = await shapesInCommit(actor, baseline.head, clean, checks).catch(logFailure(actor.dirs, "gates"));
  if (!committed) return [];
  const before = new Map([...committed, ...baseline.shapes.filter(([path]) => wanted.has(path))]);
  const after = await shapesOnDisk(actor, paths, checks);
  const first = [...weakerTests(before, after), ...editedChecks(before, after, checks, baseline.tree !== "")];
  const subjectOf = ({ key }: Concern): string => key.replace(/ \d+$/, "");
  const reported = new Set(first.map(subjectOf));
  const since = weakerTests(new Map([...before, ...baseline.witnessed]), after).filter(
    (one) => !reported.has(subjectOf(one)),
  );
  return [...first, ...since].map(({ key, text }) => ({ key: `${baseline.tree} ${key}`, text }));
}
