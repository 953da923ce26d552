// jiti bench/mask-score.ts FOLDER...: counts the lines that masking would change in projects that hold no real secret.
// Each file is read as a session in its folder would read it. With SHOW=1 every such line is printed.

import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative, resolve } from "node:path";
import { finderFor } from "../src/features/secrets/finder.ts";
import { positionAt } from "../src/lib/text/text.ts";
import { openWorkspace } from "../src/runtime/workspace.ts";

const home = mkdtempSync(join(tmpdir(), "mask-score-"));
const total = { lines: 0, masked: 0 };

const filesIn = (folder: string): string[] =>
  readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return /^(\.git|node_modules)$/.test(entry.name) ? [] : filesIn(path);
    return entry.isFile() ? path : [];
  });

for (const folder of process.argv.slice(2).map((given) => resolve(given))) {
  const workspace = await openWorkspace(folder, { HOME: home, PATH: process.env.PATH });
  let [lines, masked] = [0, 0];
  for (const file of filesIn(folder)) {
    const text = readFileSync(file, "utf8");
    if (text.includes("\0")) continue;
    const find = await finderFor(workspace, { kind: "read", tool: "Read", input: {}, paths: [file] });
    const all = text.split("\n");
    const hit = new Map((await find(text)).map(({ start, name }) => [positionAt(text, start).line, name]));
    lines += all.length;
    masked += hit.size;
    for (const [line, name] of process.env.SHOW ? hit : [])
      console.log(`  ${relative(folder, file)}:${line} [${name}] ${all[line - 1]?.trim().slice(0, 140)}`);
  }
  console.log(`${folder}: ${masked} of ${lines} lines`);
  total.lines += lines;
  total.masked += masked;
}
console.log(`${total.masked} of ${total.lines} lines: ${((total.masked / total.lines) * 1e5).toFixed(2)} in 100,000`);
rmSync(home, { recursive: true });
