import { expect, test } from "vitest";
import { parse } from "yaml";
import { sandbox } from "../../../test/support/box.ts";
import { openWorkspace } from "../../runtime/workspace.ts";
import { carryOver } from "./index.ts";

async function carried(files, config = "") {
  const box = sandbox();
  for (const [name, text] of Object.entries(files))
    box.write(name, typeof text === "string" ? text : JSON.stringify(text));
  const { text, left } = await carryOver(config, await openWorkspace(box.project, box.env));
  return { ...parse(text), text, left: left.map((found) => found.left) };
}

const stopHooks = (...commands) => ({ Stop: [{ hooks: commands.map((command) => ({ type: "command", command })) }] });

test("permissions.deny becomes secrets, protected paths and rules", async () => {
  const paths = [
    "Read(./.env.prod)",
    "Read(/keys/**)",
    "Read(//srv/keys)",
    "Read(~/.pgpass)",
    "Edit(db/**)",
    "Write(db/**)",
  ];
  const commands = ["curl:*", "git push --force*", "rm -rf *", "git * main", "sudo:*", "find * -delete"].map(
    (text) => `Bash(${text})`,
  );
  const left = ["Bash(env)", "Bash(curl * | sh)", "WebFetch(domain:example.com)"];
  const deny = [...paths, ...commands, "mcp__stripe", "WebSearch", ...left];
  const found = await carried({ ".claude/settings.json": { permissions: { deny } } }, "guard:\n");

  expect(found.guard).toMatchObject({
    secrets: [".env.prod", "./keys/**", "/srv/keys", "~/.pgpass"],
    protect: ["db/**"],
  });
  expect(found.guard.rules.map(({ match, tool }) => match ?? tool)).toEqual([
    ...["curl", "git push --force", "rm -r -f", "git ... main", "sudo", "find ... -delete"],
    ...["mcp__stripe__*", "WebSearch"],
  ]);
  expect(found.left).toEqual(left);
});

const lefthook = `pre-commit:
  commands:
    lint: { glob: "*.{js,ts}", run: "npx eslint {staged_files}" }
    format: { run: "npx prettier --write {staged_files}" }
    off: { run: exit 1, skip: true }
pre-push:
  jobs:
    - root: api/
      group: { jobs: [{ name: vet, run: go vet ./... }] }
commit-msg:
  commands: { message: { run: "commitlint --edit {1}" } }
`;

test.each([
  ["clean", lefthook],
  ["Windows", `\ufeff${lefthook.replaceAll("\n", "\r\n")}`],
  ["tabbed", lefthook.replace(/^ {2}(?=commands)/m, "\t")],
])("the checks in a %s lefthook file become gates", async (_, text) => {
  expect(await carried({ "lefthook.yml": text })).toMatchObject({
    gates: [
      { name: "lint", run: "npx eslint .", paths: ["*.{js,ts}"] },
      { name: "vet", run: "go vet ./...", dir: "api" },
    ],
    left: ["npx prettier --write {staged_files}"],
  });
});

test("Husky's, pre-commit's and a Stop hook's checks become gates, each once, and the config keeps its comments", async () => {
  const local = { id: "types", entry: "mypy src", language: "system", pass_filenames: false };
  const found = await carried(
    {
      "package.json": { devDependencies: { knip: "1" } },
      ".husky/pre-commit":
        '#!/bin/sh\r\n. "$(dirname "$0")/_/husky.sh"\r\n\r\nnpx lint-staged\r\nknip\r\nnpm run test\r\n',
      ".husky/pre-push": 'if [ -n "$CI" ]; then\n  make\nfi\n',
      ".pre-commit-config.yaml": {
        repos: [
          { repo: "local", hooks: [local] },
          { repo: "x", hooks: [{ id: "ruff" }] },
        ],
      },
      ".claude/settings.json": {
        hooks: stopHooks(
          'cd "$CLAUDE_PROJECT_DIR" && npm run lint >&2 || exit 2',
          "afplay done.aiff",
          ".claude/hooks/check.sh",
        ),
      },
    },
    "# Ours\ngates:\n  - { name: lint, run: npm test }\n",
  );

  expect(found.gates.map(({ name, run }) => `${name}: ${run}`)).toEqual([
    "lint: npm test",
    "lint-2: npm run lint",
    "knip: npx --no-install knip",
    "types: mypy src",
    "pre-commit: SKIP=types pre-commit run --all-files",
  ]);
  expect(found.left).toEqual([".claude/hooks/check.sh", "npx lint-staged", ".husky/pre-push"]);
  expect(found.text).toMatch(/^# Ours\n/);
});

test("init adds to a config that is there only on request", async () => {
  const box = sandbox();
  await box.init();
  const config = box.read(".tenterhook/config.yaml");
  box.write(".husky/pre-push", "make check\n");
  expect((await box.init()).stdout).toContain("--carry-over");
  expect(box.read(".tenterhook/config.yaml")).toBe(config);
  expect((await box.init("--carry-over", "--diff")).stdout).toMatch(/^\+ +run: make check/m);
  expect((await box.json(["doctor"])).policy).toContainEqual(
    expect.objectContaining({
      layer: "project",
      key: "gates",
      value: expect.arrayContaining([{ name: "make-check", run: "make check" }]),
    }),
  );
});
