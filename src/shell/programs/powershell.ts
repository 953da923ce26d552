import { type Invocation, type Program, type Programs, reads, writes } from "../invocation.ts";
import { byProgram } from "../options.ts";
import { lookUp } from "../parameters.ts";
import { type Scope, spend, trimSlash } from "../scope.ts";
import { downloaded, unknown } from "../unknown.ts";
import { openCode } from "./shells.ts";

/** A cmdlet with its arguments sorted out. */
interface Cmdlet {
  /** The positional arguments and those of `-Path`; with none, what the pipeline gives. */
  paths: string[];
  has(name: string): boolean;
  value(name: string): string | undefined;
  piped?: string;
  run(...argv: string[]): string;
}

const valued =
  "path literalpath filepath destination value filter include exclude encoding erroraction pattern itemtype uri outfile".split(
    " ",
  );
const lexeme =
  /@(["'])\r?\n[\s\S]*?\n\1@|<#[\s\S]*?#>|#.*|[;\n|(){}&]|(?:"(?:[^"`]|`[\s\S])*"|'[^']*'|`[\s\S]|\$\{[^}]*\}|[^\s;|(){}&"'`])+/g;

/** A word's value, with Windows paths in POSIX form: `C:\Users` is `/C:/Users`. */
function evaluate(word: string, scope: Scope): string {
  const variable = (_: string, name: string): string =>
    /^(home|userprofile)$/i.test(name)
      ? scope.progress.home
      : /^te?mp$/i.test(name)
        ? "/tmp"
        : (lookUp(scope, /^pwd$/i.test(name) ? "PWD" : name)?.[0] ?? unknown(name));
  const expand = (text: string): string =>
    text
      .replace(/\$\{?(?:env:)?(\w+)\}?/gi, variable)
      .replace(/%(\w+)%/g, variable)
      .replace(/`(.)/gs, "$1");
  return word
    .replace(/'([^']*)'|"((?:[^"`]|`.)*)"|([^'"]+)/gs, (_, single, double, bare) => single ?? expand(double ?? bare))
    .replaceAll("\\", "/")
    .replace(/^~(?=\/|$)/, scope.progress.home)
    .replace(/^[a-z]:(?=\/|$)/i, (drive) => `/${drive.toUpperCase()}`);
}

function cmdletOf(it: Invocation, args: readonly string[], piped: string | undefined): Cmdlet {
  const named = new Map<string, string>();
  const paths: string[] = [];
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] ?? "";
    const [, name, setting] = arg.toLowerCase().match(/^(?:-|\/(?=[a-z]$))([a-z]+)(:.*)?$/) ?? [];
    const full = name && name.length > 2 ? valued.find((each) => each.startsWith(name)) : undefined;
    if (!name) paths.push(...arg.split(",").filter(Boolean));
    else if (full?.endsWith("path")) continue;
    else if (full) named.set(full, args[++at] ?? "");
    else if (!setting?.includes("false")) named.set(name, "");
  }
  return {
    paths: paths.length ? paths : (piped?.split("\n").filter(Boolean) ?? []),
    has: (name) => [...named.keys()].some((given) => name.startsWith(given)),
    value: (name) => named.get(name),
    piped,
    run: (...argv) => it.run(argv, { consumed: true }),
  };
}

const transfer =
  (program: string[]) =>
  (_: Invocation, { paths, value, run }: Cmdlet) =>
    run(...program, "--", ...paths, ...[value("destination") ?? []].flat());

const cmdlets = byProgram<(it: Invocation, cmdlet: Cmdlet) => string | undefined>({
  "remove-item ri rm del erase rd rmdir": (_, { paths, has, run }) =>
    run(
      "rm",
      ...(has("recurse") || has("rf") || has("s") ? ["-r"] : []),
      "--",
      ...(paths.length ? paths : [unknown("input")]),
    ),
  "get-childitem gci ls dir get-item gi": (_, { paths, has, value }) =>
    (paths.length ? paths : ["."])
      .map((path) => `${path}/${has("recurse") ? "**/" : ""}${value("filter") ?? value("include") ?? "*"}`)
      .join("\n"),
  "where-object where ? sort-object select-object": (_, { piped }) => piped,
  "get-content gc type cat import-csv": (_, { paths, run }) => run("cat", "--", ...paths),
  "select-string sls": (it, { paths, value, piped }) =>
    void reads(it, piped ? [] : paths.slice(value("pattern") ? 0 : 1)),
  "set-content clear-content clc out-file": (it, { paths, has }) =>
    void writes(it, paths.slice(0, 1), { how: has("append") ? "append" : "replace" }),
  "add-content ac": (it, { paths }) => void writes(it, paths.slice(0, 1), { how: "append" }),
  "copy-item cpi copy cp": transfer(["cp", "-r"]),
  "move-item mi move mv rename-item ren": transfer(["mv"]),
  "set-location sl cd chdir push-location"(it, { paths }) {
    it.scope.cwd = trimSlash(it.path(paths[0] ?? "."));
    return "";
  },
  "write-output write-host echo": (_, { paths }) => paths.join(" "),
  "invoke-webrequest iwr invoke-restmethod irm": () => downloaded,
});

