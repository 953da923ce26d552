import type { Field } from "./facts.ts";
import { isMark, itemsIn, type Token } from "./tokens.ts";

/** The keys that follow the expression which ends before `start`, and the index after them. */
function chainAt(tokens: Token[], start: number): { keys: string[]; next: number } {
  const keys: string[] = [];
  for (let next = start; ; ) {
    const [first, second, third, fourth] = tokens.slice(next, next + 4);
    const dot = isMark(first, ".", "?.");
    if (isMark(first, "[") && second?.kind === "string" && isMark(third, "]")) {
      keys.push(second.text);
      next += 3;
    } else if (dot && second?.text === "get" && third?.close && fourth?.kind === "string") {
      keys.push(fourth.text);
      next = third.close + 1;
    } else if (dot && second?.kind === "name" && !isMark(third, "(")) {
      keys.push(second.text);
      next += 2;
    } else return { keys, next };
  }
}

/** The fields that Python or JavaScript reads of the JSON on its stdin. Only names that are bound once are followed. */
export function fieldsRead(tokens: Token[], text: string): Field[] {
  const fields: Field[] = [];
  const bindings = new Map<string, number>();
  tokens.forEach(({ kind, text: name }, index) => {
    const [before, after, value] = [tokens[index - 1], tokens[index + 1], tokens[index + 2]];
    const isBlank = /^(None|null)$/.test(value?.text ?? "") || value?.close === index + 3;
    const binds =
      (isMark(after, "=") && !isBlank) ||
      isMark(after, "=>") ||
      /^(for|as)$/.test(before?.text ?? "") ||
      after?.text === "of";
    if (kind === "name" && binds && !isMark(before, ".")) bindings.set(name, (bindings.get(name) ?? 0) + 1);
  });
  const stdin = /stdin|readFileSync\(0\b/i;
  const raw = new Set(
    [...text.matchAll(/\b(\w{1,80})\s*\+?=[^=\n]{0,40}(?:stdin|readFileSync\(0\b|\bchunk\b)/gi)].map(
      ([, name]) => name,
    ),
  );
  const paths = new Map<string, string[]>();

  tokens.forEach((token, index) => {
    if (token.kind !== "name" || isMark(tokens[index - 1], ".", "?.")) return;
    const close = tokens[index + 3]?.close;
    const parses = close && /^json\.(loads?|parse)$/i.test(`${token.text}.${tokens[index + 2]?.text}`);
    const source = parses ? text.slice(tokens[index + 3]?.at, tokens[close]?.at) : "";
    const parsesEvent = stdin.test(source) || (raw.has(tokens[index + 4]?.text ?? "") && stdin.test(text));
    const base = parses && parsesEvent ? [] : paths.get(token.text);
    if (!base) return;
    const { keys, next } = chainAt(tokens, parses ? close + 1 : index + 1);
    const path = [...base, ...keys];
    if (keys.length && !isMark(tokens[next], "=")) fields.push({ at: token.at, path });
    if (!isMark(tokens[index - 1], "=") || isMark(tokens[next], ".", "?.", "[")) return;
    const typed = isMark(tokens[index - 3], ":") && /^(const|let)$/.test(tokens[index - 5]?.text ?? "");
    const target = tokens[index - (typed ? 4 : 2)];
    if (target?.kind === "name" && (bindings.get(target.text) ?? 0) <= 1) paths.set(target.text, path);
    if (!isMark(target, "}")) return;
    const open = target?.open ?? index;
    for (const [from, to] of itemsIn(tokens, open)) {
      const key = tokens[from];
      if (key?.kind !== "name") continue;
      fields.push({ at: key.at, path: [...path, key.text] });
      if (to === from + 1 && !bindings.has(key.text)) paths.set(key.text, [...path, key.text]);
    }
  });
  return fields;
}
