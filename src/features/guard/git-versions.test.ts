import { realpathSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "../../../test/support/box.ts";
import { judged } from "../../../test/support/busy.ts";
import { branchOf, findRepo, hasRef } from "../../lib/git/repo.ts";
import { findProgram } from "../../lib/process/programs.ts";
import { openWorkspace } from "../../runtime/workspace.ts";
import guard from "./index.ts";

// `.ci/run` installs these two.
const [newest, oldest] = ["git-newest", "git-oldest"].map((name) => findProgram(name, process.env));

function withGit(program) {
  const box = sandbox();
  symlinkSync(realpathSync(program), join(box.root, "bin/git"));
  return box;
}

test.skipIf(!newest).each(["sha1", "sha256"])("a reftable repository with %s has its branches", async (format) => {
  const box = withGit(newest);
  rmSync(join(box.project, ".git"), { recursive: true });
  box.write(".tenterhook/config.yaml", "guard:\n  noPush: [main]\n");
  const made =
    await box.exec(`git init -q --ref-format=reftable --object-format=${format} && git add . && git commit -qm Start &&
    for n in $(seq 1000 1600); do echo "create refs/heads/topic-$n HEAD"; done | git update-ref --stdin &&
    git branch -qD topic-1200 && git worktree add -q ../linked -b café`);
  expect(made).toMatchObject({ code: 0 });
  const repo = findRepo(box.project);
  expect([branchOf(repo), branchOf(findRepo(join(box.home, "linked")))]).toEqual(["main", "café"]);
  expect(["1000", "1200", "1600", "1601"].map((n) => hasRef(repo, `refs/heads/topic-${n}`))).toEqual([
    true,
    false,
    true,
    false,
  ]);
  const verdict = async (line) => (await judged(box, line)).verdict;
  expect([await verdict("git push"), await verdict("git stash drop")]).toEqual(["deny", "pass"]);

  await box.exec("echo edit >> README.md; git stash -q; git switch -q topic-1000");
  expect([await verdict("git push"), await verdict("git stash drop")]).toEqual(["pass", "ask"]);
  box.git("switch", "-q", "--detach");
  expect(branchOf(repo)).toBeUndefined();
});

test.skipIf(!newest || !oldest).each([oldest, newest])(
  "%s runs none of a repository's programs for a verdict",
  async (program) => {
    const box = withGit(program);
    await box.exec(
      "git switch -qc topic; echo a > a; git add .; git commit -qm a; git switch -q -; git merge --squash topic; git commit -qm a",
    );
    const spy = box.write(join(box.root, "spy"), `#!/bin/sh\ntouch ${box.root}/ran\n`, 0o755);
    box.write(".gitattributes", "* filter=spy diff=spy\n");
    for (const key of ["core.fsmonitor", "filter.spy.clean", "diff.spy.textconv"]) box.git("config", key, spy);
    box.write("README.md", "# APP\n");
    const { findings } = await judged(box, "git branch -D topic; git reset --hard");
    expect(findings.map(({ message }) => message)).toEqual([expect.stringContaining("changes in README.md")]);
    expect(box.exists(join(box.root, "ran"))).toBe(false);
    expect(await guard.health(await openWorkspace(box.project, box.env))).toEqual([]);
  },
);

test("doctor says when git is too old", async () => {
  const box = sandbox();
  box.write(join(box.root, "bin/git"), "#!/bin/sh\necho 'git version 2.25.1'\n", 0o755);
  expect(await guard.health(await openWorkspace(box.project, box.env))).toMatchObject([
    { status: "error", message: expect.stringContaining("2.26") },
  ]);
});
