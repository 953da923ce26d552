import { lazy } from "../../lib/memo.ts";
import { secretsIn } from "../../lib/secrets/find.ts";
import { searchOf } from "../../lib/secrets/known.ts";
import type { Secret } from "../../lib/secrets/search.ts";
import { looksRandom } from "../../lib/secrets/values.ts";
import { stringsIn } from "../../lib/text/text.ts";
import type { Call } from "../../sdk/call.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { secretValues } from "../guard/api.ts";

const madeUp = lazy(() => import("./made-up.ts"));

export type Finder = (text: string) => Promise<Secret[]>;

export const filesOf = (call?: Call): string[] =>
  call?.kind === "shell"
    ? call.analysis.effects.flatMap((effect) => ("path" in effect ? effect.path : []))
    : call && "paths" in call
      ? call.paths
      : [];

/** Docs can hold a real secret too. So a provider's token stays masked there, and so does a value that a machine made. */
const mayBeExample = ({ known, byName, name }: Secret, value: string): boolean =>
  !known && (byName || name.endsWith("password")) && (value.length < 16 || !looksRandom(value));

/** Finds what the model may not see in a workspace. The model wrote the input of `call`, and so has seen what that holds. */
export async function finderFor(workspace: Workspace, call?: Call): Promise<Finder> {
  const typed = lazy(() => stringsIn(call?.input).join("\n"));
  const { project, env, config } = workspace;
  const search = searchOf(await secretValues(workspace));
  return async (text) => {
    const found = secretsIn(text, search).filter(({ name }) => !config.masking?.ignore?.includes(name));
    // Git searches line by line, so a value that is wrapped goes by its longest line.
    const textOf = ({ start, end }: Secret): string =>
      text
        .slice(start, end)
        .split(/[\r\n]+/)
        .reduce((longest, line) => (line.length > longest.length ? line : longest));
    const doubtful = found.filter((secret) => secret.doubtful);
    if (!doubtful.length) return found;
    const own = new Set([...new Set(doubtful.map(textOf))].slice(0, 100).filter((value) => typed().includes(value)));
    const rest = doubtful.filter((secret) => !own.has(textOf(secret)));
    const committedIn = async (kind: "tests" | "docs", secrets: Secret[]): Promise<Set<string> | undefined> =>
      project.repo && (await madeUp()).inCommitted(kind, secrets.map(textOf), filesOf(call), project.repo, env);
    const examples = rest.filter((secret) => mayBeExample(secret, textOf(secret)));
    const exempt = [own, ...(await Promise.all([committedIn("tests", rest), committedIn("docs", examples)]))];
    return found.filter((secret) => !secret.doubtful || !exempt.some((values) => values?.has(textOf(secret))));
  };
}
