import { posix } from "node:path";
import { git } from "../../../lib/git/git.ts";
import type { Change } from "../changes/change.ts";
import { gitIn, type Subject } from "../gates.ts";
import { isCode, isTest, roleByPath } from "./check-files.ts";

/** The files, among `globs`, that hold one of the words. */
export async function filesNaming(subject: Subject, words: string[], globs: string[]): Promise<string[]> {
  const { project, branch } = subject;
  const scope = branch ? [] : [project.repo ? "--untracked" : "--no-index"];
  const args = [
    "grep",
    ...scope,
    "-zIlwF",
    "-f",
    "-",
    ...(branch ? [branch.commit] : []),
    "--",
    ...globs,
    ":!*node_modules/*",
  ];
  const found = await git(args, { ...gitIn(subject), accept: [1], stdin: words.join("\n") });
  return found.split("\0").map((path) => (branch ? path.slice(branch.commit.length + 1) : path));
}

const dataFile = /(?<!package|lock)\.(jsonl?|ya?ml|[ct]sv|txt|xml|out)$/;

/** The changed data files that tests name and no other code does. They belong to the tests, wherever they lie. */
export async function dataOfTests(subject: Subject, changes: Change[]): Promise<string[]> {
  const paths: string[] = [];
  const candidates = changes.filter(
    ({ path, before }) => before && dataFile.test(path) && roleByPath(path) === "source",
  );
  for (const { path } of candidates.slice(0, 20)) {
    const readers = (await filesNaming(subject, [posix.basename(path)], ["."])).filter(isCode);
    if (readers.length && readers.every(isTest)) paths.push(path);
  }
  return paths;
}
