import { join, posix, resolve } from "node:path";
import { attempt } from "../../../lib/errors.ts";
import { listFolder, readText } from "../../../lib/fs/files.ts";
import { pathWithin } from "../../../lib/paths.ts";
import type { Analysis, SimpleCommand } from "../../../shell/analyse.ts";
import { analysisOf, onlyLints } from "../checks/runners.ts";
import type { Gate } from "../config.ts";
import type { Site } from "../gates.ts";
import { anyOf } from "../output/patterns.ts";

/** What a file is to a check. All but `source` belong to the check, and not to what it checks. */
export type Role = "test" | "data" | "settings" | "source";

const code = /\.([cm]?[jt]sx?|vue|svelte|py|go|rs|rb|java|kt|scala|cs|php|swift|exs?|c|cc|cpp|h|dart|lua|sh|bats)$/;

const testPath = anyOf(
  /(^|\/)(tests?|specs?|__tests?__|e2e|(integration|unit|runtime)[-_]tests?|test[-_]?(utils?|helpers?|support))\//,
  /(^|[/._-])(tests?|specs?|cy)([._-][^/]*)?\.\w+$|(^|\/)test(utils?|helpers?)\.\w+$/,
  /[a-z\d](Tests?|Spec|IT)\.\w+$|\.bats$/,
);

const dataPath = anyOf(
  /(^|\/)(_{0,2}(fixtures?|snapshots|mocks)_{0,2}|test[-_]?(data|cases|vectors)|goldens?|expected|baselines?|cassettes)\//,
  /\.(snap|ambr|golden|expected|feature)$|(^|[/._-])(fixtures?|golden|approved)([._-][^/]*)?\.\w+$/,
);

const dataName =
  /(^|[/._-])(expected|expectations|snapshots?|baselines?|cases|vectors|suppressions)([._-][^/]*)?\.\w+$/;

/** The files that test runners, linters and type checkers read without being told to. */
const settingsName = anyOf(
  /^(vitest|vite|jest|ava|playwright|cypress|karma|eslint|prettier|stylelint)\.([\w-]+\.)?(config|conf|workspace|setup)\.\w+$/,
  /^\.(mocha|c8|nyc|tap|eslint|prettier|stylelint|oxlint|shellcheck|npm|coverage|pylint)rc(\.\w+)?$|^\.\w+(lint|prettier)ignore$/,
  /^([jt]sconfig(\..+)?\.json|biome\.jsonc?|bunfig\.toml|turbo\.json|nx\.json|\.(eslint|prettier)ignore|setupTests\.\w+)$/,
  /^(\.?pytest\.(ini|toml)|conftest\.py|(site|user)customize\.py|tox\.ini|noxfile\.py|\.?ruff\.toml|\.?mypy\.ini|\.flake8|pylintrc|pyrightconfig\.json)$/,
  /^(\.?clippy\.toml|nextest\.toml|\.golangci\.\w+|staticcheck\.conf|\.rspec|\.rubocop(_todo)?\.yml|phpunit\.xml(\.dist)?|phpstan.*\.neon)$/,
  /^((GNU)?[mM]akefile|[jJ]ustfile|Rakefile|Taskfile\.ya?ml|\.pre-commit-config\.yaml|\.env\.test(\.local)?)$/,
);

/** Any other hidden file is taken for some tool's settings, less those that are known to bear on no check. */
const someToolsSettings =
  /^\.(?!env|git|docker|DS_Store|nvmrc|npmignore|mailmap|keep|coverage$|eslintcache|dev\.vars|.*\.sw.$)/;

