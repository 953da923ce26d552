import { randomHex } from "../../lib/hash.ts";
import type { Workspace } from "../../sdk/feature.ts";
import type { Session } from "../../sdk/hook.ts";
import { type State, stateOf } from "../../store/state.ts";

// The person can answer the host's prompt before its PermissionRequest hook has held the call. So whoever sees a prompt
// end records that first and then withdraws, and the hook holds first and then looks here: one of them finds the other.

type InSession = Pick<Workspace, "dirs"> & { session: Session };

/** Shared by the session's agents, since an interrupt ends the prompts of them all. */
const stateFor = ({ dirs, session }: InSession): State =>
  stateOf(dirs, ["approvals.prompts", session.host, session.id]);

/** Changes each time that all prompts are closed. */
const generationOf = async (state: State): Promise<string> => (await state.get<string>("generation")) ?? "";

export async function openPrompt(context: InSession, call: string): Promise<void> {
  const state = stateFor(context);
  await state.set(`call ${call}`, await generationOf(state));
}

export async function isPromptOpen(context: InSession, call: string): Promise<boolean> {
  const state = stateFor(context);
  return (await state.get<string>(`call ${call}`)) === (await generationOf(state));
}

/** True if the call had a prompt. */
export async function closePrompt(context: InSession, call: string): Promise<boolean> {
  const state = stateFor(context);
  if ((await state.get(`call ${call}`)) === undefined) return false;
  await state.set(`call ${call}`, undefined);
  return true;
}

export const closeAllPrompts = (context: InSession): Promise<void> => stateFor(context).set("generation", randomHex(4));
