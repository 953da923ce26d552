import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { getNodePath, getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { attempt, messageOf } from "../lib/errors.ts";
import { statOf } from "../lib/fs/files.ts";
import { valueAt } from "../lib/text/json-edit.ts";
import { isRecord } from "../lib/text/text.ts";
import type { Group, Hook, HookFile, Surroundings, Target } from "./model.ts";
import { readCode } from "./sources.ts";

const maxBytes = 2 ** 20;
const maxEntries = 2000;

type Content = Pick<HookFile, "text" | "unreadable" | "encoding">;

export function readContent(file: string): Content {
  const stats = statOf(file);
  const unreadable = (why: string): Content => ({ text: "", unreadable: why });
  if (!stats) return unreadable("There is no such file.");
  if (!stats.isFile() && !/^\/(dev|proc\/self)\/(fd\/\d+|stdin)$/.test(file))
    return unreadable("It is not a regular file.");
  if (stats.size > maxBytes) return unreadable("It is over lint's limit of 1 MiB, far more than settings need.");
  try {
    const bytes = readFileSync(file);
    if (bytes[0] === 0xff && bytes[1] === 0xfe) return { text: bytes.toString("utf16le"), encoding: "UTF-16" };
    return { text: bytes.toString(), encoding: isUtf8(bytes) ? undefined : "not UTF-8" };
  } catch (error) {
    return unreadable(`It cannot be read: ${messageOf(error)}`);
  }
}

function parseJson(written: string, comments: boolean): Pick<HookFile, "tree" | "value" | "syntaxError"> {
  const text = written.replace(/^\ufeff/, " ");
  if (!text.trim()) return {};
  const errors: ParseError[] = [];
  const parsed = attempt(() => {
    let tree = parseTree(text, errors, { disallowComments: !comments });
    // A comment or a trailing comma leaves no doubt of what was meant, so the rest can be linted.
    const worse: ParseError[] = [];
    if (errors.length) tree = parseTree(text, worse, { allowTrailingComma: true });
    return tree && !worse.length ? { tree, value: getNodeValue(tree) as unknown } : {};
  });
  const [error] = errors;
  if (!parsed) return { syntaxError: { offset: 0, cause: "nested too deeply" } };
  if (!error) return parsed;
  const cause = printParseErrorCode(error.error)
    .replace(/\B[A-Z]/g, " $&")
    .toLowerCase();
  return { ...parsed, syntaxError: { offset: error.offset, cause } };
}

export const itemsOf = (node: Node | undefined): Node[] =>
  node?.type === "array" ? (node.children ?? []) : node ? [node] : [];

export const keysOf = (node: Node | undefined): Node[] =>
  node?.type === "object" ? (node.children ?? []).flatMap(({ children }) => children?.[0] ?? []) : [];

export const valueOfKey = (key: Node): Node | undefined => key.parent?.children?.[1];

function stringAt(node: Node, ...keys: string[]): Node | undefined {
  return keys.map((key) => valueAt(node, key)).find((found) => found?.type === "string");
}

/** Handlers are found in a wrong nesting too, so that one run shows all that is wrong with them. */
function addGroup(file: HookFile, name: string, node: Node, around: Surroundings): void {
  const path = getNodePath(node);
  const matcher: string | undefined = stringAt(node, "matcher")?.value;
  const group: Group = { file, name, event: file.dialect.events.get(name), node, path, matcher, hooks: [] };
  const handlers = itemsOf(valueAt(node, "hooks") ?? node);
  for (const item of handlers) {
    const value: unknown = item.type === "string" ? { command: item.value } : getNodeValue(item);
    if (!isRecord(value)) continue;
    if (around.isOwn(value)) {
      file.ownEvents.add(name);
      continue;
    }
    const commandNode = item.type === "string" ? item : stringAt(item, "command", "bash");
    const kind = typeof value.type === "string" && !file.dialect.events.has(value.type) ? value.type : "command";
    const hook: Hook = {
      ...group,
      group,
      node: item,
      path: getNodePath(item),
      handler: value,
      kind,
      commandNode,
      sources: [],
      scripts: [],
    };
    group.hooks.push(Object.assign(hook, readCode(hook, around)));
    file.hooks.push(hook);
    for (const { path } of hook.scripts)
      file.eventsServed.set(path, (file.eventsServed.get(path) ?? new Set<string>()).add(name));
  }
  if (group.hooks.length || !handlers.length) file.groups.push(group);
}

function countEntries(hooks: Node | undefined): number {
  const lists = hooks?.type === "array" ? [hooks] : keysOf(hooks).map(valueOfKey);
  return Math.max(
    lists.length,
    lists.flatMap(itemsOf).flatMap((group) => itemsOf(valueAt(group, "hooks") ?? group)).length,
  );
}

/** Reads a hook file and the scripts that it names. It never throws. */
export function readHookFile(
  target: Target,
  around: Surroundings,
  content: Content = target.content ?? readContent(target.file),
): HookFile {
  const text = around.edited?.get(target.file) ?? content.text;
  const whole = parseJson(text, Boolean(target.dialect.comments));
  const tooMany = countEntries(valueAt(whole.tree, "hooks")) > maxEntries;
  const parsed = tooMany
    ? { tree: undefined, unreadable: "It is over lint's limit of 2,000 events or handlers." }
    : whole;
  const hooks = valueAt(parsed.tree, "hooks");
  const file: HookFile = {
    ...target,
    ...content,
    ...parsed,
    text,
    events: keysOf(hooks),
    eventsServed: new Map(),
    ownEvents: new Set(),
    groups: [],
    hooks: [],
  };
  const misplaced = keysOf(parsed.tree).filter(({ value }) => target.dialect.events.has(value));
  for (const key of [...file.events, ...misplaced]) {
    const groups = itemsOf(valueOfKey(key)).filter(
      ({ type }) => type === "object" || (type === "string" && target.dialect.events.has(key.value)),
    );
    for (const node of groups) addGroup(file, key.value, node, around);
  }
  for (const node of hooks?.type === "array" ? itemsOf(hooks) : []) {
    if (node.type === "object") addGroup(file, stringAt(node, "event", "type")?.value ?? "", node, around);
  }
  return file;
}
