// Frameworks' command lines that run code of the project: a one-liner, a console's input, or the seeds.

import { attempt } from "../../lib/errors.ts";
import type { Language } from "../code-strings.ts";
import { entriesOf } from "../glob.ts";
import type { Invocation, Programs } from "../invocation.ts";
import { lastValue, parseOptions } from "../options.ts";
import { contentOf } from "../scope.ts";
import { runCode } from "./interpreters.ts";
import { entering } from "./shells.ts";

/** Code that is given in the line, or else on the input. */
const runConsole = (it: Invocation, language: Language, code: string | undefined): string | undefined =>
  runCode(it, language, code === undefined ? {} : { code });

function runSeeds(it: Invocation, language: Language, files: readonly string[]): undefined {
  for (const file of files) if (contentOf(it.scope, it.path(file))) runCode(it, language, { file });
}

function prismaSeed(it: Invocation): string | undefined {
  const read = (name: string): string => contentOf(it.scope, it.path(name)) ?? "";
  const line: unknown =
    read("prisma.config.ts").match(/\bseed:\s*["'`](.+?)["'`]/)?.[1] ??
    attempt(() => JSON.parse(read("package.json")).prisma.seed);
  const changes = entering(it.scope, `${it.scope.cwd}/prisma#seed`, "Prisma's seed");
  return typeof line === "string" && changes ? it.shell(line, changes) : undefined;
}

export const frameworks: Programs = {
  "manage.py django-admin django flask"(it) {
    const options = parseOptions(it.args, "-c --command --settings --app -i");
    const isShell = /^shell(_plus)?$/.test(options.operands[0] ?? "");
    return isShell ? runConsole(it, "python", lastValue(options, "-c --command")) : undefined;
  },
  "rails rake"(it) {
    const [action = "", code] = parseOptions(it.args, "-e --environment").operands;
    if (it.args.includes("db:seed")) return runSeeds(it, "ruby", ["db/seeds.rb"]);
    if (/^(console|c)$/.test(action) && !it.args.some((arg) => /^(-s|--sandbox)$/.test(arg)))
      return runConsole(it, "ruby", undefined);
    if (!/^(runner|r)$/.test(action) || code === undefined) return undefined;
    return runCode(it, "ruby", /^(-|\S+\.rb)$/.test(code) ? { file: code } : { code });
  },
  artisan(it) {
    const options = parseOptions(it.args, "--execute --class --env --database");
    if (options.operands[0] === "tinker") return runConsole(it, "php", lastValue(options, "--execute"));
    const seeder = options.operands[1] ?? lastValue(options, "--class") ?? "DatabaseSeeder";
    return options.operands[0] === "db:seed" ? runSeeds(it, "php", [`database/seeders/${seeder}.php`]) : undefined;
  },
  "gitlab-rails": (it) => it.run(["rails", ...it.args]),
  sail: (it) => (/^(artisan|php|composer|npm|npx|mysql|psql)$/.test(it.args[0] ?? "") ? it.run(it.args) : undefined),
  "mix iex"(it) {
    const options = parseOptions(it.args, "-e --eval");
    const [action, file] = options.operands;
    const code = lastValue(options, "-e --eval");
    if (code !== undefined) return runCode(it, "other", { code });
    return action === "run" && file ? runCode(it, "other", { file }) : undefined;
  },
  prisma: (it) => (it.args.slice(0, 2).join() === "db,seed" ? prismaSeed(it) : undefined),
  knex(it) {
    const seeds = it.args.includes("seed:run") && !it.scope.elsewhere ? ["seeds", "db/seeds"] : [];
    const files = seeds.flatMap((folder) => entriesOf(it.path(folder)).map(({ name }) => `${folder}/${name}`));
    return runSeeds(it, "js", files.slice(0, 50));
  },
};
