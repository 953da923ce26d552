import type { FeatureContext } from "../../sdk/feature.ts";
import { openBackend } from "./backend/index.ts";
import { closeAllPrompts, closePrompt } from "./host-prompts.ts";
import { runOf } from "./parking.ts";
import type { HeldCall } from "./table.ts";

type Context = FeatureContext<"PostToolBatch" | "Interrupt" | "SessionEnd">;

async function withdraw(context: Context, isOver: (held: HeldCall) => boolean): Promise<void> {
  const backend = await openBackend(context);
  const calls = await backend.list({ all: true, session: context.session.id });
  for (const held of calls) if (held.usedAt === null && isOver(held)) await backend.withdraw(held.id);
}

/** The host does not say that the person answered its prompt. The end of the call's batch shows it. */
export async function afterBatch(context: FeatureContext<"PostToolBatch">): Promise<void> {
  const hadPrompt = await Promise.all(context.calls.map(({ id }) => id && closePrompt(context, id)));
  if (!hadPrompt.includes(true)) return;
  await withdraw(context, (held) => context.calls.some(({ id }) => id === held.call));
}

/** A run's session also ends each time that it parks, so the run withdraws its own calls. */
export async function withdrawAll(context: Context): Promise<void> {
  if (runOf(context.env)) return;
  await closeAllPrompts(context);
  await withdraw(context, () => true);
}
