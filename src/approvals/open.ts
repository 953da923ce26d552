import type { Desk, Place } from "./desk.ts";
import { localDesk } from "./local.ts";

/** The desk that this workspace's sessions hold their calls at. */
export const openDesk = async (place: Place): Promise<Desk> => localDesk(place);

/** The desks that a person's commands cover. */
export const desksForPerson = async (place: Place): Promise<Desk[]> => [localDesk(place)];
