import { shortHash } from "../../lib/hash.ts";
import { fromPerson } from "../messages/api.ts";
import { type Actor, mainAgent, maxRefusalsOf, stateFor } from "./gates.ts";

/** Opens all that the gates say to the model. Some hosts feed a refusal back in as a prompt. */
export const messagePrefix = "Tenterhook's gates:";

/** The person's current prompt. */
interface Prompt {
  number: number;
  hash: string;
}

interface Budget {
  prompt: string;
  used: number;
  /** How many refusals in a row have brought no change. */
  fruitless: number;
  progress: string;
  /** The turn goes on after a refusal. */
  open: boolean;
}

/** Each is counted apart, for each agent. */
export type RefusalKind = "stop" | "task" | "post" | "push";

/** Starts new budgets if the person wrote this prompt, and says whether they did. */
export async function notePrompt(actor: Actor, text: string, id: string | undefined): Promise<boolean> {
  if (text.includes(messagePrefix) || !fromPerson(text, actor.env)) return false;
  const state = stateFor(actor);
  const last = await state.get<Prompt>("prompt");
  const hash = shortHash(`${id}\0${text}`);
  if (last?.hash === hash && (await state.get<Budget>("budget stop"))?.open) return false;
  await state.set("prompt", { number: (last?.number ?? 0) + 1, hash } satisfies Prompt);
  return true;
}

/** Where no prompt event ever arrives, the id in the stop's own event tells prompts apart. */
export async function promptOf(actor: Actor, id: string | undefined): Promise<string> {
  return String((await stateFor(mainAgent(actor)).get<Prompt>("prompt"))?.number ?? id ?? "");
}

export interface RefusalCount {
  granted: boolean;
  used: number;
  max: number;
  /** It was not granted because the last two refusals changed nothing. */
  stuck: boolean;
}

/** Takes one refusal from the budget. `progress` differs whenever the agent has done something about the last one. */
export async function spendRefusal(
  actor: Actor,
  occasion: RefusalKind,
  prompt: string,
  progress: string,
): Promise<RefusalCount> {
  const state = stateFor(actor);
  const saved = await state.get<Budget>(`budget ${occasion}`);
  const last = saved?.prompt === prompt ? saved : undefined;
  const max = maxRefusalsOf(actor.config);
  const fruitless = last?.progress === progress ? last.fruitless + 1 : 0;
  const stuck = fruitless >= 2;
  const granted = !stuck && (last?.used ?? 0) < max;
  const used = (last?.used ?? 0) + Number(granted);
  await state.set(`budget ${occasion}`, { prompt, used, fruitless, progress, open: granted } satisfies Budget);
  return { granted, used, max, stuck };
}

/** The turn ends without a refusal. Where prompts cannot be told apart, that is the only sign that the next is a new one. */
export async function closeBudget(actor: Actor, occasion: RefusalKind, prompt: string, passed: boolean): Promise<void> {
  const state = stateFor(actor);
  const last = await state.get<Budget>(`budget ${occasion}`);
  if (last) await state.set(`budget ${occasion}`, passed && !prompt ? undefined : { ...last, open: false });
}
