import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { sandbox } from "../../../test/support/box.ts";
import { changedFiles, readTree, treeAt } from "./tree.ts";

const inBox = (box, cwd = box.project) => ({ cwd, env: box.env });

function commitAll(box) {
  box.git("add", "-A");
  box.git("commit", "-qm", "Work", "--allow-empty");
  return box.git("rev-parse", "HEAD^{tree}").trim();
}

test("the id and the changed files are git's own, after any edits and commits", async () => {
  const box = sandbox();
  const paths = ["a", "a/b", "a/b/c", "a.b", "a-", "a/é *.ts", ":x", "d/line\nbreak", "__proto__"];
  const edit = fc.record({ path: fc.constantFrom(...paths), to: fc.constantFrom("1", "2", "gone", "link", "exec") });
  const apply = ({ path, to }) => {
    const above = paths.filter((other) => path.startsWith(`${other}/`));
    for (const other of above) {
      try {
        rmSync(join(box.project, other));
      } catch {}
    }
    const file = join(box.project, path);
    rmSync(file, { recursive: true, force: true });
    if (to === "gone") return;
    box.write(path, to);
    if (to === "exec") chmodSync(file, 0o755);
    if (to !== "link") return;
    rmSync(file);
    symlinkSync("nowhere", file);
  };
  let before = await readTree(inBox(box));
  const property = fc.asyncProperty(fc.array(edit, { maxLength: 5 }), fc.boolean(), async (edits, stage) => {
    edits.forEach(apply);
    if (stage) box.git("add", "-A");
    edits.slice(0, 1).forEach((first) => void apply({ ...first, to: "2" }));
    const after = await readTree(inBox(box), before);
    expect(after.id).toBe(commitAll(box));
    const expected = box.git("diff", "--name-only", "--no-renames", "-z", before.id, after.id).split("\0").slice(0, -1);
    expect(await changedFiles(before, after, inBox(box))).toEqual(expected.sort());
    expect(await changedFiles(before, await readTree(inBox(box)), inBox(box))).toEqual(expected);
    before = after;
  });
  await fc.assert(property, { seed: 4, numRuns: 40, endOnFailure: true });
});

test("many changed folders give the same answer as few", async () => {
  const box = sandbox();
  for (let index = 0; index < 300; index++) box.write(`d${index}/kept`, "kept");
  commitAll(box);
  const before = await readTree(inBox(box));
  for (let index = 0; index < 250; index++) box.write(`d${index}/new`, "new");
  const after = await readTree(inBox(box));
  expect(await changedFiles(before, after, inBox(box))).toHaveLength(250);
  expect(after.id).toBe(commitAll(box));
});

test("reading a tree writes nothing into the repository, and leaves ignored files out", async () => {
  const box = sandbox();
  box.write(".gitignore", "dist\n");
  const before = await readTree(inBox(box));
  box.write("dist/out.js", "built");
  box.write("README.md", "edited");
  const inGit = () => [
    readdirSync(join(box.project, ".git"), { recursive: true }),
    readFileSync(`${box.project}/.git/index`),
  ];
  const untouched = inGit();
  expect(await changedFiles(before, await readTree(inBox(box)), inBox(box))).toEqual(["README.md"]);
  expect(inGit()).toEqual(untouched);
});

test("a folder outside git, and a repository before its first commit, have trees too", async () => {
  const box = sandbox();
  rmSync(join(box.project, ".git"), { recursive: true });
  box.write("node_modules/x/index.js", "");
  const plain = await readTree(inBox(box));
  expect(await changedFiles(await treeAt("", inBox(box)), plain, inBox(box))).toEqual(["README.md"]);
  rmSync(join(box.project, "node_modules"), { recursive: true });
  box.git("init", "-q");
  expect((await readTree(inBox(box))).id).toBe(plain.id);
  box.write("new.txt", "new");
  commitAll(box);
  expect(await changedFiles(plain, await readTree(inBox(box)), inBox(box))).toEqual(["new.txt"]);
});

test("an edit in a submodule is a change, and one in a worktree inside the checkout is not", async () => {
  const box = sandbox();
  mkdirSync(join(box.project, "lib"));
  box.write("lib/a.c", "1");
  await box.exec("git init -q && git add . && git commit -qm Start", { cwd: join(box.project, "lib") });
  await box.exec("git add lib && git commit -qm Lib");
  box.git("worktree", "add", "-q", ".claude/worktrees/other");
  const before = await readTree(inBox(box));
  box.write(".claude/worktrees/other/README.md", "another session's");
  expect((await readTree(inBox(box))).id).toBe(before.id);
  box.write("lib/a.c", "2");
  const first = await readTree(inBox(box));
  box.write("lib/a.c", "3");
  expect(await changedFiles(first, await readTree(inBox(box), first), inBox(box))).toEqual(["lib"]);
});
