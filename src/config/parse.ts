import { type Document, isMap, isNode, isScalar, isSeq } from "yaml";
import type { z } from "zod";
import { messageOf } from "../lib/errors.ts";
import { didYouMean } from "../lib/text/suggest.ts";
import { positionAt } from "../lib/text/text.ts";
import { jsonSchemaOf, schemaOf } from "./schema.ts";
import type { Section } from "./section.ts";
import type { ConfigProblem, Parsed, Scope } from "./types.ts";
import { readYaml, type YamlError } from "./yaml.ts";

type JsonSchema = z.core.JSONSchema.JSONSchema;
type Issue = z.core.$ZodIssue;
type Path = readonly PropertyKey[];

const isJsonSchema = (value: unknown): value is JsonSchema => typeof value === "object" && value !== null;
const branches = (shape: JsonSchema): JsonSchema[] => [
  shape,
  ...[...(shape.anyOf ?? []), ...(shape.oneOf ?? [])].flatMap(branches),
];
const keysOf = (shapes: JsonSchema[]): string[] => shapes.flatMap((shape) => Object.keys(shape.properties ?? {}));

function childSchemas(shapes: JsonSchema[], key: PropertyKey): JsonSchema[] {
  const child = (shape: JsonSchema): unknown =>
    typeof key === "number" ? shape.items : (shape.properties?.[String(key)] ?? shape.additionalProperties);
  return shapes.map(child).filter(isJsonSchema).flatMap(branches);
}

function spelledAs(word: string, known: unknown[]): string {
  const fold = (text: string): string => text.toLowerCase().replace(/[-_]/g, "");
  if (known.includes(word)) return word;
  return known.find((name): name is string => typeof name === "string" && fold(name) === fold(word)) ?? word;
}

const switches = new Map([
  ...["true", "yes", "on"].map((word) => [word, true] as const),
  ...["false", "no", "off"].map((word) => [word, false] as const),
]);

/** Gives keys and fixed words the schema's spelling, and drops keys that were left without a value. */
function normalise(node: unknown, shapes: JsonSchema[]): void {
  if (isSeq(node)) {
    for (const item of node.items) normalise(item, childSchemas(shapes, 0));
  } else if (isMap(node)) {
    const known = keysOf(shapes);
    for (const { key, value } of node.items) {
      if (!isScalar(key)) continue;
      const name = spelledAs(String(key.value), known);
      if (!node.has(name)) key.value = name;
      normalise(value, childSchemas(shapes, name));
    }
    node.items = node.items.filter(
      ({ key, value }) => !(isScalar(value) && value.value === null && known.includes(String(key))),
    );
  } else if (isScalar(node) && node.value !== null) {
    const takes = (type: string): boolean =>
      shapes.some((shape) => String(shape.type).replace("integer", "number").includes(type));
    const words = shapes.flatMap((shape) => shape.enum ?? [shape.const]);
    const takesAnyText = shapes.some((shape) => shape.type === "string" && !shape.enum && shape.const === undefined);
    // `run: true` and `noPush: [2024]` mean text.
    if (takesAnyText && !takes(typeof node.value)) node.value = node.source ?? node.value;
    else if (typeof node.value === "string" && !takesAnyText) {
      const word = spelledAs(node.value, words);
      if (takes("number") && /^\d+$/.test(word)) node.value = Number(word);
      else if (takes("boolean") && !words.includes(word)) node.value = switches.get(word.toLowerCase()) ?? word;
      else node.value = word;
    }
  }
}

/** A union reports every branch. The branch that the author meant is the one of the right type with the fewest faults. */
function mostSpecific(issue: Issue, base: Path = []): Issue[] {
  const path = [...base, ...issue.path];
  if (issue.code !== "invalid_union") return [{ ...issue, path }];
  const weights: Record<string, number> = { invalid_type: 2, invalid_value: 1 };
  const misfit = (faults: Issue[]): number =>
    Math.max(0, ...faults.filter((fault) => fault.path.length === path.length).map(({ code }) => weights[code] ?? 0));
  const candidates = issue.errors.map((faults) => faults.flatMap((fault) => mostSpecific(fault, path)));
  const [meant] = candidates.sort((a, b) => misfit(a) - misfit(b) || a.length - b.length);
  return meant ?? [{ ...issue, path }];
}