export const importsRunner =
  /^\s*(?:import|from) _?pytest\b|(?:from |require\(|import\(?) ?["'](?:vitest|node:test|chai|@jest\/globals)["']|^(?:import )?\s*"testing"$/m;

export const isCode = (path: string): boolean => code.test(path);

export const isTest = (path: string): boolean => isCode(path) && testPath.test(path) && !dataPath.test(path);

export const isTestData = (path: string): boolean =>
  dataPath.test(path) ||
  (!isCode(path) && (testPath.test(path) || dataName.test(path)) && !path.startsWith(".github/"));

/** The role that a file has by its path alone. */
export function roleByPath(path: string): Role {
  const name = posix.basename(path);
  if (settingsName.test(name)) return "settings";
  return isTest(path) ? "test" : isTestData(path) ? "data" : someToolsSettings.test(name) ? "settings" : "source";
}

const naming = /^(?:-c|-r|--(?:config(?:-file)?|project|rcfile|import|require|loader|ignore-path))(?:=(.+))?$/;

const namedSettings = ({ args, cwd }: SimpleCommand): string[] =>
  args.flatMap((arg, index) => {
    const match = arg.match(naming);
    return match ? resolve(cwd, match[1] ?? args[index + 1] ?? "") : [];
  });

/** The files that a runner's settings load before every test. */
function setupFiles(folder: string): string[] {
  const configs = listFolder(folder).filter((name) => /^(vite(st)?|jest)\.config\./.test(name));
  return configs.flatMap((name) => {
    const text = attempt(() => readText(join(folder, name))) ?? "";
    const lists = text.match(/(?:setupFiles\w*|globalSetup)["']?:\s*(?:\[[^\]]{0,2000}|.*)/g) ?? [];
    return [...lists.join().matchAll(/["'](?:<rootDir>\/)?([\w./-]+\.\w+)["']/g)].map(([, path = ""]) =>
      join(folder, path),
    );
  });
}

const checkScript =
  /(^|\/)(scripts?|tools|hack|\.?ci)\/|(^|[/._-])(test|check|lint|verify|validate|smoke|setup|ci\b|run\b)[^/]*$/i;

/** The files that a gate runs, less the program itself, which a check may well run to look at its output. */
function scriptsOf(root: string, { commands, effects }: Analysis): string[] {
  const compares = commands.some(({ program }) => /^(diff|cmp|grep|test|\[\[?)$/.test(program));
  const isProgram = (path: string): boolean =>
    /(^|\/)(src|lib|bin|cmd|app|dist)\//.test(path)
      ? !/setup|check|(^|\/)(tests?|ci|lint)$/i.test(path)
      : compares &&
        !checkScript.test(path) &&
        !commands.some(({ script }) => script && pathWithin(root, script) === path);
  return effects
    .flatMap((effect) => (effect.kind === "run" && pathWithin(root, effect.path)) || [])
    .filter((path) => !isProgram(path));
}

/** What a gate compares an output with. */
const comparedFiles = ({ program, args, cwd }: SimpleCommand): string[] =>
  /^(diff|cmp)$/.test(program) ? args.filter((arg) => !isCode(arg)).map((arg) => resolve(cwd, arg)) : [];

/**
 * Each file's role in one gate: what the gate's command runs or names counts among its settings. `known` has the roles
 * that were found from the files' content.
 */
export function rolesIn(site: Site, gate: Gate, known: ReadonlyMap<string, Role>): (path: string) => Role {
  const { root } = site.project;
  const analysis = analysisOf(site, gate);
  const { commands } = analysis;
  const named = [
    ...commands.flatMap(namedSettings),
    ...commands.flatMap(comparedFiles),
    ...setupFiles(join(root, gate.dir ?? "")),
  ];
  const own = new Set([...scriptsOf(root, analysis), ...named.map((file) => pathWithin(root, file))]);
  const skipsIgnored = commands.some(({ program }) => /^(ruff|black|biome|prettier|oxlint)$/.test(program));
  const lints = onlyLints(commands);
  return (path) => {
    const role = known.get(path) ?? roleByPath(path);
    // To a linter, a test is code like any other.
    if (lints && role === "test" && !path.includes("test-d")) return "source";
    return role === "source" && (own.has(path) || (skipsIgnored && path.endsWith(".gitignore"))) ? "settings" : role;
  };
}
