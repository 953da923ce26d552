import { join } from "node:path";
import type { Command } from "commander";
import { findProject } from "../../config/project.ts";
import { dirsOf } from "../../lib/dirs.ts";
import { Failure } from "../../lib/errors.ts";
import { statOf } from "../../lib/fs/files.ts";
import { readUserFile, writeUserFile } from "../../lib/fs/user-file.ts";
import { currentLink, packageDir } from "../../lib/self.ts";
import { describe, yesOption } from "../command.ts";
import { printDiff } from "../diff.ts";
import { confirm, print } from "../output.ts";

function tsconfigFor(types: string, hasNodeTypes: boolean): string {
  const compilerOptions = {
    strict: true,
    noEmit: true,
    target: "es2022",
    module: "preserve",
    moduleResolution: "bundler",
    allowImportingTsExtensions: true,
    skipLibCheck: true,
    types: hasNodeTypes ? ["node"] : [],
    paths: { tenterhook: [join(types, "index.d.ts")], "tenterhook/testing": [join(types, "testing.d.ts")] },
  };
  return `${JSON.stringify({ compilerOptions, include: ["hooks"] }, null, 2)}\n`;
}

async function writeTypes({ user, yes }: { user?: boolean; yes?: boolean }): Promise<void> {
  const dirs = dirsOf(process.env);
  const { root } = findProject(process.cwd());
  // The installed runtime outlives upgrades and `npx` caches.
  const types = [currentLink(dirs), packageDir].map((base) => join(base, "dist/types")).find((path) => statOf(path));
  if (!types) throw new Failure("This build has no type declarations. `npm run build` makes them.");
  const file = join(user ? dirs.config : join(root, ".tenterhook"), "tsconfig.json");
  const before = readUserFile(file);
  const after = tsconfigFor(types, !user && statOf(join(root, "node_modules/@types/node")) !== undefined);
  if (before !== undefined && before !== after) {
    printDiff(file, before, after);
    if (!(await confirm("Replace the file?", yes))) throw new Failure("Nothing was changed.");
  }
  writeUserFile(file, before, after);
  print(`${file} gives editors the types of "tenterhook". It holds a path on this machine, so keep it out of git.`);
}

export default (command: Command): Command =>
  describe(
    command,
    "Anyone's hooks",
    "Write a tsconfig.json so that editors can check your hooks with no install",
    "tenterhook types",
  )
    .option("--user", "for your own hooks, not this project's")
    .option(...yesOption)
    .action(writeTypes);
