import { posix } from "node:path";
import { attempt } from "../../lib/errors.ts";
import { ancestors } from "../../lib/git/repo.ts";
import { joinPath } from "../../lib/paths.ts";
import { isRecord, shellQuote } from "../../lib/text/text.ts";
import { nameFits } from "../../lib/text/wildcards.ts";
import { entriesUnder } from "../glob.ts";
import { type Invocation, inFolder, type Program, type Programs } from "../invocation.ts";
import { has, lastValue, type Options, parseOptions, setOf, valuesOf } from "../options.ts";
import { contentOf } from "../scope.ts";
import { isKnown } from "../unknown.ts";
import { runCode, runFile } from "./interpreters.ts";
import { entering } from "./shells.ts";

interface Package {
  folder: string;
  name: unknown;
  scripts: Record<string, unknown>;
}

function packageAt(it: Invocation, folder: string): Package | undefined {
  const text = contentOf(it.scope, joinPath(folder, "package.json"));
  const manifest: unknown = text && attempt(() => JSON.parse(text));
  return isRecord(manifest)
    ? { folder, name: manifest.name, scripts: isRecord(manifest.scripts) ? manifest.scripts : {} }
    : undefined;
}

function nearestPackage(it: Invocation, cwd: string): Package | undefined {
  for (const folder of isKnown(cwd) ? ancestors(cwd) : []) {
    const found = packageAt(it, folder);
    if (found) return found;
  }
  return undefined;
}

/** The packages that a command is for: the nearest, or those of its workspaces that the options pick. */
function packagesFor(it: Invocation, cwd: string, picks: string[]): Package[] {
  const nearest = nearestPackage(it, cwd);
  if (!nearest || !picks.length) return nearest ? [nearest] : [];
  return entriesUnder(nearest.folder, 60)
    .filter(({ entry, path }) => entry.name === "package.json" && posix.dirname(path) !== nearest.folder)
    .flatMap(({ path }) => packageAt(it, posix.dirname(path)) ?? [])
    .filter(({ folder, name }) =>
      picks.some(
        (pick) =>
          nameFits(pick.replace(/^\.\.\.|\.\.\.$/g, ""), String(name)) ||
          nameFits(joinPath(nearest.folder, pick), folder),
      ),
    );
}

/** Follows a package's script, with its `pre` and `post`. False if it has none of that name. */
function runScript(it: Invocation, { folder, scripts }: Package, name: string, extra: readonly string[]): boolean {
  for (const step of [`pre${name}`, name, `post${name}`]) {
    const line = scripts[step];
    const changes =
      typeof line === "string" && entering(it.scope, `${folder}/package.json#${step}`, `the "${step}" script`);
    if (changes)
      it.shell([line, ...(step === name ? extra.map(shellQuote) : [])].join(" "), {
        ...changes,
        cwd: folder,
        args: ["sh"],
      });
  }
  return typeof scripts[name] === "string";
}

const valued = "--prefix -C --dir --cwd --workspace --filter -F --registry --loglevel -p --package -c --call --cache";

/** The program that a package installs, going by the usual names: `@acme/tool`, `@acme/cli` and `netlify-cli`. */
const programOf = (spec: string): string =>
  spec
    .replace(/(?<=.)[@#][^/]*$|(-\d[\d.]*)?\.(tgz|git)$/g, "")
    .replace(/^@([\w-]+)\/([\w.-]+)$/, (_, scope, name) => (name === "cli" ? scope : name))
    .replace(/^(firebase|netlify|eas|contentful|appwrite|twilio)-(cli|tools)$/, "$1");

/** `npx name@version args` and its like. */
function runPackage(it: Invocation, args: readonly string[], cwd = it.scope.cwd): string {
  const options = parseOptions(args, valued, true);
  const [name, ...rest] = options.operands;
  const line = lastValue(options, "-c --call");
  if (line !== undefined) return it.shell([line, ...options.operands].join(" "), { cwd });
  const program = name && programOf(name);
  return program ? it.run([program, ...rest.slice(rest[0] === "--" ? 1 : 0)], { cwd }) : "";
}

const ownCommands =
  "add remove rm update up upgrade publish pack link unlink audit outdated why list ls init create info view config cache store help";

function picksOf(options: Options, program: string): string[] {
  const every = has(options, "--workspaces -ws --recursive") || (program === "pnpm" && has(options, "-r"));
  const named = valuesOf(options, `--workspace --filter -F${program === "npm" ? " -w" : ""}`);
  return named.length || !every ? named : ["*"];
}

const manager: Program = (it) => {
  const { program } = it.command;
  const takesValue = program === "npm" ? `${valued} -w` : valued;
  const all = parseOptions(it.args, takesValue);
  const picks = picksOf(all, program);
  const cwd = inFolder(it, lastValue(all, "--prefix -C --dir --cwd")).cwd ?? it.scope.cwd;
  let words = parseOptions(it.args, takesValue, true).operands;
  if (program === "yarn" && words[0] === "workspace") picks.push(...words.splice(0, 2).slice(1));
  const [action = "install"] = words;
  if (/^(exec|x|dlx)$/.test(action)) return runPackage(it, words.slice(1), cwd);
  if (has(all, "--help --dry-run") && all.dashes === undefined) return undefined;
  if (/^(install|i|ci)$/.test(action)) {
    if (all.operands.length > 1 || has(all, "--ignore-scripts")) return undefined;
    for (const found of packagesFor(it, cwd, []))
      for (const name of ["install", "prepare"]) runScript(it, found, name, []);
    return undefined;
  }
  const explicit = /^(run|run-script)$/.test(action);
  if (explicit) words = parseOptions(words.slice(1), takesValue, true).operands;
  else if (program === "npm" ? !/^(t|test|start|stop|restart)$/.test(action) : setOf(ownCommands).has(action))
    return undefined;
  const [name, ...rest] = words;
  if (!name || (program === "bun" && action === "test")) return undefined;
  const extra =
    program === "npm" ? all.operands.slice(explicit ? 2 : 1) : rest.filter((word, at) => at || word !== "--");
  const ran = packagesFor(it, cwd, picks).filter((found) => runScript(it, found, name === "t" ? "test" : name, extra));
  if (ran.length || program === "npm") return undefined;
  return program === "bun" && name.includes(".") ? runFile(it, "js", words) : it.run(words, { cwd });
};

export const packages: Programs = {
  "npm pnpm yarn": manager,
  bun(it) {
    const code = lastValue(parseOptions(it.args, "-e --eval -p --print", true), "-e --eval -p --print");
    return code === undefined ? manager(it) : runCode(it, "js", { code });
  },
  "npx pnpx bunx": (it) => runPackage(it, it.args),
  corepack: (it) => it.run(it.args),
  "npm-run-all run-s run-p"(it) {
    const found = nearestPackage(it, it.scope.cwd);
    const { operands } = parseOptions(it.args);
    for (const name of Object.keys(found?.scripts ?? {}))
      if (found && operands.some((pattern) => nameFits(pattern, name))) runScript(it, found, name, []);
  },
};
