import { type Answer, tellModel, tellUser } from "../../../contract/answers.ts";
import { visible } from "../../../lib/text/text.ts";
import type { FeatureContext } from "../../../sdk/feature.ts";
import { fromPerson } from "../../messages/api.ts";
import { readSources, type Source } from "../source.ts";
import { lastError } from "./last-error.ts";

const budget = 8000;

/** A word of its own: not in an address, a path such as `@src/app.ts`, a package's scope, or code. */
function namesIn(prompt: string): string[] {
  const prose = prompt.replace(/```.*?```|`[^`\n]*`/gs, " ");
  const mentions = prose.matchAll(/(?<![^\s(["'])@([\p{L}\p{N}_-]+)(?![\p{L}\p{N}_/@-]|\.[\p{L}\p{N}])/gu);
  return [...new Set([...mentions].map(([, name = ""]) => name.toLowerCase()))];
}

export async function expand(context: FeatureContext<"UserPromptSubmit">): Promise<Answer<"tellModel" | "tellUser">[]> {
  const { event, policy } = context;
  // Layer by layer: a merge would mix one layer's `text` with another's `run`.
  const written = policy.layers.flatMap(({ config }) => Object.entries(config.shortcuts ?? {}));
  const known = new Map<string, Source>(written.map(([name, source]) => [name.replace("@", "").toLowerCase(), source]));
  const names = namesIn(event.prompt).filter((name) => known.has(name) || name === "last-error");
  // An agent writes much of a task notice, and must not start commands with it.
  if (!names.length || !fromPerson(event.prompt, context.env)) return [];
  const sources = await Promise.all(names.map(async (name) => known.get(name) ?? { text: await lastError(context) }));
  const { texts, problems } = await readSources(sources, context, budget);
  return [
    ...names.map((name, index) =>
      tellModel(`The user's shortcut @${name} stands for:\n${texts[index] || "(nothing)"}`),
    ),
    ...problems.map((problem) => tellUser(`Tenterhook could not expand a shortcut: ${visible(problem)}`)),
  ];
}
