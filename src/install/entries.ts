import { isDeepStrictEqual } from "node:util";
import { getNodeValue, type Node } from "jsonc-parser";
import { isOwnHandler } from "../hosts/own-entry.ts";
import { Failure } from "../lib/errors.ts";
import { append, remove, treeOf, valueAt } from "../lib/text/json-edit.ts";
import { positionAt } from "../lib/text/text.ts";

export type Entries = Record<string, unknown[]>;

export interface SettingsText {
  file: string;
  text: string;
  /** The host allows comments in this file. */
  comments?: boolean;
}

const plain = (node: Node): unknown => JSON.parse(JSON.stringify(getNodeValue(node)));

interface OwnHandler {
  event: string;
  node: Node;
  /** The item of the event's list that holds it: its group, or the handler itself. */
  entry: Node;
}

function ownHandlers({ file, text, comments }: SettingsText): OwnHandler[] {
  if (!text.trim()) return [];
  const hooks = valueAt(treeOf(text, file, { comments }), "hooks");
  return (hooks?.type === "object" ? (hooks.children ?? []) : []).flatMap(({ children: [key, list] = [] }) =>
    (list?.type === "array" ? (list.children ?? []) : []).flatMap((entry) =>
      (valueAt(entry, "hooks")?.children ?? [entry])
        .filter((node) => isOwnHandler(plain(node)))
        .map((node) => ({ event: key?.value, node, entry })),
    ),
  );
}

/** Our handlers in a settings file, with the host's name of their event. */
export const registeredIn = (settings: SettingsText): { event: string; handler: Record<string, unknown> }[] =>
  ownHandlers(settings).map(({ event, node }) => ({ event, handler: plain(node) as Record<string, unknown> }));

/** The largest part of the file that holds nothing but this handler. */
function removablePart({ node, entry }: OwnHandler): Node {
  if (node !== entry && node.parent?.children?.length !== 1) return node;
  const list = entry.parent;
  if (list?.children?.length !== 1) return entry;
  const hooks = list.parent?.parent;
  return hooks?.children?.length === 1 ? hooks : list;
}

function addEntry({ file, text, comments }: SettingsText, event: string, entry: unknown): string {
  const root = treeOf(text, file, { comments });
  const hooks = valueAt(root, "hooks");
  const list = valueAt(hooks, event);
  const expect = (node: Node | undefined, type: Node["type"], what: string): void => {
    if (!node || node.type === type) return;
    const { line, column } = positionAt(text, node.offset);
    throw new Failure(
      `${file}:${line}:${column}  ${what} must be an ${type}, or the host cannot read it. Nothing was changed.`,
    );
  };
  expect(root, "object", "the file");
  expect(hooks, "object", '"hooks"');
  expect(list, "array", `"${event}"`);
  if (list) return append(text, list, entry);
  return hooks ? append(text, hooks, [entry], event) : append(text, root, { [event]: [entry] }, "hooks");
}

/** The settings with exactly these entries of ours. Entries that are right already stay where they are. */
export function withEntries(settings: SettingsText, entries: Entries): string {
  const wanted = Object.entries(entries).flatMap(([event, list]) =>
    list.map((entry) => ({ event, entry: JSON.parse(JSON.stringify(entry)) })),
  );
  const indexOf = (own: OwnHandler): number =>
    wanted.findIndex(({ event, entry }) => event === own.event && isDeepStrictEqual(entry, plain(own.entry)));
  let { text } = settings;
  for (;;) {
    const own = ownHandlers({ ...settings, text });
    const places = own.map(indexOf);
    const stale = own.find((_, at) => places[at] === -1 || places.indexOf(places[at] ?? -1) < at);
    if (!stale) {
      const missing = wanted.filter((_, index) => !places.includes(index));
      const start = missing.length && !text.trim() ? "{}\n" : text;
      return missing.reduce((grown, { event, entry }) => addEntry({ ...settings, text: grown }, event, entry), start);
    }
    text = remove(text, removablePart(stale));
  }
}
