import { join } from "node:path";
import { stringify } from "yaml";
import { withoutStaleCache, workspaceToolOf } from "../features/gates/checks/workspace-tools.ts";
import { attempt } from "../lib/errors.ts";
import { listFolder, readText, statOf } from "../lib/fs/files.ts";

const lockfiles = {
  "pnpm-lock.yaml": "pnpm",
  "yarn.lock": "yarn",
  "bun.lock": "bun",
  "bun.lockb": "bun",
  "package-lock.json": "npm",
};

function filesIn(root: string): { has(name: string): boolean; text(name: string): string } {
  return {
    has: (name) => statOf(join(root, name)) !== undefined,
    text: (name) => attempt(() => readText(join(root, name))) ?? "",
  };
}

/** A project that never names pytest may not have it, so tests written for unittest are run by unittest. */
function pythonTests(root: string, makes: boolean): string | undefined {
  const { has, text } = filesIn(root);
  const runner = has("uv.lock") ? "uv run " : has("poetry.lock") ? "poetry run " : "";
  const program = (name: string): string => (!runner && has(`.venv/bin/${name}`) ? `.venv/bin/${name}` : runner + name);
  const manifests = ["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"];
  const namesPytest =
    manifests.some((name) => text(name).includes("pytest")) ||
    ["pytest.ini", "conftest.py", "tests/conftest.py"].some(has);
  if (namesPytest) return program("pytest");
  if (makes) return undefined;
  if (has("manage.py")) return `${program("python3")} manage.py test`;

  const testsIn = (folder: string): string[] =>
    listFolder(join(root, folder))
      .filter((name) => /^test.*\.py$/.test(name))
      .map((name) => text(join(folder, name)));
  const folder = ["tests", "test", "."].find((name) => testsIn(name).length);
  if (!folder)
    return ["pyproject.toml", "setup.py"].some(has) && ["tests", "test"].some(has) ? program("pytest") : undefined;
  if (!testsIn(folder).every((source) => source.includes("TestCase") && !/pytest|^def test/m.test(source)))
    return program("pytest");
  const findsThem = folder === "." || has(`${folder}/__init__.py`);
  return `${program("python3")} -m unittest${findsThem ? "" : ` discover -s ${folder}`}`;
}

/** The command that runs the tests of every package of a workspace, by the workspace's own tool. */
function workspaceTests(root: string, manager: string, script: unknown): string | undefined {
  const { has, text } = filesIn(root);
  const exec = { npm: "npx", bun: "bunx", pnpm: "pnpm exec" }[manager] ?? manager;
  // Tests at the top belong to no package, so only the top's own script runs them.
  const fansOut = /turbo|\bnx\b|lerna| -r\b|--recursive|workspaces|-ws\b/.test(String(script));
  if (typeof script === "string" && !fansOut && ["test", "tests"].some(has)) return undefined;
  if (/"test"\s*:/.test(text("turbo.json") + text("turbo.jsonc")))
    return withoutStaleCache(`${exec} turbo run test`, root);
  if (has("nx.json")) return `${exec} nx run-many -t test`;
  const foldersIn = (folder: string): string[] =>
    listFolder(join(root, folder))
      .filter((name) => !/^(\.|node_modules$)/.test(name))
      .map((name) => join(folder, name));
  const folders = foldersIn("").flatMap((folder) => [folder, ...foldersIn(folder)]);
  if (!folders.some((folder) => /"test"\s*:/.test(text(join(folder, "package.json"))))) return undefined;
  if (/^packages:/m.test(text("pnpm-workspace.yaml"))) return "pnpm -r --if-present run test";
  return manager === "npm" && /"workspaces"\s*:/.test(text("package.json"))
    ? "npm test --workspaces --if-present"
    : undefined;
}

/** The command that runs this project's tests, going by its files. */
export function detectTestCommand(root: string): string | undefined {
  const { has, text } = filesIn(root);
  const manifest = attempt(() => JSON.parse(text("package.json")));
  const script: unknown = manifest?.scripts?.test;
  const declared = String(manifest?.packageManager).match(/^(npm|pnpm|yarn|bun)@/)?.[1];
  const locked = Object.entries(lockfiles).find(([name]) => has(name))?.[1];
  const manager = declared ?? locked ?? (has("pnpm-workspace.yaml") ? "pnpm" : "npm");
  const workspace = manifest && workspaceTests(root, manager, script);
  if (workspace) return workspace;
  // `bun test` is Bun's own runner, not the package's script.
  if (typeof script === "string" && !script.includes("no test specified"))
    return manager === "bun" ? "bun run test" : `${manager} test`;
  if (has("Cargo.toml")) return /^\[workspace\]/m.test(text("Cargo.toml")) ? "cargo test --workspace" : "cargo test";
  const modules = [...text("go.work").matchAll(/^(?:use)?\s+(\.[\w./-]*)\s*$/gm)].map(([, folder]) => `${folder}/...`);
  if (modules.length) return `go test ${modules.join(" ")}`;
  if (has("go.mod")) return "go test ./...";
  const makes = ["Makefile", "makefile", "GNUmakefile"].some((name) => /^test\s*:(?!=)/m.test(text(name)));
  return pythonTests(root, makes) ?? (makes ? "make test" : undefined);
}

/** Once a key is set, its example must go: taking the comment marks off it would give the key twice. */
export const withoutUsedExamples = (config: string): string =>
  config.replace(/^(?:#.*\n)# (\w+):\n(?:# .*\n)+\n/gm, (example, key: string) =>
    config.includes(`\n${key}:`) ? "" : example,
  );

export function starterConfig(root: string): string {
  const command = detectTestCommand(root);
  const gates = ["gates:", "  - name: tests", `    run: ${stringify(command ?? "./run-tests").trim()}`];
  if (command && workspaceToolOf(command))
    gates.push("    affected: true # only the packages that changed, and their dependants");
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
