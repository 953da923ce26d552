import type { Workspace } from "../../sdk/feature.ts";
import { analyse } from "../../shell/analyse.ts";
import { type Found, type FoundGate, slugOf } from "./found.ts";

const fileList = /["']?\{(staged_|push_|all_)?files\}["']?/g;

/** These check a whole folder, so `.` can stand for the files that a git hook would pass. */
const takesFolder = /\b(eslint|oxlint|biome|prettier|oxfmt|ruff|black|flake8|mypy|isort|rubocop|yamllint|gofmt)\b/;

const rewrites = /\s(--fix|--write|--apply|--autocorrect\S*)(\s|$)|\b(gofmt|prettier) -w\b|[\s:]fix(\s|$)|\bgit add\b/;
const formats = /\b(format|fmt|black|isort|oxfmt)\b/;

function whyNoGate(line: string): string | undefined {
  if (/\b(lint-staged|nano-staged|pretty-quick|commitlint)\b|--(staged|cached)\b|\$\{?[1-9@]|\{\d\}/.test(line))
    return "it works on a commit";
  if (/\b(lefthook|pre-commit) run\b/.test(line)) return "it only starts other hooks";
  if (rewrites.test(line) || (formats.test(line) && !/check|--diff|\s-l\b/.test(line))) return "it changes files";
  return line.search(fileList) >= 0 && !takesFolder.test(line) ? "it needs a list of files" : undefined;
}

/** A hook's command as a gate, which runs on the whole worktree and only checks. */
export function asGate(written: string, from: string, fields: Partial<FoundGate> = {}): Found {
  const line = written.trim();
  const why = whyNoGate(line);
  if (why) return { from, left: line, why };
  const run = line.replace(fileList, ".");
  const name = slugOf(
    run.replace(/^(npx|npm|pnpm|yarn|bunx?|uv|poetry)( (run|exec|--no-install))* /, "").split(/ [-.]/)[0] ?? "",
  );
  return { from, gate: { name, run, ...fields } };
}

/** The simple commands that a line comes to, through scripts too, with `npm run test` and `npm test` as one. */
export function commandsOf(line: string, { project, env }: Workspace): { key: string; typed: boolean }[] {
  const { commands } = analyse(line, { cwd: project.root, env: { ...env, CLAUDE_PROJECT_DIR: project.root } });
  return commands.map(({ program, args, script }) => {
    const words = args.filter((word, at) => !(at === 0 && word === "run") && !/^(--silent|-s|--quiet|-q)$/.test(word));
    return { key: [program, ...words].join(" "), typed: !script };
  });
}
