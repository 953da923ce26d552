import { type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { Failure } from "../errors.ts";
import { positionAt } from "./text.ts";

// jsonc-parser's own `modify` reformats the lines around an edit. These edits leave every other byte alone, and a
// removal is the exact inverse of an insertion.

/** The tree of a JSON text. A byte order mark counts as white space. */
export function treeOf(text: string, file: string, { comments = false } = {}): Node {
  const errors: ParseError[] = [];
  const tree = parseTree(text.replace(/^\ufeff/, " "), errors, { disallowComments: !comments });
  const [error] = errors;
  if (tree && !error) return tree;
  const { line, column } = positionAt(text, error?.offset ?? 0);
  const cause = error
    ? printParseErrorCode(error.error)
        .replace(/\B[A-Z]/g, " $&")
        .toLowerCase()
    : "no value";
  throw new Failure(`${file}:${line}:${column}  this is not valid JSON (${cause}). Nothing was changed.`);
}

/** Where a key stands twice, the last one counts, as it does for the host. */
export const valueAt = (object: Node | undefined, key: string): Node | undefined =>
  object?.type === "object"
    ? object.children?.findLast(({ children }) => children?.[0]?.value === key)?.children?.[1]
    : undefined;

export const endOf = (node: Node): number => node.offset + node.length;

function indentAt(text: string, offset: number): string {
  return text.slice(text.lastIndexOf("\n", offset) + 1, offset).match(/^[\t ]*/)?.[0] ?? "";
}

const layoutOf = (text: string): { newline: string; unit: string } => ({
  newline: text.includes("\r\n") ? "\r\n" : "\n",
  unit: text.match(/^[\t ]+(?=")/m)?.[0] ?? "  ",
});

/** Adds a last item to an array, or with `key` a last property to an object, in the file's own layout. */
export function append(text: string, container: Node, value: unknown, key?: string): string {
  const { newline, unit } = layoutOf(text);
  const last = container.children?.at(-1);
  const outer = indentAt(text, container.offset);
  const inner =
    last && text.slice(container.offset, last.offset).includes("\n") ? indentAt(text, last.offset) : outer + unit;
  const item = `${key === undefined ? "" : `${JSON.stringify(key)}: `}${JSON.stringify(value, null, unit)}`;
  const lines = `\n${item}`.replaceAll("\n", newline + inner);
  if (last) return `${text.slice(0, endOf(last))},${lines}${text.slice(endOf(last))}`;
  const closing = container.length === 2 ? newline + outer : "";
  return text.slice(0, container.offset + 1) + lines + closing + text.slice(container.offset + 1);
}

/** Removes an array's item, or the property whose value `node` is. */
export function remove(text: string, node: Node): string {
  const item = node.parent?.type === "property" ? node.parent : node;
  const container = item.parent ?? item;
  const siblings = container.children ?? [];
  const [before, after] = [-1, 1].map((step) => siblings[siblings.indexOf(item) + step]);
  // Between two items stand a comma, white space and perhaps the user's comments. Only the comments stay.
  const comments = (from: number, to: number): string => {
    const between = text.slice(from, to);
    return between.includes("/")
      ? between.replace(/\/\/.*|\/\*[\s\S]*?\*\/|,/g, (token) => (token === "," ? "" : token))
      : "";
  };
  if (before) return text.slice(0, endOf(before)) + comments(endOf(before), item.offset) + text.slice(endOf(item));
  if (after) return text.slice(0, item.offset) + comments(endOf(item), after.offset) + text.slice(after.offset);
  const close = endOf(container) - 1;
  return (
    text.slice(0, container.offset + 1) +
    comments(container.offset + 1, item.offset) +
    comments(endOf(item), close) +
    text.slice(close)
  );
}

export const replace = (text: string, node: Node, value: unknown): string =>
  text.slice(0, node.offset) + JSON.stringify(value) + text.slice(endOf(node));

/** The offset in `text` of the character at `index` of a string's value. */
export function offsetInString(text: string, node: Node, index: number): number {
  let offset = node.offset + 1;
  for (let passed = 0; passed < index; passed++) offset += text[offset] !== "\\" ? 1 : text[offset + 1] === "u" ? 6 : 2;
  return offset;
}

/** The node's own text between `before` and `after`, which are one or more lines of JSON each, indented to fit. */
export function wrapped(text: string, node: Node, before: string[], after: string[]): string {
  const own = text.slice(node.offset, endOf(node));
  if (!own.includes("\n")) return [...before, own, ...after].join(" ");
  const { newline, unit } = layoutOf(text);
  const indent = indentAt(text, node.offset);
  const depths = [...before.keys()].map((index) => before.slice(0, index).filter(opens).length);
  const depth = before.filter(opens).length;
  return [
    ...before.map((line, index) => unit.repeat(depths[index] ?? 0) + line),
    unit.repeat(depth) + own.replaceAll("\n", `\n${unit.repeat(depth)}`),
    ...after.map((line, index) => unit.repeat(depth - index - 1) + line),
  ].join(newline + indent);
}

const opens = (line: string): boolean => /[[{]$/.test(line);
