import { lazy } from "../../lib/memo.ts";
import { secretsIn } from "../../lib/secrets/find.ts";
import { searchOf } from "../../lib/secrets/known.ts";
import type { Secret } from "../../lib/secrets/search.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { secretValues } from "../guard/api.ts";

const madeUp = lazy(() => import("./made-up.ts"));

export type Finder = (text: string) => Promise<Secret[]>;

/** Finds what the model may not see in a workspace. `typed` is text that the model wrote, and so has seen. */
export async function finderFor(workspace: Workspace, typed = (): string => ""): Promise<Finder> {
  const { project, env, config } = workspace;
  const search = searchOf(await secretValues(workspace));
  return async (text) => {
    const found = secretsIn(text, search).filter(({ name }) => !config.masking?.ignore?.includes(name));
    const textOf = ({ start, end }: Secret): string => text.slice(start, end);
    const doubtful = found.filter((secret) => secret.doubtful).map(textOf);
    if (!doubtful.length) return found;
    const own = new Set([...new Set(doubtful)].slice(0, 100).filter((value) => typed().includes(value)));
    const rest = doubtful.filter((value) => !own.has(value));
    const tested = project.repo && (await (await madeUp()).inCommittedTests(rest, project.repo, env));
    return found.filter((secret) => !secret.doubtful || !(own.has(textOf(secret)) || tested?.has(textOf(secret))));
  };
}
