import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";

// npm run docs [-- --check]: each file of `docs/` beside this one default-exports the pages that it generates, by path.
const folder = new URL("docs/", import.meta.url);
for (const name of readdirSync(folder)) {
  const pages: Record<string, string> = await (await import(new URL(name, folder).href)).default();
  for (const [path, text] of Object.entries(pages)) {
    if (!process.argv.includes("--check")) writeFileSync(path, text);
    else if (!existsSync(path) || readFileSync(path, "utf8") !== text)
      throw new Error(`${path} is out of date. Run \`npm run docs\`.`);
  }
}
