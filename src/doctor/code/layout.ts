import { type Flow, refusal } from "./facts.ts";
import { indexAtOrBelow } from "./sorted.ts";

// Python and JavaScript are both indented by their structure, which is enough to tell what a statement stands under.

interface Line {
  at: number;
  indent: number;
  text: string;
  parent?: Line;
}

const entry =
  /^(try\b|with |(export )?(async )?(def|function) (main|run)\b|if __name__|process\.stdin\.on|\(async\b|const main\b)/;
const exitLine = /^(?:sys\.exit|process\.exit|exit|raise SystemExit)\((\d*)\)/;
const printLine = /^(print|console\.\w+|(sys|process)\.std(out|err)\.\w+|json\.dump)\(/;

export interface Layout {
  /** Of the statement that runs from `at` to `end`. */
  flowOf(at: number, end: number): Flow & { onError: boolean };
}

export function layoutOf(text: string): Layout {
  const lines: Line[] = [];
  for (const { 1: space = "", 2: code = "", index } of text.matchAll(/^([ \t]*)(?![#/\s])(.+)/gm)) {
    let parent = lines.at(-1);
    while (parent && parent.indent >= space.length) parent = parent.parent;
    lines.push({ at: index, indent: space.length, text: code, parent });
  }
  const firstRefusal = text.search(refusal);
  // After a silent way out, what follows no longer runs for everything.
  const firstWayOut = lines.find(
    (line, index) =>
      /\bexit\(0?\)|^return\b/.test(line.text) &&
      /^(el)?if\b(?! __name__)/.test(line.text.startsWith("if") ? line.text : (line.parent?.text ?? "")) &&
      !lines
        .slice(Math.max(0, index - 10), index)
        .some((near) => near.at > (line.parent?.at ?? 0) && refusal.test(near.text)),
  );

  const starts = lines.map(({ at }) => at);
  const indexAt = (offset: number): number => indexAtOrBelow(starts, offset);

  function exitAfter(line: Line, end: number): number | undefined {
    const sameLine = text.slice(end, end + 80).match(/^[ \t]*;[ \t]*(.+)/)?.[1];
    const from = indexAt(end) + 1;
    const following = lines
      .slice(from, from + 40)
      .filter((next) => next.indent <= line.indent && !/^\)/.test(next.text));
    const next = following.find(({ text: code, indent }) => indent < line.indent || !printLine.test(code));
    if (!sameLine && !next) return line.parent ? undefined : 0;
    const code = (sameLine ?? (next?.indent === line.indent ? next.text : "")).match(exitLine)?.[1];
    return code === undefined ? undefined : Number(code);
  }

  return {
    flowOf(at, end) {
      const line = lines[indexAt(at)] ?? { at: 0, indent: 0, text };
      const headers: Pick<Line, "at" | "text">[] = [];
      for (let outer = line.parent; outer; outer = outer.parent) if (!entry.test(outer.text)) headers.unshift(outer);
      const inline = /\b(if|else|and|or|except|catch)\b|&&|\|\||\?/;
      const before = text.slice(Math.max(line.at, at - 400), at);
      if (inline.test(before) || /^ if /.test(text.slice(end, end + 4))) headers.push({ at, text: before });
      const isOtherwise = (header: { at: number; text: string }): boolean =>
        /^(\} )?else\b(?! if)/.test(header.text) && firstRefusal >= 0 && firstRefusal < header.at;
      return {
        branch: headers.map((header) => `${header.at}/`).join(""),
        byDefault: headers.every(isOtherwise) && (firstWayOut?.at ?? at) >= at,
        exitAfter: exitAfter(line, end),
        onError: headers.some((header) => /\b(except|catch)\b|\bwhich\(|argv/.test(header.text)),
      };
    },
  };
}
