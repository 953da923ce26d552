import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { lint } from "../../src/doctor/lint.ts";
import { targetsFor } from "../../src/doctor/targets.ts";

/** Saves a rule's example in a project, and returns the path of its hook file. */
export function saveExample(project, { settings, path = ".claude/settings.json", files = {}, plain, encoding }) {
  const text = typeof settings === "string" ? settings : JSON.stringify(settings, null, 2);
  const all = { ...files, [path]: encoding ? Buffer.from(`\ufeff${text}`, encoding) : text };
  for (const [name, content] of Object.entries(all)) {
    mkdirSync(dirname(join(project, name)), { recursive: true });
    writeFileSync(join(project, name), content, { mode: plain || name === path ? 0o644 : 0o755 });
  }
  return join(project, path);
}

/** An example in a folder of its own, with the arguments to lint it. A file outside a dot folder is given by name. */
export function exampleProject(example) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "th-lint-")));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const project = join(root, "app");
  const file = saveExample(project, example);
  // Whatever this machine has installed, the usual programs of hooks are there.
  const programs = "jq npm npx node python3 uv ruff gofmt curl claude prettier git pytest cargo make".split(" ");
  saveExample(root, {
    settings: "",
    path: "bin/none",
    files: Object.fromEntries(programs.map((name) => [`bin/${name}`, ""])),
  });
  const env = { HOME: join(root, "home"), PATH: `${root}/bin:/usr/bin:/bin` };
  const targets = targetsFor(example.path?.startsWith(".") === false ? [file] : [], { cwd: project, env });
  return { project, file, targets, options: { env, isOwn: () => false, version: example.version } };
}

export function findingsOf(example) {
  const { targets, options } = exampleProject(example);
  return lint(targets, options).findings;
}

export const rulesFound = (example) => [...new Set(findingsOf(example).map(({ rule }) => rule))].sort();
