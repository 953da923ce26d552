import { allFacts } from "../hosts/facts.ts";
import { argumentsOf, type Invocation } from "./code/facts.ts";
import { toolWords } from "./code/launch.ts";

// What lint knows of the programs that hooks run.

/** The command without its package runner or its folder. */
export const toolLine = (invocation: Invocation): string =>
  toolWords(invocation)
    .map(({ text }, index) => (index ? text : text.replace(/.*\/|@.*/g, "")))
    .join(" ");

const script = "((npm|pnpm|yarn|bun) )?(run )?(-s |--silent )?";
const checkers = new RegExp(
  String.raw`^(${script}(test|lint|type-?check|check|build)([:\s]|$)|(tsc|vue-tsc|eslint|jest|vitest|pytest|mypy|pyright|flake8|pylint|shellcheck|rubocop|rspec|phpstan|swiftlint|py_compile)( |$)|(ruff|biome) (check|lint)|cargo (test|check|clippy|build)|go (test|vet|build)|golangci-lint run|(dart|flutter) (analyze|test)|dotnet (build|test)|make (test|check|lint))`,
);

/** A linter that rewrites code, and not only its layout. */
export function fixesLint(invocation: Invocation): boolean {
  const line = toolLine(invocation);
  if (/--(unfixable|fix-type|ignore|select|extend-unfixable)\b/.test(line)) return false;
  return /^(ruff|eslint|oxlint|(npm |bun )?(run )?lint|golangci-lint|cargo clippy)\b.*(--fix\b|:fix\b)|^(autoflake|cargo fix)\b|^goimports .*-w|^biome (check|lint).*--(unsafe|apply-unsafe)/.test(
    line,
  );
}

/** A program that is run for its report. */
export const isChecker = (invocation: Invocation): boolean =>
  !/^(test|\[)$/.test(invocation.program) &&
  checkers.test(toolLine(invocation)) &&
  !/--(fix|write|apply|auto-?correct)|:fix| -[aA]\b/.test(toolLine(invocation));

export const installs = ({ program, words }: Invocation): boolean =>
  /^(npm|pnpm|yarn|bun|pip3?|bundle|poetry|composer)$/.test(program) && /^(install|i|ci)$/.test(words[1]?.text ?? "");

export const waitsOnNetwork = (invocation: Invocation): boolean =>
  /^(curl|wget|ssh|scp)$/.test(invocation.program) ||
  (invocation.program === "git" && /^(fetch|pull|push|clone)$/.test(argumentsOf(invocation)[0] ?? ""));

/** A headless run of a coding agent. */
export function startsAgent(invocation: Invocation): boolean {
  const args = argumentsOf(invocation);
  return allFacts.some(
    ({ headless: { program, flags = [], subcommand } }) =>
      invocation.program === program && (subcommand ? args[0] === subcommand : args.some((arg) => flags.includes(arg))),
  );
}

export const builtins =
  `. : [ alias bg break builtin caller cd command compgen continue declare disown echo eval exec exit export false fg
  getopts hash jobs kill let local mapfile popd printf pushd pwd read readarray readonly return set shift shopt source test time times
  trap true type typeset ulimit umask unalias unset wait`.split(/\s+/);

export const runsPackage = (invocation: Invocation): boolean =>
  /^(npx|uvx|bunx|pnpx|(pnpm|yarn) dlx|npm exec|pipx run) /.test(
    `${invocation.program} ${argumentsOf(invocation)[0]} `,
  );
