import { changesBy, counts } from "../timeline/api.ts";
import { type Actor, whoOf } from "./gates.ts";

/** With nothing to judge, a session's state still lists the files that it changed. */
export async function listFiles(actor: Actor): Promise<void> {
  const changes = await changesBy(actor, whoOf(actor));
  if (!changes.length) return;
  const files = changes.filter(counts).map(({ path }) => path);
  await (await import("./results.ts")).publishGateState(actor, { files: files.sort() });
}
