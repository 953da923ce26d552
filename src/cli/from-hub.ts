import type { Reply } from "../features/hub/api.ts";
import { hubForPerson } from "../features/hub/connection.ts";
import type { Dirs } from "../lib/dirs.ts";
import { messageOf } from "../lib/errors.ts";
import { progress } from "./output.ts";

/** A list that lacks the hub's items if the hub failed: the command shows the rest, says why, and exits 1. */
export const orNone = <T>(list: Promise<T[]>, say = progress): Promise<T[]> =>
  list.catch((error: unknown) => {
    say(`${messageOf(error)} The list is not complete.`);
    process.exitCode = 1;
    return [];
  });

/** One of the hub's lists. Empty on a machine that has no hub. */
export async function fromHub<T>(dirs: Dirs, list: string, row: Reply<T>, query: object, say = progress): Promise<T[]> {
  const hub = hubForPerson(dirs, process.env);
  if (!hub) return [];
  const { askHub, withQuery } = await import("../features/hub/client.ts");
  return orNone(
    askHub(hub, withQuery(list, query), (fields) => row(fields).array(), { timeoutMs: 5000 }),
    say,
  );
}
