import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Dirs, Env } from "../../../lib/dirs.ts";
import { findProgram } from "../../../lib/process/programs.ts";
import { buildId, installedDir, packageDir } from "../../../lib/self.ts";
import { shellQuote } from "../../../lib/text/text.ts";

export const relayFile = (dirs: Dirs): string => join(dirs.data, "relay.sh");

/** The relay with its placeholders filled in. The values are words of the shell. */
export const filledRelay = (template: string, values: Record<string, string>): string =>
  template.replace(/@([A-Z]+)@/g, (_, name: string) => values[name] ?? "''");

/** The relay, with this machine's paths in it: the hook's PATH may lack them. */
export function relayScript(dirs: Dirs, env: Env, node: string): string {
  const tool = (name: string): string => findProgram(name, { PATH: `/bin:/usr/bin:${env.PATH}` }) ?? name;
  const values: Record<string, string> = {
    NODE: node,
    CLI: join(installedDir(dirs), "dist/cli.cjs"),
    DD: tool("dd"),
    SLEEP: tool("sleep"),
    BUILD: buildId(),
  };
  const words = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, shellQuote(value)]));
  return filledRelay(readFileSync(join(packageDir, "dist/relay.template.sh"), "utf8"), words);
}
