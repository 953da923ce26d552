import { clip, plural } from "../../../lib/text/text.ts";
import type { CheckFiles } from "./check-files.ts";
import type { Shape, Shapes } from "./shapes.ts";
import type { TestShape } from "./test-shape.ts";

export interface Concern {
  /** The same for the same change. */
  key: string;
  text: string;
}

const testsIn = (shapes: Shapes): TestShape[] => [...shapes.values()].flatMap(({ tests = [] }) => tests);

function titles(tests: TestShape[]): string {
  const known = tests.flatMap(({ title }) => (title ? `"${clip(title, 50)}"` : []));
  return known.length ? ` (${known.slice(0, 2).join(", ")}${known.length > 2 ? ", …" : ""})` : "";
}

/** Takes one copy from a pile, if there is one. Titles and bodies repeat, and each may stand for only one test. */
function pile<T>(
  items: T[],
  keyOf: (item: T) => string,
): (key: string, usable?: (item: T) => boolean) => T | undefined {
  const piles = new Map<string, T[]>();
  for (const item of items.toReversed()) piles.get(keyOf(item))?.push(item) ?? piles.set(keyOf(item), [item]);
  return (key, usable = () => true) => {
    const copies = piles.get(key) ?? [];
    let item = copies.pop();
    while (item !== undefined && !usable(item)) item = copies.pop();
    return item;
  };
}

/** What each earlier test has become. One that was moved, renamed or edited is still there. */
function successors(before: TestShape[], after: TestShape[]): Map<TestShape, TestShape> {
  const found = new Map<TestShape, TestShape>();
  const taken = new Set<TestShape>();
  const likenesses = [
    ({ name, body }: TestShape) => name + body,
    ({ name }: TestShape) => name,
    ({ body }: TestShape) => body,
    ({ assertions, name }: TestShape) => assertions.join() || name,
  ];
  for (const likeness of likenesses) {
    const take = pile(after, likeness);
    for (const test of before.filter((one) => !found.has(one))) {
      const successor = take(likeness(test), (one) => !taken.has(one) && !one.name === !test.name);
      if (!successor) continue;
      found.set(test, successor);
      taken.add(successor);
    }
  }
  return found;
}

/** What weakens the tests between two versions of the changed files. Moving things among those files does not. */
export function weakerTests(before: Shapes, after: Shapes): Concern[] {
  const concerns: Concern[] = [];
  const add = (path: string, change: string, count: number, text: string): void => {
    if (count > 0) concerns.push({ key: `${path} ${change} ${count}`, text: `${path}: ${text}` });
  };
  const unread = (path: string): boolean =>
    [before, after].some((shapes) => shapes.has(path) && !shapes.get(path)?.tests);

  for (const [change, word] of [
    ["skips", "skipped"],
    ["focuses", "focused, which leaves the others out"],
  ] as const) {
    // A skip can come along only with tests that have left another file.
    let moved = [...before].reduce((sum, [path, shape]) => {
      const now = after.get(path);
      const left = (shape.tests?.length ?? 0) - (now?.tests?.length ?? 0);
      return (
        sum + Math.max(0, Math.min(now ? left : Number.POSITIVE_INFINITY, (shape[change] ?? 0) - (now?.[change] ?? 0)))
      );
    }, 0);
    for (const [path, shape] of [...after].filter(([path]) => !unread(path))) {
      const more = (shape[change] ?? 0) - (before.get(path)?.[change] ?? 0);
      const brought = Math.max(0, Math.min(more, moved));
      moved -= brought;
      add(path, change, more - brought, `${plural(more - brought, "test")} newly ${word}`);
    }
  }

  const became = successors(testsIn(before), testsIn(after));
  const stillAsserted = pile(
    testsIn(after).flatMap(({ assertions }) => assertions),
    (hash) => hash,
  );
  for (const [path, { tests = [] }] of [...before].filter(([path]) => !unread(path))) {
    const lost = tests.filter((test) => test.name && !became.has(test));
    add(path, "deleted", lost.length, `${plural(lost.length, "test")} deleted${titles(lost)}`);
    const thinned = tests.flatMap((test) => {
      const fewer = test.assertions.length - (became.get(test)?.assertions.length ?? 0);
      const missing = test.assertions.filter((hash) => !stillAsserted(hash)).length;
      return lost.includes(test) ? [] : Array.from({ length: Math.max(0, Math.min(fewer, missing)) }, () => test);
    });
    add(
      path,
      "assertions",
      thinned.length,
      `${plural(thinned.length, "assertion")} removed${titles([...new Set(thinned)])}`,
    );
  }
  return concerns;
}

/** Edits to what the gates run. A new file counts only where a tool would pick it up unasked. */
export function editedChecks(before: Shapes, after: Shapes, checks: CheckFiles, newFilesCount: boolean): Concern[] {
  return [...new Set([...before.keys(), ...after.keys()])].flatMap((path) => {
    const kind = checks.kindOf(path);
    const [was, is]: (Shape | undefined)[] = [before.get(path), after.get(path)];
    // A script that is itself the tests is judged as tests are, so that adding one is no offence.
    if (!kind || (was?.digest ?? "") === (is?.digest ?? "") || (was?.tests?.length && is?.tests?.length)) return [];
    if (was ? was.digest === undefined : kind === "script" || !newFilesCount) return [];
    const change = !was ? "added" : is ? "edited" : "deleted";
    return { key: `${path} ${change}`, text: `${path}: ${change}, and it decides how the gates check` };
  });
}
