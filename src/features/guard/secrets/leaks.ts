// Secrets on their way out: into a file that git does not ignore, a commit, a push, a gist or an issue.

import { posix } from "node:path";
import type { Env } from "../../../lib/dirs.ts";
import { findRepo } from "../../../lib/git/repo.ts";
import { lazy } from "../../../lib/memo.ts";
import { pathWithin, resolvePath } from "../../../lib/paths.ts";
import { secretsIn } from "../../../lib/secrets/find.ts";
import { searchOf } from "../../../lib/secrets/known.ts";
import { isTestPath } from "../../../lib/secrets/paths.ts";
import type { Secret } from "../../../lib/secrets/search.ts";
import { namesOutOf, positionAt, stringsIn } from "../../../lib/text/text.ts";
import { expandGlob } from "../../../shell/glob.ts";
import { matches } from "../../../shell/match.ts";
import { parseOptions, valuesOf } from "../../../shell/options.ts";
import type { SimpleCommand } from "../../../shell/types.ts";
import { isKnown } from "../../../shell/unknown.ts";
import type { Hit } from "../hit.ts";
import { valuesIn } from "../known.ts";
import { shown } from "../places.ts";
import type { Outgoing } from "./patches.ts";
import { postedBy, postsForOthers } from "./posts.ts";
import { outgoingAt, type SecretScene, variablesIn } from "./scene.ts";
import { copiesIn, writtenTo } from "./written.ts";

const commits = lazy(() => import("./commits.ts"));
const gitModule = lazy(() => import("../../../lib/git/git.ts"));

const maxTargets = 200;

const publishers = [
  "gh|glab gist|snippet|issue|pr|mr|release|discussion create|new|edit|update|comment|note|review|upload",
  "gh|glab api",
];
const publishingTool =
  /(create|add|update|edit|post|push|submit|write).*(issue|gist|comment|pull|merge|review|discussion|files?$)|issue_write/i;

const contentsOf = (paths: readonly string[], { analysis, workspace }: SecretScene): Outgoing[] =>
  paths.slice(0, maxTargets).map((path) => ({
    text: analysis.written?.get(path) ?? outgoingAt(path),
    file: shown(path, workspace),
    line: 1,
  }));

/** What `gh` or `glab` would put in a gist, an issue, a pull request or a release. A header is for the service itself. */
function publishedBy({ args, stdin = "", cwd }: SimpleCommand, scene: SecretScene): Outgoing[] {
  const fileOptions = "-F --body-file --notes-file --input -a --add";
  const options = parseOptions(
    args,
    `${fileOptions} --field -H --header -d --desc -f --filename -b --body -t --title -R --repo`,
  );
  const headers = valuesOf(options, "-H --header");
  const named = [
    ...valuesOf(options, `${fileOptions} --field`).map((word) => word.replace(/^[^=]*=@/, "")),
    ...(/^(gist|snippet|release)$/.test(options.operands[0] ?? "") ? options.operands.slice(2) : []),
  ];
  const files = named.filter(isKnown).flatMap((word) => {
    const path = resolvePath(cwd, word);
    return /[*?]/.test(word) ? expandGlob(path) : path;
  });
  const text = [...args.filter((arg) => !headers.includes(arg)), stdin].join("\n");
  return [{ text }, ...contentsOf(files, scene)];
}

/** The message of a commit, a tag or a note. */
function messageOf({ args, stdin = "", cwd }: SimpleCommand): Outgoing[] {
  const files = valuesOf(parseOptions(args, "-F --file -m --message"), "-F --file");
  return [
    { text: [...args, stdin].join("\n") },
    ...files.map((file) => ({ text: outgoingAt(resolvePath(cwd, file)), file, line: 1 })),
  ];
}

const isCertain = ({ known, doubtful }: Secret): boolean => known === true && !doubtful;

/** Whether `git add -A` would take a file. */
async function isOpenToGit(path: string, env: Env): Promise<boolean> {
  const root = findRepo(posix.dirname(path))?.root;
  const file = root && pathWithin(root, path);
  return !!file && !(await (await gitModule()).git(["check-ignore", "--", file], { cwd: root, env, accept: [1, 128] }));
}

