import { type Connection, hubForPerson, hubOf } from "../../hub/api.ts";
import { localDesk } from "./local.ts";
import type { Desk, Place } from "./types.ts";

const hubDesk = async (hub: Connection): Promise<Desk> => (await import("./hub.ts")).hubDesk(hub);

/** The desk that this workspace's sessions hold their calls at. */
export async function openDesk(place: Place): Promise<Desk> {
  const hub = hubOf(place.dirs, place.env);
  return hub ? hubDesk(hub) : localDesk(place);
}

/** The desks that a person's commands cover. */
export async function desksForPerson(place: Place): Promise<Desk[]> {
  const local = localDesk(place);
  const hub = hubForPerson(place.dirs, place.env);
  if (!hub) return [local];
  // The hub may keep its calls in this very database. Once connected, the token decides what may be done with those.
  return [{ ...local, list: (filter) => local.list({ ...filter, machine: "" }) }, await hubDesk(hub)];
}
