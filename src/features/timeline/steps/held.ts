import { type Answer, ask, deny, tellUser } from "../../../contract/answers.ts";
import { answersOf, type Outcome } from "../../../contract/outcome.ts";
import { visible } from "../../../lib/text/text.ts";
import type { FeatureContext } from "../../../sdk/feature.ts";
import type { BaseContext } from "../../../sdk/hook.ts";
import { counter, type Store, setCounter } from "../store/database.ts";
import type { Reach } from "./open-calls.ts";
import type { Saved } from "./save-first.ts";

// Saving only needs more time, so a call that is ahead of it is first sent back to the agent, which disturbs nobody.
// Then the person decides. With nobody to ask it is sent back until saving is done: each try takes that further.

export type BeforeCall = FeatureContext<"PreToolUse" | "PreSkillShellCommand"> & { outcome: Outcome };

const rule = "timeline.behind";
const refusals = [1, 2, 3];

const acceptance = ({ session }: BaseContext): string => `unsaved ${session.id}`;

/** A program has run over an unsaved worktree, so the session is not asked about that again. */
export const noteAccepted = (store: Store, context: BaseContext): void => setCounter(store, acceptance(context), 1);

/** Asks the person, if there is one. */
export function askPerson(
  { session, event, outcome }: BeforeCall,
  reason: string,
  rule: string,
): Answer<"ask">[] | undefined {
  if (!session.attended || !session.canAsk || event.hook_event_name !== "PreToolUse") return undefined;
  // A decision from here takes the place of the asks so far, so ours has to carry theirs.
  return [...answersOf(outcome, "ask"), ask(`${reason} (${rule})`, rule)];
}

/** What to answer for a call when not all that it may destroy is saved. */
export function answersWhenBehind(
  store: Store,
  context: BeforeCall,
  { roots, named, globs, saved: paths }: Reach,
  saved: Exclude<Saved, "all">,
): Answer<"deny" | "ask" | "tellUser">[] {
  const lacksNamed = saved === "nothing" && paths.length > 0;
  const what = lacksNamed ? "the files that this call names" : visible(roots.join(" and "));
  const behind = `Tenterhook is still saving ${what}`;
  const refuse = (advice: string): Answer<"deny">[] => [
    deny(`${behind}, so the call did not run. ${advice} (${rule})`, rule),
  ];
  if (lacksNamed || (saved !== "enough" && !counter(store, acceptance(context)))) {
    const key = lacksNamed ? [...named, ...globs] : roots;
    if (refusals.some((count) => context.firstTime(`behind ${count} ${key}`)))
      return refuse("Make the same call again.");
    return (
      askPerson(context, `${behind}, so \`undo\` may not bring them back.`, rule) ??
      refuse(lacksNamed ? "Try again, with fewer files at once." : "Saving goes on: run `sleep 60`, and try again.")
    );
  }
  if (!context.firstTime(`behind ${saved === "enough"}`)) return [];
  return [tellUser(`${behind}. Until that is done, \`undo\` may lack some of its files.`)];
}