export async function leaksOf(scene: SecretScene): Promise<Hit[]> {
  const { call, analysis, targets, workspace } = scene;
  const known = lazy(() => {
    const values = valuesIn(workspace);
    return { search: searchOf(values), names: new Set(values.map(({ name }) => name.replace(/\.password$/, ""))) };
  });

  /** `typed` text is the agent's own, so a random value that it gives to a secret's name is taken for made up. */
  function secretsOf({ text, file = "", before = "" }: Outgoing, typed: boolean): Secret[] {
    if (!text) return [];
    const { search, names } = known();
    const variables = variablesIn(text).filter(({ name }) => names.has(name));
    const found = secretsIn(text, search).filter(
      ({ start, end, doubtful, byName, name }) =>
        !(doubtful && isTestPath(file)) &&
        !(byName && typed) &&
        !workspace.config.masking?.ignore?.includes(name) &&
        !before.includes(text.slice(start, end)),
    );
    return [...variables.map((each) => ({ ...each, end: each.start, known: true })), ...found];
  }

  const hits: Hit[] = [];
  function raise(command: SimpleCommand, verb: string, parts: Outgoing[], typed = false): void {
    const found = parts.flatMap((part) => secretsOf(part, typed).map((secret) => ({ part, secret })));
    const certain = found.filter(({ secret }) => isCertain(secret));
    const told = certain.length ? certain : found;
    const places = told.slice(0, 3).map(({ part: { text, file, line, commit }, secret }) => {
      const number = line === undefined ? "" : `:${line + positionAt(text, secret.start).line - 1}`;
      return `${secret.name}${file ? ` in ${file}${number}` : ""}${commit ? ` (commit ${commit})` : ""}`;
    });
    const particulars = `${verb}: ${namesOutOf(places, told.length)}`;
    if (told.length) hits.push({ rule: certain.length ? "secrets.leak" : "secrets.likely-leak", command, particulars });
  }

  const copiedTo = copiesIn(scene);
  for (const target of targets
    .filter(({ effect }) => effect.kind === "write" && !effect.command.elsewhere)
    .slice(0, maxTargets)) {
    const root = findRepo(posix.dirname(target.path))?.root;
    const file = root && pathWithin(root, target.path);
    if (!root || !file || file.startsWith(".git/")) continue;
    const part = { ...writtenTo(target, scene), file };
    const parts: Outgoing[] = secretsOf(part, true).length ? [part] : [];
    // Any file may hold a made-up token, and a copy of one that git would take anyway leaks nothing more.
    for (const { from, text } of parts.length ? [] : copiedTo(target)) {
      const copy = { text, file, before: part.before };
      if (secretsOf(copy, true).some(isCertain) && !(await isOpenToGit(from, workspace.env))) parts.push(copy);
    }
    if (parts.length && (await isOpenToGit(target.path, workspace.env)))
      raise(target.effect.command, "write a secret into a file that git does not ignore", parts, true);
  }
  const seen = new Set<string>();
  for (const command of analysis.commands) {
    if (postsForOthers(command)) {
      const { text, paths } = postedBy(command, analysis);
      raise(command, "publish a secret", [...contentsOf(command.elsewhere ? [] : paths, scene), { text }]);
    }
    if (command.elsewhere || !/^(git|gh|glab)$/.test(command.program)) continue;
    const key = JSON.stringify([command.cwd, command.args]);
    if (seen.has(key)) continue;
    seen.add(key);
    if (matches("git commit", command)) {
      const changes = await (await commits()).committedBy(command, scene);
      raise(command, "commit a secret", [...messageOf(command), ...changes]);
    } else if (matches("git tag|notes", command)) raise(command, "commit a secret", messageOf(command));
    else if (matches("git push", command))
      raise(command, "push a secret", await (await commits()).pushedBy(command, scene));
    else if (publishers.some((pattern) => matches(pattern, command)))
      raise(command, "publish a secret", publishedBy(command, scene));
  }
  if (call.kind === "mcp" && publishingTool.test(call.name)) {
    const command = { program: call.tool, args: [], cwd: workspace.cwd, via: [], vars: {} };
    raise(command, "publish a secret", [{ text: stringsIn(call.input).join("\n") }], true);
  }
  return hits;
}
