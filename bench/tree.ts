import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** SCALE=0.1 makes every tree a tenth of its size. */
export const scaled = (count: number): number => Math.round(count * Number(process.env.SCALE ?? 1));

/** Twenty files to a folder, each with content of its own. */
export function fill(top: string, files: number): void {
  for (let index = 0; index < files; index++) {
    const folder = join(top, `p${Math.floor(index / 1000)}/m${Math.floor(index / 20)}`);
    if (index % 20 === 0) mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `f${index}.ts`), `export const value = ${index};\n`);
  }
}
