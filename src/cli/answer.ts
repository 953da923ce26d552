import { optionsForPerson } from "../features/approvals/backend/types.ts";
import { answerHeld } from "../features/approvals/person.ts";
import { headlineOf, whyUnconfirmed } from "../features/approvals/state.ts";
import { isAbandoned } from "../runs/record.ts";
import { paint, print, printJson, progress } from "./output.ts";

/** What `approve` and `deny` do. */
export async function answer(id: string, ruling: { approve: boolean; note?: string }, json = false): Promise<void> {
  const place = optionsForPerson(process.env);
  const held = await answerHeld(place, id, ruling);
  const doubt = whyUnconfirmed(held);
  const [word, style] = ruling.approve ? (["Approved", "green"] as const) : (["Denied", "red"] as const);
  if (json) printJson(held);
  else print(paint(doubt ? "yellow" : style, word), ` ${held.id}: ${headlineOf(held)}`);
  if (held.run && isAbandoned(place.dirs, held.run))
    progress(`The run's process is gone. Pick it up with \`tenterhook run --resume ${held.run}\`.`);
  else if (doubt) progress(doubt);
}
