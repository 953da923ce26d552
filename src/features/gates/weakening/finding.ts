import { secretKind } from "../../../lib/secrets/paths.ts";
import { redact } from "../../../lib/secrets/redact.ts";
import { visible } from "../../../lib/text/text.ts";
import type { Hunk } from "../changes/change.ts";
import type { Finding } from "../table.ts";

/** A finding as the gates keep it. */
export interface Concern extends Finding {
  /** The same for as long as it is the same matter, so that the agent is told once. */
  key: string;
  /** The files whose change is behind it. */
  paths: string[];
  /** The change is from an earlier prompt, and has only now made a difference. Each run looks at it anew. */
  sinceStart?: boolean;
  /** What the check printed without those changes. It is for the agent, and is not stored. */
  excerpt?: string;
}

/** The old and the new lines of the hunks that say most: those that replaced or removed something. */
export function evidenceIn(hunks: Hunk[]): Pick<Finding, "line" | "before" | "after"> {
  const telling = hunks.filter(({ removed }) => removed.some((line) => line.trim()));
  const shown = (telling.length ? telling : hunks).slice(0, 4);
  const side = (name: "removed" | "added"): string | undefined =>
    [
      ...new Set(
        shown.map((hunk) =>
          hunk[name]
            .map((line) => line.trim())
            .filter(Boolean)
            .slice(0, 5)
            .join("\n"),
        ),
      ),
    ]
      .filter(Boolean)
      .join("\n") || undefined;
  return { line: shown[0]?.line, before: side("removed"), after: side("added") };
}

/** Fit to be stored and shown: masked, and of bounded length. */
export async function masked(concern: Concern): Promise<Concern> {
  const safe = async (text: string | undefined): Promise<string | undefined> =>
    text && !secretKind(concern.path ?? "") ? redact(text, 600, visible) : undefined;
  return {
    ...concern,
    text: await redact(concern.text, 400, visible),
    before: await safe(concern.before),
    after: await safe(concern.after),
  };
}
