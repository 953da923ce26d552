import { join } from "node:path";
import { stringify } from "yaml";
import { attempt } from "../system/errors.ts";
import { readText, statOf } from "../system/files.ts";

const lockfiles = {
  "pnpm-lock.yaml": "pnpm",
  "yarn.lock": "yarn",
  "bun.lock": "bun",
  "bun.lockb": "bun",
  "package-lock.json": "npm",
};

/** The command that runs this project's tests, going by its files. */
export function detectTestCommand(root: string): string | undefined {
  const has = (name: string): boolean => statOf(join(root, name)) !== undefined;
  const text = (name: string): string => attempt(() => readText(join(root, name))) ?? "";

  const manifest = attempt(() => JSON.parse(text("package.json")));
  const script: unknown = manifest?.scripts?.test;
  if (typeof script === "string" && !script.includes("no test specified")) {
    const declared = String(manifest.packageManager).match(/^(npm|pnpm|yarn|bun)@/)?.[1];
    const manager = declared ?? Object.entries(lockfiles).find(([name]) => has(name))?.[1] ?? "npm";
    // `bun test` is Bun's own runner, not the package's script.
    return manager === "bun" ? "bun run test" : `${manager} test`;
  }
  if (has("Cargo.toml")) return "cargo test";
  if (has("go.mod")) return "go test ./...";
  const mentionsPytest = ["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"].some(
    (name) => text(name).includes("pytest"),
  );
  const hasPythonTests = ["pyproject.toml", "setup.py"].some(has) && ["tests", "test"].some(has);
  if (mentionsPytest || hasPythonTests || ["pytest.ini", "conftest.py", "tests/conftest.py"].some(has)) {
    const runner = has("uv.lock")
      ? "uv run "
      : has("poetry.lock")
        ? "poetry run "
        : has(".venv/bin/pytest")
          ? ".venv/bin/"
          : "";
    return `${runner}pytest`;
  }
  return ["Makefile", "makefile", "GNUmakefile"].some((name) => /^test\s*:(?!=)/m.test(text(name)))
    ? "make test"
    : undefined;
}

export function starterConfig(root: string): string {
  const command = detectTestCommand(root);
  const gates = ["gates:", "  - name: tests", `    run: ${stringify(command ?? "./run-tests").trim()}`];
  return `# Tenterhook's policy for this project. Commit it, and run \`tenterhook trust\` after each edit.
# Personal additions go in config.local.yaml beside it.

# The agent cannot finish a turn that changed files until these pass.
${gates.map((line) => (command ? line : `# ${line}`)).join("\n")}

# The guard's defaults are always on. Add to them here.
# guard:
#   protect: ["migrations/**"]     # no tool may change these
#   secrets: ["config/prod.json"]  # nor read these
#   noPush: [main]

# Format each edited file with the project's own formatter.
# format: auto
`;
}
