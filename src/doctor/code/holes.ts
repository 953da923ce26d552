// Text that code builds has parts that are known only when it runs. Each stands in the text as a hole, which may
// carry the name of the variable that fills it.

export const hole = (name = ""): string => `\ue000${name}\ue001`;

/** The hook's input, the running script's folder and the top of the git worktree. */
export const eventHole = hole("@event");
export const folderHole = hole("@folder");
export const gitRootHole = hole("@git");

export const hasHole = (text: string): boolean => text.includes("\ue000");

export const fillHoles = (text: string, fill: (name: string) => string): string =>
  text.replace(/\ue000([^\ue000\ue001]*)\ue001/g, (_, name: string) => fill(name));

export const withoutHoles = (text: string): string => fillHoles(text, () => "");

/** For a message. */
export const shown = (text: string): string => fillHoles(text, (name) => (/^\w+$/.test(name) ? `$${name}` : "…"));

/** The name of the hole that `text` starts with, and what follows it. */
export function leadingHole(text: string): { name: string; rest: string } | undefined {
  const [, name, rest = ""] = text.match(/^\ue000([^\ue001]*)\ue001(.*)$/s) ?? [];
  return name === undefined ? undefined : { name, rest };
}
