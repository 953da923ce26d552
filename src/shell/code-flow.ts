// Whether a place in a program on disk runs, going by indentation, which every language's code has in practice.

const functionHeader =
  /^\s*(?:export |default |async |public |private |protected |static )*(?:(?:def|function\*?|sub) +(?:self\.)?([\w$]+)|(?:const|let|var) +([\w$]+)[^=]{0,80}= *(?:async *)?(?:function\b|\([^)]*\)[^=]{0,80}=>|\w+ *=>)|(?!(?:if|for|while|switch|catch|with)\b)([\w$]+) *\([^()]*\)[^=(){]{0,80}\{\s*$)/;
const handlerHeader =
  /\b(?:app|router|server|api|fastify|routes?)\.(?:get|post|put|patch|delete|all|use|route)\(|\b(?:createServer|serve)\(|^\s*(?:get|post|put|patch|delete) \0/;
const choiceHeader =
  /^\s*(?:\}? ?else ?|el|els)?if\b.*\b(?:args?|argv|ARGV|options|opts|flags|cmd|command|action|mode)\b|^\s*(?:case|when) \0|\.command\(\0/;
const loopHeader = /\b(?:for|foreach|while|until)\b|\.(?:forEach|map|each|each_\w+|times)\b/;

const indentOf = (line: string): number => line.search(/\S/);

/** The line that holds a place, and each line above it that opens a block around it. */
function linesAround(code: string, at: number): { line: string; start: number }[] {
  const found: { line: string; start: number }[] = [];
  let depth = Number.POSITIVE_INFINITY;
  const lineEnd = code.indexOf("\n", at);
  for (let end = lineEnd < 0 ? code.length : lineEnd; end > 0 && depth > 0; ) {
    const start = code.lastIndexOf("\n", end - 1) + 1;
    const line = code.slice(start, Math.min(end, start + 500));
    if (indentOf(line) >= 0 && indentOf(line) < depth && !/^\s*\)/.test(line)) {
      depth = indentOf(line);
      found.push({ line, start });
    }
    end = start - 1;
  }
  return found;
}

export const isInLoop = (code: string, at: number): boolean =>
  linesAround(code, at).some(({ line }) => loopHeader.test(line));

/**
 * False for a request's handler, a function that nothing calls, and a branch for an argument that is not given.
 * `code` has its strings set aside in `strings`.
 */
export function mayRun(
  code: string,
  strings: readonly string[],
  argv: readonly string[],
  at: number,
  hops = 0,
): boolean {
  const given = argv.map((arg) => arg.replace(/^-+|=.*/gs, "").replaceAll("-", "_"));
  const namesArgument = (text: string): boolean => {
    const spelled = text.replace(/\0(\d+)\0/g, (_, n) => ` ${strings[n]?.replace(/(?<=\w)-/g, "_")} `);
    return spelled.split(/\W+/).some((word) => word && given.includes(word));
  };
  for (const { line, start } of linesAround(code, at)) {
    if (handlerHeader.test(line)) return false;
    const isNegative = /\bnot\b|!|length|len\(/.test(line);
    if (choiceHeader.test(line) && !isNegative && !namesArgument(line)) return false;
    const name = line.match(functionHeader)?.slice(1).find(Boolean);
    if (!name) continue;
    const decorator = code.slice(Math.max(0, start - 300), start).match(/(?:^[ \t]*@.*\n)+$(?![\s\S])/m)?.[0] ?? "";
    if (/^(constructor|__init__|initialize|main|seed|run|handle|up)$/.test(name)) return true;
    if (/\.command\b/.test(decorator) && !decorator.includes("@click.command")) return namesArgument(decorator + name);
    const uses = [...code.matchAll(new RegExp(`(?<![\\w$])${name.replaceAll("$", "\\$")}(?![\\w$])`, "g"))]
      .map(({ index }) => index)
      .filter((index) => index < start || index > start + line.length);
    const isExport = (index: number): boolean =>
      /^\s*(module\.)?export/.test(linesAround(code, index).at(-1)?.line ?? "");
    return uses
      .slice(0, 5)
      .some((index) => !isExport(index) && (hops > 2 || mayRun(code, strings, argv, index, hops + 1)));
  }
  return true;
}
