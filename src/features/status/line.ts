import { pausedUntil } from "../../config/pause.ts";
import type { Dirs } from "../../lib/dirs.ts";
import { attempt } from "../../lib/errors.ts";
import { clip, oneLine, plural, visible } from "../../lib/text/text.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { openTables } from "../../store/tables.ts";
import { approvalTables, listHeld } from "../approvals/table.ts";
import { currentSessions } from "./sessions.ts";

/** What Claude Code gives a status line, as far as it is used. */
interface Input {
  session_id?: unknown;
  context_window?: { used_percentage?: unknown };
}

const colours = { plain: 0, red: 31, green: 32, yellow: 33 };
type Part = [text: string, colour: keyof typeof colours];

const byLevel = (level: number, high: number): Part[1] => (level >= high ? "yellow" : "plain");

async function storedParts(dirs: Dirs, id: unknown): Promise<(Part | false)[]> {
  const sessions = await currentSessions(dirs);
  const held = (await listHeld(await openTables(dirs, approvalTables), { machine: "" })).length;
  const { gates = "", load = 0 } = sessions.find(({ session }) => session === id) ?? {};
  const waiting = sessions.filter(({ session, state }) => state === "waiting" && session !== id).length;
  const gateColour = gates === "verified" ? "green" : gates.startsWith("pending") ? "yellow" : "red";
  return [
    gates !== "" && [`gates ${clip(gates, 40)}`, gateColour],
    held > 0 && [`${plural(held, "call")} held`, "yellow"],
    waiting > 0 && [`${plural(waiting, "other session")} waiting`, "yellow"],
    [`load ${load}`, byLevel(load, 50)],
  ];
}

/** One line from what is already stored: it starts no program, reads no transcript and scores nothing. */
export async function statusLine(input: string, { dirs, env }: Workspace): Promise<string> {
  const given: Input = attempt(() => JSON.parse(input.trim())) ?? {};
  const used = given.context_window?.used_percentage;
  const parts: (Part | false)[] = [
    Boolean(pausedUntil(dirs)) && ["Tenterhook paused", "red"],
    ...(await storedParts(dirs, given.session_id).catch((): Part[] => [["no status: run tenterhook doctor", "red"]])),
    typeof used === "number" && [`context ${Math.round(used)}%`, byLevel(used, 80)],
  ];
  const painted = ([text, colour]: Part): string => {
    const safe = visible(oneLine(text));
    return colour === "plain" || env.NO_COLOR ? safe : `\x1b[${colours[colour]}m${safe}\x1b[0m`;
  };
  return parts.flatMap((part) => (part ? painted(part) : [])).join(" · ");
}
