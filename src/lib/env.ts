import type { Env } from "./dirs.ts";
import { isWindows } from "./paths.ts";

/**
 * An environment as it enters. Windows ignores the case of names, but a copy of `process.env` does not, so there they
 * all become upper case: `Path` is `PATH`. Of two spellings the later wins, as it should after `{ ...env, NAME }`.
 */
export function normalEnv(env: Env, windows = isWindows): Env {
  return windows ? Object.fromEntries(Object.entries(env).map(([name, value]) => [name.toUpperCase(), value])) : env;
}

/** A variable by a name that a user or an agent wrote, from an environment that `normalEnv` has seen. */
export const variableIn = (env: Env, name: string): string | undefined => env[isWindows ? name.toUpperCase() : name];
