import { answerHeld } from "../approvals/person.ts";
import { isAbandoned } from "../runs/record.ts";
import { here } from "./here.ts";
import { paint, print, printJson, progress } from "./output.ts";

/** What `approve` and `deny` do. */
export async function answer(id: string, ruling: { approve: boolean; note?: string }, json = false): Promise<void> {
  const workspace = await here({ quiet: true });
  const held = await answerHeld(workspace, id, ruling);
  if (json) printJson(held);
  else print(ruling.approve ? paint("green", "Approved") : paint("red", "Denied"), ` ${held.id}: ${held.summary}`);
  if (held.run && isAbandoned(workspace.dirs, held.run))
    progress(`The run's process is gone. Pick it up with \`tenterhook run --resume ${held.run}\`.`);
}
