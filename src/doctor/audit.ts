import { join, relative } from "node:path";
import { parse as parseToml } from "smol-toml";
import { parse } from "yaml";
import { facts } from "../hosts/facts.ts";
import { attempt } from "../lib/errors.ts";
import { statOf } from "../lib/fs/files.ts";
import { clip, isRecord, oneLine } from "../lib/text/text.ts";
import { hasHole } from "./code/holes.ts";
import { readContent, readHookFile } from "./file.ts";
import { positionOf } from "./lint.ts";
import type { Hook, HookFile, Surroundings, Target } from "./model.ts";
import { builtins } from "./programs.ts";
import { type Reach, signsOf } from "./reach.ts";
import { namesIn, projectTargets } from "./targets.ts";

/** One thing that a repository gets to run, with the signs found for each kind of reach. */
export interface Audited extends Record<Reach, string[]> {
  file: string;
  line: number;
  host: string;
  /** The event, or the setting that holds the command. */
  event: string;
  matcher?: string;
  /** The command, URL, tool or prompt, in full. */
  runs: string;
  scripts: string[];
  programs: string[];
}

export interface Audit {
  hooks: Audited[];
  /** What the settings add to the environment of the host and of every hook. */
  env: { file: string; name: string; value: string }[];
  /** Files whose hooks could not be read. */
  unreadable: string[];
}

/** Settings other than hooks whose value the host runs. */
const commandSettings = [
  "statusLine",
  "subagentStatusLine",
  "fileSuggestion",
  "apiKeyHelper",
  "awsAuthRefresh",
  "awsCredentialExport",
  "gcpAuthRefresh",
  "otelHeadersHelper",
];

/** Hooks that are not written as a JSON hook file, read as if they were. */
const asHookFile = (target: Target, hooks: unknown, around: Surroundings): HookFile =>
  readHookFile(target, around, { text: JSON.stringify({ hooks }) });

function settingsCommands(file: HookFile, around: Surroundings): HookFile {
  const value = isRecord(file.value) ? file.value : {};
  const commands = commandSettings.flatMap((key) =>
    value[key] ? [[key, [isRecord(value[key]) ? value[key] : { command: value[key] }]]] : [],
  );
  return asHookFile(file, Object.fromEntries(commands), around);
}

/** Skills, commands and subagents can bring hooks in their front matter, and Codex takes them in TOML. */
function otherFiles(root: string, around: Surroundings): HookFile[] {
  const under = (folder: string, name = ""): string[] =>
    namesIn(join(root, ".claude", folder)).map((entry) => join(root, ".claude", folder, entry, name));
  const documents = [...under("skills", "SKILL.md"), ...under("agents"), ...under("commands")].filter((file) =>
    file.endsWith(".md"),
  );
  return [...documents, join(root, ".codex/config.toml")].flatMap((file) => {
    const isToml = file.endsWith(".toml");
    const { text } = statOf(file) ? readContent(file) : { text: "" };
    const head = isToml ? text : (text.match(/^\ufeff?---\r?\n(.*?)\n---/s)?.[1] ?? "");
    if (!/^\W*hooks\b/m.test(head)) return [];
    const target: Target = {
      file,
      dialect: isToml ? facts.codex : facts.claude,
      scope: "project",
      root,
      inPlace: true,
    };
    const hooks: unknown = attempt(() => (isToml ? parseToml(head) : parse(head, { logLevel: "error" })).hooks);
    return hooks
      ? asHookFile(target, hooks, around)
      : { ...asHookFile(target, {}, around), unreadable: "It does not parse." };
  });
}

function audited(hook: Hook, root: string, around: Surroundings): Audited {
  const { file, handler, sources, commandNode, node } = hook;
  const signs = [...signsOf(hook, root, around.env)];
  const of = (reach: Reach): string[] => [
    ...new Set(signs.filter(([kind]) => kind === reach).map(([, text]) => clip(oneLine(text), 200))),
  ];
  const programs = sources.flatMap(({ invocations }) =>
    invocations.filter(({ words }) => !words[0]?.text.includes("/")).map(({ program }) => program),
  );
  const words = [
    commandNode?.value ??
      handler.powershell ??
      handler.exec ??
      handler.url ??
      handler.prompt ??
      `${handler.server}/${handler.tool}`,
    handler.args ?? [],
  ];
  return {
    file: file.file,
    line: positionOf({ in: file, offset: (commandNode ?? node).offset }).line,
    host: file.dialect.name,
    event: hook.name,
    matcher: hook.matcher || undefined,
    runs: words
      .flat()
      .map((word) => (typeof word === "string" ? word : JSON.stringify(word)))
      .join(" "),
    scripts: [...new Set(sources.flatMap(({ script }) => (script?.path ? relative(root, script.path) : [])))],
    programs: [...new Set(programs)].filter((program) => program && !hasHole(program) && !builtins.includes(program)),
    network: of("network"),
    credentials: of("credentials"),
    writesOutside: of("writesOutside"),
    unread: of("unread"),
  };
}

/** What a repository's hooks would do, from reading alone. */
export function audit(root: string, around: Surroundings): Audit {
  const settings = projectTargets(root, around.env).map((target) => readHookFile(target, around));
  const files = [...settings.flatMap((file) => [file, settingsCommands(file, around)]), ...otherFiles(root, around)];
  return {
    hooks: files.flatMap(({ hooks }) => hooks.map((hook) => audited(hook, root, around))),
    env: settings.flatMap(({ file, value }) =>
      Object.entries(isRecord(value) && isRecord(value.env) ? value.env : {}).map(([name, text]) => ({
        file,
        name,
        value: typeof text === "string" ? text : JSON.stringify(text),
      })),
    ),
    unreadable: [
      ...new Set(
        files
          .filter(({ unreadable, syntaxError, tree }) => unreadable || (syntaxError && !tree))
          .map(({ file }) => file),
      ),
    ],
  };
}
