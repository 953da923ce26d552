import type { Env } from "../dirs.ts";
import { run } from "./run.ts";

/** Empty where there is no `ps`. */
async function ps(args: string[], env: Env): Promise<string> {
  return (await run(["ps", ...args], { cwd: "/", env: { PATH: `/bin:/usr/bin:${env.PATH}` }, timeoutMs: 5000 })).stdout;
}

/** A pid alone proves nothing: it may have gone to another program. */
export const commandLineOf = (pid: number, env: Env): Promise<string> =>
  ps(["-ww", "-o", "args=", "-p", String(pid)], env);

/** This process, its parent, and so on. */
export async function ancestry(env: Env): Promise<Set<number>> {
  const table = (await ps(["-A", "-o", "pid=", "-o", "ppid="], env)).matchAll(/(\d+) +(\d+)/g);
  const parents = new Map([...table].map(([, child, parent]) => [Number(child), Number(parent)]));
  const line = new Set([process.pid]);
  for (const member of line) line.add(parents.get(member) ?? 0);
  return line;
}