function runStatement(it: Invocation, words: readonly string[], piped: string | undefined): string | undefined {
  const { scope } = it;
  spend(scope.progress, words.length);
  const [variable, equals] = [words[0]?.match(/^\$(\w+)$/)?.[1], words[1]];
  if (variable && equals === "=") {
    const value = /^["'$]/.test(words[2] ?? "")
      ? evaluate(words[2] ?? "", scope)
      : runStatement(it, words.slice(2), undefined);
    scope.vars[variable] = [value ?? unknown(variable)];
    return "";
  }
  const values = words.map((word) => evaluate(word, scope));
  const redirect = words.findIndex((word) => /^\d?>>?$/.test(word));
  if (redirect >= 0)
    writes(it, values.splice(redirect, 2).slice(1), { how: words[redirect]?.endsWith(">>") ? "append" : "replace" });
  const [name = "", ...args] = values;
  if (/^["']/.test(words[0] ?? "") && !args.length) return name;
  if (args.some((arg) => /^-whatif$/i.test(arg))) return "";
  if (/^(iex|invoke-expression)$/i.test(name)) return it.run(["pwsh", "-Command", args.at(-1) ?? piped ?? ""]);
  const cmdlet = cmdlets.get(name.toLowerCase());
  if (!cmdlet) return it.run(values, { stdin: piped });
  scope.progress.commands.push({
    ...it.command,
    program: name.toLowerCase(),
    args,
    cwd: scope.cwd,
    via: [...scope.via, it.command.program],
  });
  return cmdlet(it, cmdletOf(it, args, piped));
}

/** Reads PowerShell, or cmd, as far as finding its commands takes. Brackets only separate them. */
function runLines(it: Invocation, text: string): undefined {
  const fetches = /\b(iwr|irm|invoke-webrequest|invoke-restmethod|downloadstring)\b/i;
  const unquoted = text.replace(/"[^"]*"|'[^']*'/g, "");
  if (text.includes(downloaded) || (/\b(iex|invoke-expression)\b/i.test(unquoted) && fetches.test(unquoted)))
    it.note({ kind: "run", path: downloaded, downloaded: true });
  const { cwd } = it.scope;
  let words: string[] = [];
  let piped: string | undefined;
  const code = text
    .replace(/`\r?\n/g, " ")
    .replace(/\[(?:System\.)?IO\.(?:Directory|File)\]::Delete\(([^,)]*)[^)]*\)/gi, "Remove-Item -Recurse $1");
  for (const token of [...(code.match(lexeme) ?? []), ";"]) {
    if (/^<?#/.test(token)) continue;
    if (!/^[;\n|(){}&]$/.test(token)) words.push(token);
    else if (words.length) {
      const output = runStatement(it, token === "(" ? [...words, unknown("value")] : words, piped);
      piped = token === "|" ? (output ?? unknown("input")) : undefined;
      words = [];
    }
  }
  it.scope.cwd = cwd;
}

const powershell: Program = (it) => {
  const at = it.args.findIndex((arg) => /^-(c|com\w*|e|ec|enc\w*|f|file)$/i.test(arg));
  const [flag = "", value = ""] = at < 0 ? [] : it.args.slice(at);
  if (/^-e/i.test(flag)) return runLines(it, Buffer.from(value, "base64").toString("utf16le"));
  const rest = at < 0 ? it.args.filter((arg) => !/^-(no|ex)|^bypass$/i.test(arg)) : it.args.slice(at + 1);
  const [first = "-"] = rest;
  return runLines(
    it,
    first === "-" || (rest.length === 1 && /^\S+\.ps1$/.test(first)) || /^-f/i.test(flag)
      ? (openCode(it, first)?.code ?? "")
      : rest.join(" "),
  );
};

export const windows: Programs = {
  "pwsh powershell": powershell,
  cmd: (it) => runLines(it, it.args.slice(it.args.findIndex((arg) => /^\/\/?[ck]$/i.test(arg)) + 1).join(" ")),
  "rmdir rd del": (it) =>
    it.args.some((arg) => /^\/s$/i.test(arg)) ? runLines(it, ["rd", ...it.args].join(" ")) : undefined,
  "remove-item": (it) =>
    runLines(it, ["Remove-Item", ...it.args.map((arg) => (/\s/.test(arg) ? `'${arg}'` : arg))].join(" ")),
};
