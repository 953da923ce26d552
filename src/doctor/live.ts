import { relative } from "node:path";
import { loadSettings } from "../engine/settings.ts";
import { claudeVersion } from "../hosts/claude/version.ts";
import { hosts } from "../hosts/index.ts";
import { runsHookByHand } from "../hosts/own-entry.ts";
import type { Env } from "../lib/dirs.ts";
import { git } from "../lib/git/git.ts";
import { findProgram } from "../lib/process/programs.ts";
import { run } from "../lib/process/run.ts";
import { plural } from "../lib/text/text.ts";
import type { Check } from "../sdk/feature.ts";
import type { HookFile } from "./model.ts";
import { inlineRuns, namedScripts } from "./questions.ts";
import { shebangOf } from "./scripts.ts";

async function versionOf(name: string, program: string, env: Env): Promise<string | undefined> {
  if (name === "claude") return claudeVersion(env);
  return (await run([program, "--version"], { cwd: "/", env, timeoutMs: 20_000 })).stdout.match(/\d+\.\d+\.\d+/)?.[0];
}

/** Each host that has hooks here, and Claude Code if none has. */
function hostChecks(files: HookFile[], env: Env): Promise<Check[]> {
  const inUse = hosts.filter(({ name }) => files.some(({ dialect, events }) => dialect.name === name && events.length));
  const wanted = inUse.length ? inUse : hosts.slice(0, 1);
  return Promise.all(
    wanted.map(async ({ name, title, program }): Promise<Check> => {
      const path = findProgram(program, env);
      const version = path && (await versionOf(name, path, env));
      if (version) return { name: "host", status: "ok", message: `${title} ${version} is at ${path}.` };
      return {
        name: "host",
        status: "warning",
        message: path
          ? `${path} does not tell its version.`
          : `${title} is not on the PATH, so its version was not checked.`,
        fix: path
          ? `Run \`${program} --version\` to see why.`
          : "Install it, unless you use it from an editor or a desktop app.",
      };
    }),
  );
}

function enabled(root: string, env: Env): Check[] {
  const { hooks, files } = loadSettings({ projectDir: root, env });
  const voided = files
    .filter((file) => file.void)
    .map(
      ({ file }): Check => ({
        name: "enabled",
        status: "error",
        message: `Claude Code drops all of ${file} as invalid.`,
        fix: "Mend the errors that are listed for that file.",
      }),
    );
  const off = hooks.filter((hook) => hook.off && !files.some((file) => file.void && file.file === hook.source.file));
  if (off.length) {
    const fix = "Remove that setting, or ask whoever manages that file.";
    return [
      ...voided,
      {
        name: "enabled",
        status: "error",
        message: `Claude Code skips ${plural(off.length, "hook")}: ${off[0]?.off}.`,
        fix,
      },
    ];
  }
  return voided.length
    ? voided
    : [
        {
          name: "enabled",
          status: "ok",
          message: `Claude Code loads ${plural(hooks.length, "hook")} here, and no setting turns them off.`,
        },
      ];
}

/** A second way into Tenterhook, written by hand beside the one that `init` wrote. */
function registeredOnce(files: HookFile[]): Check[] {
  const byHand = files
    .flatMap(({ hooks }) => hooks)
    .find((hook) => inlineRuns(hook).some(({ words }) => runsHookByHand({ args: words.map(({ text }) => text) })));
  if (!byHand || !files.some(({ dialect, ownEvents }) => dialect === byHand.file.dialect && ownEvents.has(byHand.name)))
    return [];
  const message = `${byHand.file.file} runs \`tenterhook hook\` beside the entry that init wrote, so ${byHand.name} is handled twice.`;
  return [{ name: "registered", status: "warning", message, fix: "Remove the entry that was written by hand." }];
}

/** An editor or a desktop app starts the host without the PATH that a shell's profile builds. */
function versionManaged(files: HookFile[], env: Env): Check[] {
  const hooks = files.flatMap((file) => file.hooks);
  const programs = new Set([
    ...hooks.flatMap(inlineRuns).map(({ words }) => words[0]?.text ?? ""),
    ...hooks.flatMap(namedScripts).map(({ text, interpreter }) => (!interpreter && shebangOf(text)?.program) || ""),
  ]);
  const managed = [...programs].filter((name) => {
    const path = /^[\w.-]+$/.test(name) ? findProgram(name, env) : undefined;
    return (
      /\/\.?(nvm|fnm\w*|volta|asdf|mise|pyenv|rbenv|nodenv)\//.test(path ?? "") &&
      !findProgram(name, { PATH: "/usr/local/bin:/usr/bin:/bin" })
    );
  });
  if (!managed.length) return [];
  return [
    {
      name: "path",
      status: "warning",
      message: `Only a version manager has ${managed.join(", ")}, so the hooks that need it fail when the host is not started from your shell.`,
      fix: 'Link it into /usr/local/bin, or set PATH under "env" in your user settings.',
    },
  ];
}

/** A new worktree or clone has the committed settings, but not the scripts that git ignores. */
async function ignoredScripts(files: HookFile[], root: string, env: Env): Promise<Check[]> {
  const shared = files.filter(({ scope }) => scope === "project");
  const scripts = shared.flatMap(({ hooks }) => hooks.flatMap(namedScripts));
  const paths = scripts.flatMap(({ path, anchor, stats }) =>
    path && stats && /project|relative/.test(anchor) && !/\/\.?bin\//.test(path) ? path : [],
  );
  if (!paths.length) return [];
  const stdin = [...new Set([...shared.map(({ file }) => file), ...paths])].join("\0");
  const stdout = await git(["check-ignore", "-z", "--stdin"], { cwd: root, env, stdin }).catch(() => "");
  const ignored = stdout.split("\0").filter(Boolean);
  if (!ignored.length || shared.some(({ file }) => ignored.includes(file))) return [];
  const message = `Git ignores ${ignored.map((path) => relative(root, path)).join(", ")}, so the hook fails in a new worktree or clone.`;
  return [
    {
      name: "committed",
      status: "warning",
      message,
      fix: "Commit the script, or move its hook to .claude/settings.local.json.",
    },
  ];
}

/** The links that anyone's hooks hang on, and that no file shows by itself. */
export async function liveChecks(files: HookFile[], root: string, env: Env): Promise<Check[]> {
  const [found, ignored] = await Promise.all([hostChecks(files, env), ignoredScripts(files, root, env)]);
  return [...found, ...enabled(root, env), ...registeredOnce(files), ...versionManaged(files, env), ...ignored];
}
