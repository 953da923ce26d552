import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "../../../../test/support/box.ts";
import { findProject } from "../../../config/project.ts";
import { detectTestCommand } from "../../../install/starter.ts";
import { findProgram } from "../../../lib/process/programs.ts";
import { affectedCommand } from "./affected.ts";

const member = (name, uses) =>
  JSON.stringify({ name, scripts: { test: "node --test" }, dependencies: uses && { [uses]: "*" } });
const node = {
  "libs/a/package.json": member("a"),
  "libs/b/package.json": member("b", "a"),
  "libs/c/package.json": member("c"),
};
const npm = { ...node, "package.json": '{ "workspaces": ["libs/*"] }' };
const crate = (name, more = "") => ({
  [`libs/${name}/Cargo.toml`]: `[package]\nname = "${name}"\nversion = "0.1.0"\n[dependencies]\n${more}`,
  [`libs/${name}/src/lib.rs`]: "",
});
const goFiles = {
  "libs/a/a.go": "package a",
  "libs/b/b.go": 'package b\nimport _ "x.test/m/libs/a"',
  "libs/c/c.go": "package c",
};

test.for([
  ["npm", npm, 'npm test --workspace "./libs/a" --workspace "./libs/b" --if-present'],
  [
    "pnpm",
    { ...node, "package.json": "{}", "pnpm-workspace.yaml": "packages:\n  - libs/*\n" },
    'pnpm -r --filter "./libs/a" --filter "./libs/b" --if-present run test',
  ],
  [
    "turbo",
    { ...npm, "turbo.json": '{ "tasks": { "test": {} } }' },
    'npx turbo run test --filter="./libs/a" --filter="./libs/b" --force',
  ],
  [
    "turbo",
    { ...npm, "turbo.json": '{ "tasks": { "test": { "dependsOn": ["^build"] } } }' },
    'npx turbo run test --filter="./libs/a" --filter="./libs/b"',
  ],
  ["nx", { ...npm, "nx.json": "{}" }, 'npx nx affected --files="libs/a/new" -t test'],
  ["go", { ...goFiles, "go.mod": "module x.test/m\ngo 1.20\n" }, 'go test "./libs/a" "./libs/b"'],
  [
    "cargo",
    {
      ...crate("a"),
      ...crate("b", 'a = { path = "../a" }'),
      ...crate("c"),
      "Cargo.toml": '[workspace]\nmembers = ["libs/*"]',
    },
    'cargo test -p "a" -p "b"',
  ],
])(
  "init's gate for a workspace of %s takes the changed package and its dependants",
  async ([tool, files, narrowed], { skip }) => {
    const box = sandbox();
    const program = /go$/.test(tool) ? findProgram(tool, process.env) : "";
    skip(program === undefined, `${tool} is not installed`);
    for (const [path, text] of Object.entries(files)) box.write(path, text);
    const RUSTUP_HOME = process.env.RUSTUP_HOME ?? join(dirname(program), "../../.rustup");
    const site = {
      project: findProject(box.project),
      env: { ...box.env, RUSTUP_HOME, PATH: `${box.env.PATH}:${dirname(program)}` },
    };
    const whole = detectTestCommand(box.project);
    expect(await affectedCommand(site, box.project, whole, ["libs/a/new"])).toBe(narrowed);
    if (tool !== "nx")
      expect(await affectedCommand(site, box.project, whole, ["libs/a/new", "shared.json"])).toBe(whole);
  },
);

test("the gate that init writes runs just those packages' tests", async () => {
  const box = sandbox();
  for (const [path, text] of Object.entries(npm))
    box.write(path, text.replace("node --test", "echo $npm_package_name >> $HOME/ran"));
  await box.init();
  await box.exec("git add -A && git commit -qm Workspace");
  box.write("libs/a/index.js", "exports.a = 1;");
  expect((await box.cli(["check", "--base", "HEAD"])).code).toBe(0);
  expect(box.read("../ran")).toBe("a\nb\n");
});
