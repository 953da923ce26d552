import { posix } from "node:path";
import { git } from "../../../lib/git/git.ts";
import type { Edit } from "../changes/change.ts";
import { gitIn, type Subject } from "../gates.ts";
import { importsRunner, isCode, isTest, type Role, roleByPath } from "./check-files.ts";
import { splitInlineTests } from "./take-back.ts";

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
const dataFolder = /^(examples?|samples?|data|corpus)$/;

const helperName =
  /(^|[/._-])(helpers?|support|matchers|assertions?|harness|test(ing|kit|lib)|cases|samples|examples|vectors|expected|expectations)($|[/._-])/i;

/** Programs assert too, but they usually lie in a folder of source. */
const mayAssertForTests = ({ path, oldText }: Pick<Edit, "path" | "oldText">): boolean =>
  /\bassert\b|AssertionError/.test(oldText) &&
  (!/(^|\/)(src|lib|app)\//.test(path) || /\b(?:function|def|const) (?:assert|expect|check|verify)/.test(oldText));

/** The role of a file that belongs to the tests by how it is used, wherever it lies. */
async function roleByUse(subject: Subject, { path, oldText }: Edit): Promise<Role | undefined> {
  const { base, name, dir } = posix.parse(path);
  const readersOf = async (word: string): Promise<string[]> =>
    (await filesNaming(subject, [word], ["."])).filter((other) => other !== path && isCode(other));
  const onlyTests = (readers: string[]): boolean => readers.length > 0 && readers.every(isTest);
  if (!isCode(path)) {
    const [readers, folder] = [await readersOf(base), posix.basename(dir)];
    return onlyTests(readers.length || !dataFolder.test(folder) ? readers : await readersOf(folder))
      ? "data"
      : undefined;
  }
  if (importsRunner.test(oldText)) return "test";
  const readers = await readersOf(name);
  // A file with a test of its own name is what is being tested.
  return onlyTests(readers) && !readers.some((test) => posix.basename(test).includes(name)) ? "test" : undefined;
}

/** The changed files that lie among the source, but that only tests use: their data, and their helpers. */
export async function rolesByUse(subject: Subject, edits: Edit[]): Promise<Map<string, Role>> {
  const mayBeOfTests = ({ path, oldText }: Edit): boolean =>
    isCode(path)
      ? !splitInlineTests(oldText)[1] &&
        (importsRunner.test(oldText) || helperName.test(path) || mayAssertForTests({ path, oldText }))
      : dataFile.test(path);
  const roles = new Map<string, Role>();
  const candidates = edits.filter((edit) => edit.before && roleByPath(edit.path) === "source" && mayBeOfTests(edit));
  for (const edit of candidates.slice(0, 20)) {
    const role = await roleByUse(subject, edit);
    if (role) roles.set(edit.path, role);
  }
  return roles;
}
