import { join, posix, relative, resolve, sep } from "node:path";
import { attempt } from "../../../lib/errors.ts";
import { shortHash } from "../../../lib/hash.ts";
import { isRecord } from "../../../lib/text/text.ts";
import { analyse, type SimpleCommand } from "../../../shell/analyse.ts";
import { type Actor, gatesOf } from "../gates.ts";

/** The files that each tool reads its settings from without being told to. */
const settingsOf: [program: RegExp, file: RegExp][] = [
  [/^vitest$/, /^(vitest\.(config|workspace|setup)|vite\.config)\.\w+$/],
  [/^(jest|react-scripts)$/, /^jest\.(config|setup)\.\w+$/],
  [/^(mocha|ava|playwright|cypress|c8|nyc)$/, /^(\.(mocha|c8|nyc)rc(\.\w+)?|(ava|playwright|cypress)\.config\.\w+)$/],
  [/^(vue-)?tsc$/, /^tsconfig(\..+)?\.json$/],
  [/^eslint$/, /^(eslint\.config\.\w+|\.eslintrc(\.\w+)?|\.eslintignore)$/],
  [/^(biome|prettier)$/, /^(biome\.jsonc?|\.prettierrc(\.\w+)?|\.prettierignore|prettier\.config\.\w+)$/],
  [/^(npm|pnpm|yarn|bun)$/, /^(\.npmrc|bunfig\.toml)$/],
  [/^(pytest|tox|nox)$/, /^(pytest\.ini|conftest\.py|tox\.ini|noxfile\.py|\.coveragerc|pyproject\.toml|setup\.cfg)$/],
  [
    /^(ruff|mypy|flake8|pylint|pyright)$/,
    /^(\.?ruff\.toml|\.?mypy\.ini|\.flake8|\.?pylintrc|pyrightconfig\.json|pyproject\.toml|setup\.cfg)$/,
  ],
  [/^cargo$/, /^(\.?clippy\.toml|nextest\.toml)$/],
  [/^golangci-lint$/, /^\.golangci\.\w+$/],
  [/^(rspec|rubocop|rake)$/, /^(\.rspec|spec_helper\.rb|\.rubocop\.yml|Rakefile)$/],
  [/^phpunit$/, /^phpunit\.xml(\.dist)?$/],
  [/^(make|just|task)$/, /^((GNU)?[mM]akefile|[jJ]ustfile|Taskfile\.ya?ml)$/],
];

const packageManager = /^(npm|pnpm|yarn|bun|npm-run-all|run-[sp]|turbo)$/;
const checkSection = /^\[(tool[.:])?(pytest|coverage|ruff|mypy|flake8|pylint|pyright)\b/;

/** What decides how the gates check: their scripts, their tools' settings, and the package scripts that they run. */
export interface CheckFiles {
  /** Whether a file that is new can matter, or only one that was there. */
  kindOf(path: string): "script" | "settings" | undefined;
  /** A hash of the part of the file that bears on the checks. Empty if none does. */
  digestOf(path: string, text: string): string;
}

const scriptsIn = (manifest: string): Record<string, unknown> => {
  const scripts: unknown = attempt(() => JSON.parse(manifest).scripts);
  return isRecord(scripts) ? scripts : {};
};

const namedSettings = ({ args, cwd }: SimpleCommand): string[] =>
  args.flatMap((arg, index) => {
    const named = /^--(config|project)$/.test(arg) ? args[index + 1] : arg.match(/^--(?:config|project)=(.+)/)?.[1];
    return named ? resolve(cwd, named) : [];
  });

export function checkFilesOf({ config, project: { root }, env }: Actor): CheckFiles {
  const analyses = gatesOf(config).map(({ run = "", dir = "" }) => analyse(run, { cwd: join(root, dir), env }));
  const commands = analyses.flatMap((analysis) => analysis.commands);
  const words = commands.flatMap(({ program, args }) => [program, ...args]);
  const ran = analyses.flatMap(({ effects }) =>
    effects.flatMap((effect) => (effect.kind === "run" ? effect.path : [])),
  );
  const files = new Set(
    [...ran, ...commands.flatMap(namedSettings)].map((path) => relative(root, path).split(sep).join("/")),
  );
  const scripts = new Set(
    commands
      .flatMap(({ program, args }) => (packageManager.test(program) ? args : []))
      .map((name) => (name === "t" ? "test" : name))
      .flatMap((name) => [`pre${name}`, name, `post${name}`]),
  );
  const settings = settingsOf.filter(([program]) => words.some((word) => program.test(word))).map(([, file]) => file);

  const bearing = (name: string, text: string): string => {
    if (name === "package.json") {
      const { jest, mocha, ava, eslintConfig } = attempt(() => JSON.parse(text)) ?? {};
      const used = Object.entries(scriptsIn(text)).filter(([script]) => scripts.has(script));
      return [...used.sort(), jest, mocha, ava, eslintConfig].map((part) => JSON.stringify(part)).join("");
    }
    if (name !== "pyproject.toml" && name !== "setup.cfg") return text || "empty";
    return text
      .split(/^(?=\[)/m)
      .filter((section) => checkSection.test(section))
      .join("");
  };
  return {
    kindOf(path) {
      const name = posix.basename(path);
      if (files.has(path) || /^\.tenterhook\/config/.test(path) || (name === "package.json" && scripts.size))
        return "script";
      return settings.some((file) => file.test(name)) ? "settings" : undefined;
    },
    digestOf(path, text) {
      const part = bearing(posix.basename(path), text).replace(/\s+/g, " ").trim();
      return part && shortHash(part);
    },
  };
}
