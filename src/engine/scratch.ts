import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Env } from "../lib/dirs.ts";

const maxContextLength = 10_000;
const previewLength = 2000;

export interface Scratch {
  /** Writes a file that lasts until `remove`, and returns its path. */
  save(content: string): string;
  /** Context over the host's cap becomes a preview and the path of the whole. */
  cap(text: string): string;
  remove(): void;
}

export function scratchFiles(env: Env): Scratch {
  let folder: string | undefined;
  let count = 0;
  const save = (content: string): string => {
    folder ??= mkdtempSync(join(env.TMPDIR || tmpdir(), "tenterhook-engine-"));
    const path = join(folder, `hook-${++count}.txt`);
    writeFileSync(path, content);
    return path;
  };
  return {
    save,
    cap(text) {
      if (text.length <= maxContextLength) return text;
      const start = text.slice(0, previewLength);
      const lineEnd = start.lastIndexOf("\n");
      const preview = lineEnd > previewLength / 2 ? start.slice(0, lineEnd) : start;
      const size = (text.length / 1024).toFixed(1);
      return `Output too large (${size}KB). Full output saved to: ${save(text)}\n\nPreview (first 2KB):\n${preview}`;
    },
    remove() {
      if (folder) rmSync(folder, { recursive: true, force: true });
      folder = undefined;
    },
  };
}
