import { parseRule } from "../../contract/matcher.ts";
import type { SettingsFile } from "../../engine/settings-file.ts";
import { isRecord } from "../../lib/text/text.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { writeTools } from "../../sdk/tools.ts";
import { analyse } from "../../shell/analyse.ts";
import { matches } from "../../shell/match.ts";
import { type Found, slugOf } from "./found.ts";

/** In the host's rules `//` is the root, `/` the project, and `./name` a name at any depth. */
const pathOf = (pattern: string): string =>
  pattern.startsWith("//") ? pattern.slice(1) : pattern.replace(/^\.\/(?=[^/]*\/?$)/, "").replace(/^\//, "./");

/** The guard's pattern for a Bash rule, if it has one that stops the same command. */
function commandPattern(written: string, { project, env }: Workspace): string | undefined {
  const words = written.replace(/:\*$/, " *").trim().split(/\s+/);
  // The guard's patterns allow any words after them, so `env` alone would also stop `env A=1 make`.
  if (/[|;&<>$`]/.test(written) || (words.length === 1 && !written.includes("*"))) return undefined;
  const pattern = words
    .flatMap((word, at) => {
      if (word === "*") return at ? "..." : word;
      if (!word.startsWith("-")) return word;
      // `rm -rf` is also `rm -f -r`, but `find -delete` is one option.
      return /^-[a-z]{2,3}\*?$/i.test(word)
        ? [...word.replace(/[-*]/g, "")].map((letter) => `-${letter}`)
        : word.replace(/(?<!=.*)\*$/, "");
    })
    .join(" ")
    .replace(/( \.\.\.)+$/, "");
  const sample = words.map((word) => (word === "*" ? "x" : word.replaceAll("*", ""))).join(" ");
  return analyse(sample, { cwd: project.root, env }).commands.some((command) => matches(pattern, command))
    ? pattern
    : undefined;
}

function convert(written: string, from: string, workspace: Workspace): Found {
  const { tool, pattern } = parseRule(written.trim());
  const left = { from, left: written, why: "the guard has no rule of this kind" };
  if (pattern === undefined) {
    const name = /^mcp__(?:(?!__).)+$/.test(tool) ? `${tool}__*` : tool;
    return /^[\w*.-]+$/.test(tool) ? { from, rule: { id: `no-${slugOf(tool)}`, tool: name, verdict: "deny" } } : left;
  }
  if (tool === "Read") return { from, list: "secrets", path: pathOf(pattern) };
  if (writeTools.some((name) => name === tool)) return { from, list: "protect", path: pathOf(pattern) };
  const match = tool === "Bash" && commandPattern(pattern, workspace);
  return match ? { from, rule: { id: `no-${slugOf(pattern)}`, match, verdict: "deny" } } : left;
}

/** `permissions.deny` of Claude Code's settings, as the guard's secrets, protected paths and rules. */
export function deniedIn({ value: { permissions } }: SettingsFile, workspace: Workspace): Found[] {
  const denied: unknown = isRecord(permissions) && permissions.deny;
  return (Array.isArray(denied) ? denied : [])
    .filter((rule) => typeof rule === "string")
    .map((rule) => convert(rule, "permissions.deny", workspace));
}
