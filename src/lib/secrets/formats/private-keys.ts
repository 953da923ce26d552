// Private keys in PEM form.

import type { Secret } from "../search.ts";
import { forEachMatch, shaped } from "./finding.ts";

const keyHeader = /-----BEGIN [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----/g;
const keyFooter = /-----END [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----/g;
const maxKeyLength = 16_000;
/** A line's base64 may follow a line number, a file's name, a diff's sign or a quote, and precede the end of a string. */
const keyLine = /(?<![A-Za-z\d+/])[A-Za-z\d+/]{2,}={0,2}(?=(?:\\+[rn])*["'`,; +\\]{0,6}$)/;

/** The base64 of the lines from one end of a private key on, for as long as they can be its lines. */
function keyLines(lines: { line: string; at: number }[], found: Secret[]): void {
  const body: Secret[] = [];
  let others = 0;
  for (const { line, at } of lines) {
    if (line.includes("-----")) break;
    const match = keyLine.exec(line);
    const length = match?.[0].length ?? 0;
    const isLast = body.length > 0 && length < 40;
    if (match && (length >= 20 || isLast) && !/(Proc-Type|DEK-Info|Version|Comment): /.test(line)) {
      body.push(shaped("private-key", at + match.index, length));
      if (isLast) break;
    } else if (body.length || ++others > 5) break;
  }
  if (body.some(({ start, end }) => end - start >= 20)) found.push(...body);
}

function linesBetween(text: string, start: number, end: number): { line: string; at: number }[] {
  const lines: { line: string; at: number }[] = [];
  // In an env file or in JSON, a key's line breaks are written `\n`, and `echo` without quotes makes them spaces.
  const pieces = /(?:(?!\\+[rn]|(?<=[A-Za-z\d+/=]{20}) |-----(?:END|BEGIN) )[^\r\n])+|-----(?:END|BEGIN) /g;
  for (const { 0: line, index } of text.slice(start, end).matchAll(pieces))
    if (!/^[rn\\]$/.test(line)) {
      const escaped = text[start + index - 1] === "\\" ? 1 : 0;
      lines.push({ line: line.slice(escaped), at: start + index + escaped });
    }
  return lines;
}

/** Only the lines' base64 is found, so that line numbers, quotes and indentation stay. A cut may have taken either end. */
export function privateKeys(text: string, found: Secret[]): void {
  if (!text.includes("PRIVATE KEY")) return;
  let header = -1;
  forEachMatch(text, keyHeader, ({ 0: { length }, index }) => {
    if (header < 0) header = index;
    const start = index + length;
    const next = text.indexOf("-----", start);
    keyLines(linesBetween(text, start, Math.min(start + maxKeyLength, next < 0 ? text.length : next)), found);
  });
  keyFooter.lastIndex = 0;
  const footer = keyFooter.exec(text)?.index;
  if (footer === undefined || (header >= 0 && header < footer)) return;
  const before = linesBetween(text, Math.max(0, footer - maxKeyLength), footer).filter(({ line }) =>
    keyLine.test(line),
  );
  const first = before.findLastIndex(({ line }, at) => at < before.length - 2 && !/[A-Za-z\d+/]{40}/.test(line));
  keyLines(before.slice(first + 1), found);
}
