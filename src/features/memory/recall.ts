import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { type Answer, tellModel, tellUser } from "../../contract/answers.ts";
import { attempt } from "../../lib/errors.ts";
import { logFailure } from "../../lib/log.ts";
import { plural } from "../../lib/text/text.ts";
import type { FeatureContext, FeatureExtras } from "../../sdk/feature.ts";
import type { BaseContext } from "../../sdk/hook.ts";
import { fromPerson } from "../messages/api.ts";
import { notesOnPaths, pathsIn, projectPath } from "./by-path.ts";
import { notesOnPrompt } from "./by-prompt.ts";
import { type Candidate, type Claim, fit, withNewerRivals } from "./entries.ts";
import { notesIn } from "./notes.ts";
import { freshContext, sliceFor } from "./slice.ts";

type Context = BaseContext & FeatureExtras;

const recallBudget = 2000;
const recalledAtOnce = 3;

/** Each agent has a context of its own, and a clear or a compaction begins another. */
async function claimIn({ dirs, state, session, firstTime }: Context): Promise<Claim> {
  const begun = await state.get<number>("context").catch(logFailure(dirs, "memory"));
  return (passage) => firstTime(`${session.agent?.id ?? ""}\0${begun}\0${passage}`);
}

export async function atStart(context: FeatureContext<"SessionStart">): Promise<Answer<"tellModel" | "tellUser">[]> {
  const { event, session, state, firstTime } = context;
  if (event.source !== "resume" && event.source !== "fork")
    await state.set("context", Date.now()).catch(logFailure(context.dirs, "memory"));
  const [remember, isNew] = [await claimIn(context), freshContext()];
  const claim: Claim = (passage) => {
    remember(passage);
    return isNew(passage);
  };
  const { text, untrusted } = await sliceFor(context, { session: session.id, claim });
  const notice = `Tenterhook: the agent was not given ${plural(untrusted, "note")} in .tenterhook/memory, as this project is not trusted. Read them with \`tenterhook memory list\`, then run \`tenterhook trust\`.`;
  return [...(text ? [tellModel(text)] : []), ...(untrusted && firstTime("untrusted") ? [tellUser(notice)] : [])];
}

async function recall(
  context: Context,
  offers: Candidate[],
  subject: string,
): Promise<Answer<"tellModel"> | undefined> {
  if (!offers.length) return undefined;
  const budget = Math.min(recallBudget, context.config.memory?.budget ?? recallBudget);
  const heading = `Notes from earlier sessions that concern ${subject}:`;
  const { trusted } = await notesIn(context, true);
  const entries = await fit(
    await withNewerRivals(offers, trusted),
    budget - heading.length,
    await claimIn(context),
    recalledAtOnce,
  );
  return entries.length ? tellModel([heading, ...entries.map(({ line }) => line)].join("\n")) : undefined;
}

/** The session's folder may be reached through a link, and the project's root never is. */
function fromRoot({ cwd, root }: Context, paths: string[]): string[] {
  const inside = (path: string): string => projectPath(root, path);
  const real = attempt(() => realpathSync.native(cwd)) ?? cwd;
  return paths.map((path) => inside(resolve(real, projectPath(cwd, resolve(cwd, path)))));
}

/** What a person asks for stands at the start or the end of a long prompt. The rest is pasted. */
const gistOf = (prompt: string): string =>
  prompt.length > 3000 ? `${prompt.slice(0, 1500)}\n${prompt.slice(-1500)}` : prompt;

export async function onPrompt(context: FeatureContext<"UserPromptSubmit">): Promise<Answer<"tellModel"> | undefined> {
  const { prompt = "" } = context.event;
  if (!fromPerson(prompt, context.env)) return undefined;
  const { trusted } = await notesIn(context);
  const gist = gistOf(prompt);
  const matches = await notesOnPrompt(trusted, gist);
  const named = (await notesOnPaths(trusted, fromRoot(context, pathsIn(gist))))
    .filter((note) => note.paths.length && !matches.some((match) => match.note === note))
    .map((note) => ({ note }));
  return recall(context, [...matches, ...named].slice(0, recalledAtOnce), "this prompt");
}

export async function onTouch(context: Context, paths: string[]): Promise<Answer<"tellModel"> | undefined> {
  const { trusted } = await notesIn(context, true);
  const offers = (await notesOnPaths(trusted, fromRoot(context, paths.slice(0, 20)))).map((note) => ({ note }));
  return recall(context, offers.slice(0, 2 * recalledAtOnce), paths.length > 1 ? "these paths" : "this path");
}
