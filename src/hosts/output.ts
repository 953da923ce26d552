import { lstatSync, readFileSync, writeFileSync } from "node:fs";
import { attempt } from "../lib/errors.ts";
import { isRecord } from "../lib/text/text.ts";
import type { Output } from "../sdk/ended.ts";

type Change = Parameters<Output["edit"]>[0];

/** An output as its host's adapter sees it. */
export interface HostOutput extends Output {
  /** What the model gets in the place of the original, in the original's shape. Undefined if nothing changes. */
  readonly replacement: unknown;
  /** Starts again from another hook's replacement. */
  replace(content: unknown): void;
}

/** A larger file stays as it is. The model can reach it only through a call, whose output is edited in its turn. */
const maxFileBytes = 64 * 2 ** 20;

/** The bytes of a picture or a document, which an edit would only damage. */
const isMedia = (owner: Record<string, unknown>, key: string): boolean =>
  key === "base64" ||
  (key === "stdout" && owner.isImage === true) ||
  (["data", "blob"].includes(key) && ("mimeType" in owner || "media_type" in owner));

const isLines = (value: unknown[]): boolean =>
  value.length > 1 && value.every((item) => typeof item === "string" && !item.includes("\n"));

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return value ? [value] : [];
  if (Array.isArray(value)) return value.flatMap(stringsIn);
  return isRecord(value) ? Object.keys(value).flatMap((key) => (isMedia(value, key) ? [] : stringsIn(value[key]))) : [];
}

/** The value with its strings changed. It is the same object if none differs. */
async function edited(value: unknown, change: Change): Promise<unknown> {
  if (typeof value === "string") return value && change(value);
  if (Array.isArray(value) && isLines(value)) {
    // A patch comes line by line, and a private key spans lines.
    const text = value.join("\n");
    const changed = await change(text);
    return changed === text ? value : changed.split("\n");
  }
  if (!Array.isArray(value) && !isRecord(value)) return value;
  let differs = false;
  const entries: [string, unknown][] = [];
  for (const [key, item] of Object.entries(value)) {
    const changed = isRecord(value) && isMedia(value, key) ? item : await edited(item, change);
    differs ||= changed !== item;
    entries.push([key, changed]);
  }
  if (!differs) return value;
  return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}

/** A host ignores a replacement that is not in the tool's shape, so the fields that name a kind or a place stay. */
const structural = /^(type|status|mode|gitOperation)$|(Type|_type|Path|Id)$/;

/** The value with the reason in the place of its longest text, and with no other text. */
function emptied(value: unknown, reason: string): unknown {
  if (!isRecord(value) && !Array.isArray(value)) return reason;
  let longest: { owner: Record<string, unknown>; key: string; length: number } | undefined;
  const copy = JSON.parse(JSON.stringify(value), function (this: Record<string, unknown>, key, item: unknown) {
    if (typeof item !== "string" || structural.test(key) || isMedia(this, key)) return item;
    if (!longest || item.length > longest.length) longest = { owner: this, key, length: item.length };
    return "";
  });
  if (longest) longest.owner[longest.key] = reason;
  return copy;
}

async function editFile(file: string, change: Change): Promise<boolean> {
  // A link would lead the edit to a file of the person's.
  const stats = attempt(() => lstatSync(file));
  if (!stats?.isFile() || stats.size > maxFileBytes) return false;
  const text = readFileSync(file, "utf8");
  const changed = await change(text);
  // The host may have the file open, so it must stay the same file.
  if (changed !== text) writeFileSync(file, changed);
  return changed !== text;
}

/** `files` are the host's own copies of the output. They are rewritten, so never take their names on trust. */
export function outputOf(original: unknown, replaceable: boolean, files: readonly string[] = []): HostOutput {
  let content = original;
  let withheld: string | undefined;
  return {
    replaceable,
    get text() {
      return withheld ?? stringsIn(content).join("\n");
    },
    get replacement() {
      if (!replaceable) return undefined;
      return withheld === undefined ? (content === original ? undefined : content) : emptied(original, withheld);
    },
    async edit(change) {
      const before = content;
      content = await edited(before, change);
      let differs = content !== before;
      for (const file of files) differs = (await editFile(file, change)) || differs;
      return differs;
    },
    withhold(reason) {
      withheld = reason;
    },
    replace(given) {
      content = given;
    },
  };
}

/** The text of a result that a host gives as a string, or as a list of parts. */
export function resultText(result: unknown): string {
  if (typeof result === "string") return result;
  if (Array.isArray(result)) return result.map(resultText).filter(Boolean).join("\n");
  if (!isRecord(result)) return "";
  if (typeof result.text === "string") return result.text;
  return "content" in result ? resultText([result.content, result.structuredContent]) : stringsIn(result).join("\n");
}
