import { join, posix } from "node:path";

// A path takes one form where it enters: absolute, with forward slashes. On Windows that is `C:/Users/x`, with the
// drive in upper case, or `//server/share/x`. Node, git and Git Bash all accept it. Nothing here looks at the disk:
// `fs/real-path.ts` finds links and the disk's own spelling.

export const isWindows: boolean = process.platform === "win32";

/** The same for names that differ only in letter case, or in whether their accents are composed. */
export const foldName = (name: string): string => name.normalize("NFC").toLowerCase();

/** A drive as Windows, a file URL, an administrative share, Git Bash, Cygwin and WSL spell it. */
const drive =
  /^(?:(?:\/\/[?.]\/|\/)?([a-z]):|\/\/(?:localhost|127\.0\.0\.1)\/([a-z])\$|(?:\/cygdrive|\/mnt)?\/([a-z]))(?=\/|$)/i;
const windowsRoot = /^(?:[A-Z]:|\/\/[^/]+\/[^/]+)(?=\/|$)/;

function windowsSpelling(path: string): string {
  const rooted = path
    .replaceAll("\\", "/")
    .replace(/^\/\/[?.]\/UNC\//i, "//")
    .replace(drive, (_, a, b, c) => `${(a ?? b ?? c).toUpperCase()}:`);
  return rooted.length === 2 && rooted[1] === ":" ? `${rooted}/` : rooted;
}

function resolveOnWindows(base: string, given: string): string {
  const from = windowsSpelling(base);
  const fromRoot = from.match(windowsRoot)?.[0] ?? "";
  // `\x` is on the current drive. `/x` stays, for it is Git Bash's own `/tmp` or `/dev`.
  const path = windowsSpelling(/^\\(?!\\)/.test(given) ? fromRoot + given : given);
  const [, letter = "", onDrive] = path.match(/^([a-z]:)([^/].*)/is) ?? [];
  const folder = !letter || letter.toUpperCase() === fromRoot ? from : letter.toUpperCase();
  const whole = path[0] === "/" || windowsRoot.test(path) ? path : `${folder.replace(/\/$/, "")}/${onDrive ?? path}`;
  const root = whole.match(windowsRoot)?.[0] ?? "";
  const rest = posix.resolve("/", `.${whole.slice(root.length) || "/"}`);
  // Windows drops the dots and spaces that end a name, and `::$DATA` is the file itself.
  const plain = rest.replace(/::\$DATA$/i, "").replace(/(?<=[^/. ])[. ]+(?=\/|$)/g, "");
  return root[0] === "/" && plain === "/" ? root : root + plain;
}

export interface PathRules {
  /** A path from Node, a host or a variable, in the one form. A relative one stays relative. */
  slashed(path: string): string;
  isAbsolutePath(path: string): boolean;
  /** `path`, in any of its spellings, from the absolute folder `base`. It has no `..` and no final slash. */
  resolvePath(base: string, path: string): string;
  /** Whether `path` is `folder` or lies in it. Windows ignores letter case; elsewhere, compare results of `realPath`. */
  within(folder: string, path: string): boolean;
  /** The path from `folder`, with forward slashes. Empty for the folder itself, and undefined outside it. */
  pathWithin(folder: string, path: string): string | undefined;
}

export function pathRules(windows: boolean): PathRules {
  const resolvePath = windows ? resolveOnWindows : posix.resolve;
  const keyOf = (path: string): string => (windows ? foldName(windowsSpelling(path)) : path);
  const within = (folder: string, path: string): boolean => {
    const [outer, inner] = [keyOf(folder), keyOf(path)];
    return inner === outer || inner.startsWith(outer.endsWith("/") ? outer : `${outer}/`);
  };
  const names = (path: string): string[] => path.split("/").filter(Boolean);
  return {
    slashed: windows ? windowsSpelling : (path) => path,
    isAbsolutePath: (path) => path[0] === "/" || (windows && /^([a-z]:([\\/]|$)|\\)/i.test(path)),
    resolvePath,
    within,
    pathWithin(folder, path) {
      const [outer, inner] = [resolvePath(folder, "."), resolvePath(folder, path)];
      return within(outer, inner) ? names(inner).slice(names(outer).length).join("/") : undefined;
    },
  };
}

export const { slashed, isAbsolutePath, resolvePath, within, pathWithin }: PathRules = pathRules(isWindows);

/** Like `join`, in the one form. */
export const joinPath = (...parts: string[]): string => slashed(join(...parts));
