import { dirname, join } from "node:path";
import { attempt } from "../lib/errors.ts";
import { statOf } from "../lib/fs/files.ts";
import { residentCache } from "../lib/resident.ts";
import { offsetInString } from "../lib/text/json-edit.ts";
import { shellQuote } from "../lib/text/text.ts";
import { type Facts, type Invocation, noFacts, type Word } from "./code/facts.ts";
import { fillHoles } from "./code/holes.ts";
import { type Language, type Launch, languageOf, launchOf } from "./code/launch.ts";
import { readProgram } from "./code/program.ts";
import { readShell } from "./code/shell.ts";
import type { Hook, Script, Source, Surroundings } from "./model.ts";
import { findScript, languageOfScript } from "./scripts.ts";

const maxSources = 40;
const maxCommand = 32 * 1024;
const known = residentCache<Facts | undefined>("doctor.script-facts");

/** Code that is nested too deeply to follow counts as unread. */
function read(text: string, language: Language): Facts & Pick<Source, "text" | "language"> {
  const facts = known(text, language, () => {
    if (language === "other") return undefined;
    const plain = text.replace(/^\ufeff|\r(?=\n)/g, " ");
    return attempt(() =>
      language === "sh" || language === "bash"
        ? readShell(plain.replaceAll("\\ \n", " \\\n"))
        : readProgram(plain, language),
    );
  });
  return { ...(facts ?? noFacts()), text, language: facts ? language : "other" };
}

/** A handler's `args` as the shell line that would do the same. */
const execLine = (words: unknown[]): string =>
  words
    .map((word) => shellQuote(String(word)).replace(/\$\{CLAUDE_(PROJECT_DIR|PLUGIN_ROOT|PLUGIN_DATA)\}/g, `'"$&"'`))
    .join(" ");

function commandSource({ file, handler, commandNode: node }: Hook): Source | undefined {
  if (!node || handler.shell === "powershell") return undefined;
  const isClaude = file.dialect.name === "claude";
  const language = node.value.length > maxCommand ? "other" : isClaude ? "sh" : "bash";
  const args = isClaude && Array.isArray(handler.args) ? handler.args : undefined;
  return {
    ...read(args ? execLine([node.value, ...args]) : node.value, language),
    place: (at) => ({ in: file, offset: args ? node.offset : offsetInString(file.text, node, at) }),
    editable: !args,
    heard: true,
    decides: true,
    fed: true,
  };
}

const started = (launch: Launch, by: Invocation, from: Source) => ({
  launch: { ...launch, by },
  heard: from.heard && by.stdout === "stdout" && !by.background,
  decides: from.decides && (by.status === "passed" || /^(\.|source)$/.test(by.program)) && !by.background,
  fed: from.fed && by.stdin !== "other",
});

function nestedSource(launch: Launch, by: Invocation, from: Source): Source {
  const { word, interpreter = "" } = launch;
  const language = languageOf(interpreter) ?? "other";
  const text = language.endsWith("sh")
    ? fillHoles(word.text, (name) => `\${${/^\w+$/.test(name) ? name : "_"}}`)
    : word.text;
  const shift = from.text.slice(word.at, word.end).indexOf(text);
  return {
    ...read(text, language),
    ...started(launch, by, from),
    script: from.script,
    place: (at) => from.place(shift < 0 ? word.at : word.at + shift + at),
    editable: from.editable && shift === 1 && from.text[word.at] === "'",
  };
}

/** The script beside `source` that an import names. */
function imported({ text, ...span }: Word, source: Source): Launch | undefined {
  const python = source.language === "python";
  if (!source.script?.path || (!python && !text.startsWith("."))) return undefined;
  const base = join(dirname(source.script.path), python ? text.replaceAll(".", "/") : text);
  const endings = python ? [".py", "/__init__.py"] : ["", ".js", ".ts", ".mjs", ".cjs", "/index.js"];
  const path = endings.map((ending) => base + ending).find((candidate) => statOf(candidate)?.isFile());
  return path
    ? { kind: "file", word: { ...span, text: path }, interpreter: python ? "python" : "node", arguments: [] }
    : undefined;
}

const importing = (at: number): Invocation => ({
  at,
  program: "import",
  words: [],
  wrappers: [],
  writes: [],
  branch: `${at}/`,
  byDefault: false,
  stdin: "other",
  stdout: "unknown",
  stderr: "unknown",
  status: "tested",
  background: false,
});

/** Reads a hook's command, and in turn all that it starts or imports. */
export function readCode(hook: Hook, around: Surroundings): Pick<Hook, "sources" | "scripts"> {
  const sources = [commandSource(hook) ?? []].flat();
  const scripts: Script[] = [];
  for (const from of sources) {
    const launches = [
      ...from.invocations.map((by) => ({ by, launch: launchOf(by) })),
      ...from.imports.map((word) => ({ by: importing(word.at), launch: imported(word, from) })),
    ];
    for (const { by, launch } of launches) {
      if (!launch) continue;
      const script = launch.kind === "file" ? findScript(launch, by, from, hook.file, around) : undefined;
      if (script) scripts.push(script);
      if (sources.length >= maxSources) continue;
      if (!script) sources.push(nestedSource(launch, by, from));
      const { path, text } = script ?? {};
      // An installed program is not the hook's own code, even if it is a script.
      if (
        !script ||
        !path ||
        text === undefined ||
        /^\/(usr|bin|opt|nix)\/|\/(node_modules|\.?venv|vendor)\//.test(path)
      )
        continue;
      if (sources.some((source) => source.script?.path === path)) continue;
      const whole = { file: path, text };
      sources.push({
        ...read(text, languageOfScript(script)),
        ...started(launch, by, from),
        script,
        place: (offset) => ({ in: whole, offset }),
        editable: false,
      });
    }
  }
  return { sources, scripts };
}
