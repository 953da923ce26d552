import { dirname, extname, join } from "node:path";
import { parse as parseJsonc } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { attempt } from "../../lib/errors.ts";
import { listFolder, readText, statOf } from "../../lib/fs/files.ts";
import { ancestors } from "../../lib/git/repo.ts";

/** A tool as one folder of the project has set it up. */
export interface Setup {
  program: "prettier" | "biome" | "oxfmt" | "dprint" | "ruff" | "black" | "gofmt" | "rustfmt";
  /** The file that configures it. */
  config: string;
  /** What goes before the file's name. */
  args: string[];
}

/** Looks at one folder, of which it is given the names. */
type Detector = (folder: string, names: string[], file: string) => Setup | undefined;

const textIn = (folder: string, name: string): string =>
  (statOf(join(folder, name))?.isFile() && attempt(() => readText(join(folder, name)))) || "";

// biome-ignore lint/suspicious/noExplicitAny: other tools' settings, of which only the presence of a key is read
const tomlIn = (folder: string, name: string): any => attempt(() => parseToml(textIn(folder, name)));

const setupOf = (program: Setup["program"], folder: string, name: unknown, ...args: string[]): Setup | undefined =>
  typeof name === "string" && name ? { program, config: join(folder, name), args } : undefined;

const prettier: Detector = (folder, names) => {
  const own = names.find((name) =>
    /^(\.prettierrc(\.(json5?|ya?ml|toml|[cm]?[jt]s))?|prettier\.config\.[cm]?[jt]s)$/.test(name),
  );
  const manifest = parseJsonc(textIn(folder, "package.json"))?.prettier && "package.json";
  return setupOf("prettier", folder, own ?? manifest, "--write", "--ignore-unknown");
};

const biome =
  (part: "formatter" | "linter"): Detector =>
  (folder, names) => {
    const name = names.find((candidate) => /^\.?biome\.jsonc?$/.test(candidate));
    if (!name || parseJsonc(textIn(folder, name))?.[part]?.enabled === false) return undefined;
    const verb = part === "formatter" ? "format" : "check";
    return setupOf("biome", folder, name, verb, "--write", "--no-errors-on-unmatched");
  };

/** Oxfmt needs no config file, so depending on it counts too. */
const oxfmt =
  (by: "config" | "dependency"): Detector =>
  (folder, names) => {
    const name =
      by === "config"
        ? names.find((candidate) => /^(\.oxfmtrc\.jsonc?|oxfmt\.config\.m?ts)$/.test(candidate))
        : parseJsonc(textIn(folder, "package.json"))?.devDependencies?.oxfmt && "package.json";
    return setupOf("oxfmt", folder, name, "--no-error-on-unmatched-pattern");
  };

/** Its plugins decide which files it formats, and it leaves the others alone. */
const dprint: Detector = (folder, names) =>
  setupOf(
    "dprint",
    folder,
    names.find((name) => /^\.?dprint\.jsonc?$/.test(name)),
    "fmt",
    "--allow-no-files",
  );

const general = [oxfmt("config"), prettier, dprint, oxfmt("dependency")];

function ruffConfig(folder: string, names: string[]): { name?: string; formats: boolean } {
  const own = names.find((name) => /^\.?ruff\.toml$/.test(name));
  const settings = own ? tomlIn(folder, own) : tomlIn(folder, "pyproject.toml")?.tool?.ruff;
  return { name: own ?? (settings && "pyproject.toml"), formats: Boolean(settings?.format) };
}

/** Without these, Ruff ignores its own excludes for a file that is named, and leaves a cache in the project. */
const ruffFlags = ["--force-exclude", "--no-cache", "--quiet"];

const ruffFixes: Detector = (folder, names) =>
  setupOf("ruff", folder, ruffConfig(folder, names).name, "check", "--fix-only", "--no-unsafe-fixes", ...ruffFlags);

/** Many projects lint with Ruff and format with Black. */
const python: Detector = (folder, names) => {
  const ruff = ruffConfig(folder, names);
  const black = tomlIn(folder, "pyproject.toml")?.tool?.black;
  const commitHooks = textIn(folder, ".pre-commit-config.yaml");
  const hookWith = (id: RegExp): string | undefined => (id.test(commitHooks) ? ".pre-commit-config.yaml" : undefined);
  const ruffHook = hookWith(/^[\s-]*id: *ruff-format\b/m);
  const blackConfig = black ? "pyproject.toml" : hookWith(/^[\s-]*id: *black\b/m);
  if (ruff.formats || ruffHook || !blackConfig)
    return setupOf("ruff", folder, ruff.name ?? ruffHook, "format", ...ruffFlags);
  // For a file that is named, Black heeds only its force-exclude. A pattern of several lines is a verbose one.
  const excludes = ["exclude", "extend-exclude", "force-exclude"]
    .flatMap((key) => (black?.[key] ? [String(black[key]).replace("(?x)", "")] : []))
    .map((pattern) => (pattern.includes("\n") ? `(?:${pattern}\n)` : `(?-x:${pattern})`));
  const excluded = excludes.length ? [`--force-exclude=${excludes.join("|")}`] : [];
  return setupOf("black", folder, blackConfig, "--quiet", ...excluded);
};

const gofmt: Detector = (folder, names) => setupOf("gofmt", folder, names.includes("go.mod") && "go.mod", "-w");

/** On its own, rustfmt takes every file for the 2015 edition. */
const rustfmt: Detector = (folder, names, file) => {
  const name = names.find((candidate) => /^(Cargo|\.?rustfmt)\.toml$/.test(candidate));
  const edition = (name ? ancestors(dirname(file)) : [])
    .map((above) => tomlIn(above, "Cargo.toml"))
    .flatMap((manifest) => [manifest?.package?.edition, manifest?.workspace?.package?.edition])
    .find((value) => typeof value === "string");
  return setupOf("rustfmt", folder, name, ...(edition ? [`--edition=${edition}`] : []));
};

const languages: { extensions: RegExp; formatters: Detector[]; fixers: Detector[] }[] = [
  { extensions: /^\.pyi?$/, formatters: [python, dprint], fixers: [ruffFixes] },
  { extensions: /^\.go$/, formatters: [gofmt], fixers: [] },
  { extensions: /^\.rs$/, formatters: [rustfmt], fixers: [] },
  {
    extensions: /^\.([cm]?[jt]s|[jt]sx|jsonc?|css|graphql|gql)$/,
    formatters: [biome("formatter"), ...general],
    fixers: [biome("linter")],
  },
  { extensions: /^/, formatters: general, fixers: [] },
];

/** Whether a folder sets up a formatter for any kind of file. */
export function hasFormatter(folder: string): boolean {
  const names = listFolder(folder);
  return languages.some(({ formatters }) => formatters.some((detector) => detector(folder, names, join(folder, "_"))));
}

/** The folders from the file's own up to the top of its worktree. */
export const foldersAbove = (file: string, root: string): string[] =>
  ancestors(dirname(file)).filter((folder) => folder.length >= root.length);

/** The tool that the nearest folder sets up for this kind of file. */
export function detect(role: "formatters" | "fixers", file: string, root: string): Setup | undefined {
  const detectors = languages.find(({ extensions }) => extensions.test(extname(file)))?.[role] ?? [];
  for (const folder of detectors.length ? foldersAbove(file, root) : []) {
    const names = listFolder(folder);
    for (const detector of detectors) {
      const setup = detector(folder, names, file);
      if (setup) return setup;
    }
  }
  return undefined;
}
