import { readdirSync } from "node:fs";
import { cpus } from "node:os";

// npm run bench [-- name ...]: each `<name>.bench.ts` beside this file default-exports its measurement.
const all = readdirSync(new URL(".", import.meta.url)).flatMap((file) => file.match(/^(.+)\.bench\.ts$/)?.[1] ?? []);
const chosen = process.argv.length > 2 ? process.argv.slice(2) : all;
const unknown = chosen.find((name) => !all.includes(name));
if (unknown) throw new Error(`There is no benchmark "${unknown}". There are: ${all.join(", ")}.`);

console.log(`${cpus().length} x ${cpus()[0]?.model}, ${process.platform}, Node ${process.version}`);
for (const name of chosen) {
  console.log(`\n${name}`);
  await (await import(`./${name}.bench.ts`)).default();
}
