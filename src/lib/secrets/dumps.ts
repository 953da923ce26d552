// A dump by xxd, hexdump, od or openssl cuts a value into rows, with offsets and a second column between the pieces.

import { tableOf } from "./bytes.ts";
import { matchAt } from "./formats/finding.ts";
import type { Search, Secret } from "./search.ts";

const row = /([\da-f]{6,8}:? +|[\da-f]{4} - )([^\r\n]+)/y;
const isHexDigit = tableOf(/[\da-f]/);

/** The bytes that a row shows, one character each. */
function bytesIn(offset: string, data: string): string {
  const hex = data.match(/^(?:[\da-f]{2}(?: {1,2}|$)){1,32}(?=$| *\|)|^(?:(?:[\da-f]{2}){1,4}(?: |$))+(?= |$)/)?.[0];
  if (!hex)
    return data
      .replace(/\\[a-z0]|\b([0-3][0-7]{2})\b/g, (_, octal) => String.fromCharCode(octal ? Number(`0o${octal}`) : 10))
      .replaceAll(" ", "");
  const bytes = Buffer.from(hex.replaceAll(" ", ""), "hex");
  // Only xxd, which ends an offset with a colon, writes a group of two bytes in their order.
  const isSwapped = !offset.includes(":") && /^\w{4}\b/.test(hex) && bytes.length % 2 === 0;
  return (isSwapped ? bytes.swap16() : bytes).toString("latin1");
}

/** Each row of a dump that holds a part of a secret. */
export function secretsInDumps(text: string, search: Search): Secret[] {
  const rows: { start: number; end: number; from: number; to: number }[] = [];
  let bytes = "";
  for (let at = 0; at < text.length; at = text.indexOf("\n", at) + 1 || text.length) {
    const match = isHexDigit[text.charCodeAt(at) & 255] && matchAt(text, row, at);
    if (!match) continue;
    const [, offset = "", data = ""] = match;
    const [start, from] = [at + offset.length, bytes.length];
    // OpenSSL has a dash in the middle of a row.
    bytes += bytesIn(offset, offset.includes("-") ? data.replace("-", " ") : data);
    rows.push({ start, end: start + data.length, from, to: bytes.length });
  }
  const found: Secret[] = [];
  let first = 0;
  for (const secret of bytes ? search(bytes).sort((a, b) => a.start - b.start) : []) {
    while ((rows[first]?.to ?? Number.POSITIVE_INFINITY) <= secret.start) first++;
    for (let at = first, next = rows[at]; next && next.from < secret.end; next = rows[++at])
      found.push({ ...secret, start: next.start, end: next.end });
  }
  return found;
}
