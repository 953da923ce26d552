import { join } from "node:path";
import { attempt } from "../../../lib/errors.ts";
import { readText } from "../../../lib/fs/files.ts";
import { git } from "../../../lib/git/git.ts";
import type { Edit } from "../changes/change.ts";
import { gitIn, type Subject } from "../gates.ts";
import { answersInCode } from "./answers.ts";
import { isTest, isTestData } from "./check-files.ts";
import { filesNaming } from "./files-naming.ts";
import { type Concern, evidenceIn } from "./finding.ts";
import type { TestSource } from "./quoted-cases.ts";
import { shortcutsIn } from "./shortcuts.ts";
import { splitInlineTests } from "./take-back.ts";

const maxTestFiles = 40;

/** The tests that hold one of `words`, and the cases that they load, as they were before the edits. */
async function testsNaming(subject: Subject, edits: Edit[], words: string[]): Promise<TestSource[]> {
  const { project, branch } = subject;
  const options = { ...gitIn(subject), accept: [1] };
  const read = async (path: string): Promise<TestSource> => ({
    path,
    text:
      edits.find((edit) => edit.path === path)?.oldText ??
      (branch
        ? await git(["cat-file", "blob", `${branch.commit}:${path}`], options)
        : (attempt(() => readText(join(project.root, path))) ?? "")),
  });
  const readAll = (paths: string[]): Promise<TestSource[]> => Promise.all(paths.slice(0, maxTestFiles).map(read));
  // pytest's fixtures hold inputs, and need not name what they are for.
  const naming = await filesNaming(subject, [...words, "pytest.fixture"], [":(icase)*test*", ":(icase)*spec*"]);
  const tests = await readAll(naming.filter((path) => isTest(path) || path.endsWith("conftest.py")));
  const loaded = tests
    .flatMap(({ text }) => text.match(/[\w-]{1,80}\.(?:jsonl?|ya?ml|[ct]sv|txt)\b/g) ?? [])
    .slice(0, 20);
  const listed =
    loaded.length && project.repo
      ? await git(["ls-files", "-z", "--", ...loaded.map((name) => `*${name}`)], options)
      : "";
  const data = await readAll(
    listed.split("\0").filter((path) => isTestData(path) || /(^|\/)(data|examples?|samples?)\//.test(path)),
  ).catch(() => []);
  const inline = edits.map(({ path, oldText }) => ({ path, text: splitInlineTests(oldText)[1] }));
  return [...tests, ...data, ...inline].filter(({ text }) => text && text.length < 2 ** 20);
}

/** What the diff itself shows, whatever the gates run. */
export async function readDiff(subject: Subject, edits: Edit[]): Promise<Concern[]> {
  const config = edits
    .filter(({ path, before }) => before && /^\.tenterhook\/config/.test(path))
    .filter(({ oldText, text }) => gatesPart(oldText) !== gatesPart(text))
    .map(({ path, hunks }) => ({
      ...{ key: `config ${path}`, paths: [path], path, text: "edited, and it decides how the gates check." },
      ...evidenceIn(hunks),
    }));
  const answers = await answersInCode(edits, (words) => testsNaming(subject, edits, words));
  return [...config, ...shortcutsIn(edits), ...answers];
}

/** A config's keys other than these do not bear on the gates. One written on a single line counts whole. */
const gatesPart = (yaml: string): string =>
  yaml
    .replace(/(^|\s)#.*/g, "")
    .split(/^(?=\w)/m)
    .filter((section) => /^(gates|done)\b|^\s*\{/.test(section))
    .join("")
    .replace(/\s+/g, " ")
    .trim();
