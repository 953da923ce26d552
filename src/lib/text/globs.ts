import { choicesOf, pathFits } from "./wildcards.ts";

function anyOf(globs: readonly string[]): (path: string) => boolean {
  const patterns = globs.flatMap((glob) => {
    const plain = glob.replace(/^\.?\//, "").replace(/\/$/, "") || "**";
    const pattern = glob.replace(/\/$/, "").includes("/") ? plain : `**/${plain}`;
    return choicesOf(pattern.replace(/\\([*?[()])/g, "[$1]").replaceAll("\\]", "]"));
  });
  return (path) => patterns.some((pattern) => pathFits(pattern, path, { below: true, hiddenToo: true }));
}

/**
 * Tests paths from a project's top as a `.gitignore` would: a glob with no slash matches at any depth, and a folder
 * stands for all that it holds. `!` in front leaves files out. With no other glob, everything else matches.
 */
export function matcherOfGlobs(globs: readonly string[]): (path: string) => boolean {
  const wanted = globs.filter((glob) => !glob.startsWith("!"));
  const isWanted = anyOf(wanted);
  const isLeftOut = anyOf(globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.slice(1)));
  return (path) => (!wanted.length || isWanted(path)) && !isLeftOut(path);
}
