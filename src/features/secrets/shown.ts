import { join } from "node:path";
import type { Dirs } from "../../lib/dirs.ts";
import { attempt } from "../../lib/errors.ts";
import { statOf, writeAtomic } from "../../lib/fs/files.ts";
import type { Session } from "../../sdk/hook.ts";

type Place = { dirs: Dirs; session: Session };

export const fileNameOf = ({ id }: Session): string => id.replace(/\W/g, "-").slice(-100);

const markOf = ({ dirs, session }: Place): string => join(dirs.state, "masked", fileNameOf(session));

/** A session that was never shown a mask cannot write one back, so its changes need no look. */
export const wasShownMask = (place: Place): boolean => statOf(markOf(place)) !== undefined;

export function noteMaskShown(place: Place): void {
  // A full disk must not keep the output from being masked.
  if (!wasShownMask(place)) attempt(() => writeAtomic(markOf(place), ""));
}
