import { type Answer, tellModel, tellUser } from "../../contract/answers.ts";
import { shortHash } from "../../lib/hash.ts";
import { logFailure } from "../../lib/log.ts";
import { visible } from "../../lib/text/text.ts";
import type { FeatureContext } from "../../sdk/feature.ts";
import type { ContextEntry } from "./config.ts";
import { readSources } from "./source.ts";

type Context = FeatureContext<"SessionStart" | "PreToolUse">;
type ContextAnswer = Answer<"tellModel" | "tellUser">;

/** At a session's start, the notes and the gates share the host's 10,000 characters. */
const budget = 4500;

const idOf = (entry: ContextEntry): string => shortHash(JSON.stringify(entry));

async function give(entries: readonly ContextEntry[], context: Context): Promise<ContextAnswer[]> {
  const { texts, problems } = await readSources(entries, context, budget);
  const headed = entries.flatMap(({ folder, file, run }, index) => {
    const heading = [folder && `For work in ${folder.join(", ")}`, file, run && `\`${run}\``]
      .filter(Boolean)
      .join(", ");
    return texts[index] ? [tellModel(heading ? `${heading}:\n${texts[index]}` : texts[index])] : [];
  });
  return [...headed, ...problems.map((problem) => tellUser(`Tenterhook left out some context: ${visible(problem)}`))];
}

/** Which folders' context the agent has had. It only serves compaction, so a broken database is no reason to give none. */
const givenSoFar = async ({ state, dirs }: Context): Promise<string[]> =>
  (await state.get<string[]>("given").catch(logFailure(dirs, "context"))) ?? [];

export async function inFolder(entries: readonly ContextEntry[], context: Context): Promise<ContextAnswer[]> {
  await context.state
    .set("given", [...(await givenSoFar(context)), ...entries.map(idOf)])
    .catch(logFailure(context.dirs, "context"));
  return give(entries, context);
}

export async function atStart(context: FeatureContext<"SessionStart">): Promise<ContextAnswer[]> {
  const { source } = context.event;
  const lost = source === "compact" ? await givenSoFar(context) : [];
  // A resumed conversation still holds what it was given, but a command's output has aged.
  const resumed = source === "resume" || source === "fork";
  const due = (entry: ContextEntry): boolean => (entry.folder ? lost.includes(idOf(entry)) : !resumed || !!entry.run);
  return give(context.config.context?.filter(due) ?? [], context);
}