function offsetOf(document: Document, path: Path, key?: string): number {
  const node = document.getIn(path, true);
  const target = key !== undefined && isMap(node) ? node.items.find((pair) => String(pair.key) === key)?.key : node;
  if (isNode(target) && target.range) return target.range[0];
  return path.length ? offsetOf(document, path.slice(0, -1)) : 0;
}

const typeNames: Record<string, string> = {
  array: "a list",
  object: "keys and values",
  record: "keys and values",
  string: "text",
  boolean: "true or false",
};

/** In `{ reason: Use pnpm, not npm }` the comma starts another key. */
const cutAtComma = (node: unknown, key: string): boolean =>
  isMap(node) && Boolean(node.flow) && node.items.some((pair) => String(pair.key) === key && pair.value === null);

function explain(issue: Issue, document: Document, root: JsonSchema): YamlError[] {
  const { path } = issue;
  if (issue.code === "unrecognized_keys") {
    const known = keysOf(path.reduce(childSchemas, [root]));
    const hint = (key: string): string =>
      didYouMean(key, known) ||
      (cutAtComma(document.getIn(path), key) && " Put text that holds a comma in quotes.") ||
      ` The keys here are ${[...new Set(known)].join(", ")}.`;
    return issue.keys.map((key) => ({
      offset: offsetOf(document, path, key),
      message: `unknown key "${key}".${hint(key)}`,
    }));
  }
  const name = path.map(String).join(".") || "the config";
  const value = path.length ? document.getIn(path) : document.contents;
  let message = `${name}: ${issue.message.replace(/\.?$/, ".")}`;
  if (value === undefined && issue.code !== "custom") message = `${name} is missing.`;
  else if (issue.code === "invalid_type") message = `${name} must be ${typeNames[issue.expected] ?? "a number"}.`;
  else if (issue.code === "invalid_value") {
    const number = path.reduce(childSchemas, [root]).some(({ type }) => type === "number" || type === "integer");
    message = `${name} must be ${number ? "a number or" : "one of"} ${issue.values.join(", ")}.${didYouMean(String(value), issue.values.map(String))}`;
  }
  return [{ offset: offsetOf(document, path), message }];
}

/** Checks one config file against the sections. Every problem has a place, and a suggestion where there is one. */
export function parseConfig(source: string, file: string, scope: Scope, sections: readonly Section[]): Parsed {
  const { text, document, faults: syntax } = readYaml(source);
  const failed = (faults: YamlError[]): Parsed => ({
    problems: faults.map(({ offset, message }): ConfigProblem => ({ file, ...positionAt(text, offset), message })),
  });
  if (syntax.length) return failed(syntax);

  const root = jsonSchemaOf(sections);
  normalise(document.contents, [root]);
  let data: unknown;
  try {
    data = document.toJS() ?? {};
  } catch (error) {
    return failed([{ offset: 0, message: `${messageOf(error)}.` }]);
  }
  const result = schemaOf(sections).safeParse(data);
  if (!result.success) {
    const issues = result.error.issues.flatMap((issue) => mostSpecific(issue));
    // A misspelt key explains the missing one beside it.
    issues.sort((a, b) => Number(b.code === "unrecognized_keys") - Number(a.code === "unrecognized_keys"));
    return failed(issues.flatMap((issue) => explain(issue, document, root)));
  }

  const all = result.data;
  const present = sections.filter(({ key }) => all[key] !== undefined);
  const misplaced = present.filter(({ userOnly }) => userOnly && scope !== "user");
  if (misplaced.length) {
    return failed(
      misplaced.map(({ key }) => ({
        offset: offsetOf(document, [], key),
        message: `"${key}" belongs in your user config, not in a project's.`,
      })),
    );
  }
  const tightening = Object.fromEntries(present.map(({ key, tightening }) => [key, tightening?.(all[key])]));
  const safeguards = Object.fromEntries(
    present.flatMap(({ key, safeguard, heldBy = [key] }) =>
      safeguard ? [[key, { strict: safeguard(all[key]), heldBy }]] : [],
    ),
  );
  return { layer: JSON.parse(JSON.stringify({ all, tightening, safeguards })) };
}
