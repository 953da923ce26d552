import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { programPath } from "../../../lib/self.ts";
import { type Analysis, analyse, type SimpleCommand } from "../../../shell/analyse.ts";
import type { Gate } from "../config.ts";
import type { Site } from "../gates.ts";

/** Some of a check's tests: by file for JavaScript's runners, by name for Go, and by either for pytest. */
export interface Selection {
  files: string[];
  names: string[];
}

/** Carries the selected files to `select-tests.entry.ts`. */
const selectedFiles = "TENTERHOOK_TEST_FILES";

/** What a gate's command would run, through package scripts, shell scripts and makefiles. */
export const analysisOf = ({ project, env }: Site, { run = "", dir = "" }: Gate): Analysis =>
  analyse(run, { cwd: join(project.root, dir), env });

/** `other` stands for a runner whose report is read, but that cannot be told which tests to run. */
type Runner = "javascript" | "pytest" | "go" | "other";

function runnerIn({ program, args }: SimpleCommand): Runner | undefined {
  if (/^(vitest|jest)$/.test(program) || (/^(node|tsx)$/.test(program) && args.includes("--test"))) return "javascript";
  if ([program, ...args].some((word) => /^py\.?test(-3)?$/.test(word))) return "pytest";
  if (program === "go" && args[0] === "test") return "go";
  const isOther = [program, ...args].some((word) => /^(mocha|unittest|rspec)$/.test(word));
  return isOther || (program === "cargo" && args.includes("test")) ? "other" : undefined;
}

export const runnersOf = (site: Site, gate: Gate): Set<Runner> =>
  new Set(analysisOf(site, gate).commands.flatMap((command) => runnerIn(command) ?? []));

const linter =
  /^(ruff|black|flake8|pyflakes|pylint|isort|mypy|pyright|(es|ox|style)lint|biome|prettier|(vue-)?tsc|gofmt|golangci-lint|staticcheck|rubocop|shellcheck)$|^(python[\d.]* -m (ruff|black|flake8|pyflakes|pylint|mypy)|go vet|cargo (clippy|fmt|check))\b/;
const plumbing = /^(npm|npx|pnpm|yarn|make|uv|poetry|(ba)?sh|cd|set|echo|test|\[)$/;

/** Whether the commands only read the code, as linters, formatters and type checkers do. */
export function onlyLints(commands: SimpleCommand[]): boolean {
  const lints = ({ program, args }: SimpleCommand): boolean =>
    linter.test(program) || linter.test([program, ...args].join(" "));
  return commands.some(lints) && commands.every((command) => lints(command) || plumbing.test(command.program));
}

const unique = (words: (string | undefined)[]): string[] => [...new Set(words)].filter((word) => word !== undefined);

/** The variables that make each runner take only the selection. They reach it through any script that wraps it. */
export function selecting(site: Site, runners: Set<Runner>, { files, names }: Selection): Record<string, string> {
  const scripts = files.filter((file) => /\.[cm]?[jt]sx?$/.test(file));
  const pythonWords = names.length
    ? unique(names.map((name) => name.match(/\.py::(?:\w+::)*(\w+)/)?.[1]))
    : unique(files.map((file) => file.match(/\w+\.py$/)?.[0]));
  const goNames = unique(names.map((name) => name.match(/^(?:Test|Example|Fuzz)\w*/)?.[0]));
  const some = (runner: Runner, { length }: string[]): boolean => runners.has(runner) && length > 0 && length <= 200;
  return {
    ...(some("javascript", scripts) && {
      NODE_OPTIONS: `--import=${pathToFileURL(programPath("select-tests.cjs", site.dirs))}`,
      [selectedFiles]: JSON.stringify(scripts),
    }),
    ...(some("pytest", pythonWords) && { PYTEST_ADDOPTS: `-k "${pythonWords.join(" or ")}"` }),
    ...(some("go", goNames) && { GOFLAGS: `-run=^(${goNames.join("|")})$` }),
  };
}

/** The variables that make pytest and Go name the tests that pass. */
export const reporting = (runners: Set<Runner>): Record<string, string> => ({
  ...(runners.has("pytest") && { PYTEST_ADDOPTS: "-rpfE" }),
  ...(runners.has("go") && { GOFLAGS: "-v" }),
});
