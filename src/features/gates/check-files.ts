import { join, posix, relative, resolve, sep } from "node:path";
import { analyse } from "../../shell/analyse.ts";
import { attempt } from "../../system/errors.ts";
import { readText, statOf } from "../../system/files.ts";
import { shortHash } from "../../system/hash.ts";
import { isRecord } from "../../text/text.ts";
import { type Actor, gatesOf } from "./gates.ts";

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

const interpreter = /^(sh|bash|dash|zsh|node|tsx|ts-node|deno|bun|python[\d.]*|ruby|perl|php|pwsh|source|\.)$/;
const packageManager = /^(npm|pnpm|yarn|bun|npm-run-all|run-[sp]|turbo)$/;
const checkSection = /^\[(tool[.:])?(pytest|coverage|ruff|mypy|flake8|pylint|pyright)\b/;

/** What decides how the gates check: their scripts, their tools' settings, and the package scripts that they run. */
export interface CheckFiles {
  /** Whether a file that is new can matter, or only one that was there. */
  kindOf(path: string): "script" | "settings" | undefined;
  /** A hash of the part of the file that bears on the checks. Empty if none does. */
  digestOf(path: string, text: string): string;
}

const scriptsIn = (manifest: string | undefined): Record<string, unknown> => {
  const scripts: unknown = attempt(() => JSON.parse(manifest ?? "").scripts);
  return isRecord(scripts) ? scripts : {};
};

export function checkFilesOf({ config, project: { root }, env }: Actor): CheckFiles {
  const words = new Set<string>();
  const files = new Set<string>();
  const scripts = new Set<string>();
  const followed = new Set<string>();

  const follow = (line: string, folder: string): void => {
    if (followed.has(`${folder}\0${line}`)) return;
    followed.add(`${folder}\0${line}`);
    const addFile = (cwd: string, path: string): void => {
      const file = resolve(cwd, path);
      const inProject = relative(root, file).split(sep).join("/");
      if (inProject.startsWith("../")) return;
      files.add(inProject);
      const stats = statOf(file);
      const text = stats?.isFile() && stats.size < 2 ** 16 ? attempt(() => readText(file)) : undefined;
      if (text && (file.endsWith(".sh") || /^#!.*\b(ba|da|z)?sh\b/.test(text))) follow(text, cwd);
    };
    for (const [, path = ""] of line.matchAll(/(?:^|[;&|(\n]|\w=\S*\s)\s*["']?([\w.-]+\/[\w./-]+)(?=["'\s;&|)]|$)/g))
      addFile(folder, path);
    const { commands, effects } = analyse(line, { cwd: folder, env });
    for (const effect of effects) if (effect.kind === "run") addFile(folder, effect.path);
    for (const { program, args, cwd } of commands) {
      for (const word of [program, ...args]) words.add(word);
      const [operand] = args.filter((arg) => !arg.startsWith("-") && arg !== "run");
      if (interpreter.test(program) && operand) addFile(cwd, operand);
      args.forEach((arg, index) => {
        const named =
          arg.match(/^--(?:config|project)=(.+)/)?.[1] ?? (/^--(config|project)$/.test(arg) && args[index + 1]);
        if (named) addFile(cwd, named);
      });
      if (!packageManager.test(program)) continue;
      const known = scriptsIn(attempt(() => readText(join(cwd, "package.json"))));
      for (const name of args
        .flatMap((arg) => (arg === "t" ? "test" : arg))
        .flatMap((arg) => [`pre${arg}`, arg, `post${arg}`])) {
        scripts.add(name);
        if (typeof known[name] === "string") follow(known[name], cwd);
      }
    }
  };
  for (const { run, dir = "" } of gatesOf(config)) if (run) follow(run, join(root, dir));
  const settings = settingsOf
    .filter(([program]) => [...words].some((word) => program.test(word)))
    .map(([, file]) => file);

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
