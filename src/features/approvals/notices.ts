import { basename } from "node:path";
import type { Kysely } from "kysely";
import { clip, visible } from "../../lib/text/text.ts";
import { type Channel, definitionOf, type Notice } from "../notify/api.ts";
import { signLink } from "./links.ts";
import { cutOpenly } from "./mask.ts";
import { replyTopic } from "./replies.ts";
import { describeWait, factLinesOf, headlineOf } from "./state.ts";
import type { ApprovalSchema, HeldCall } from "./table.ts";

/** The outbox topic of a call's notice, which is withdrawn with the answer. */
export const heldTopic = (id: string): string => `held ${id}`;

/** What fits an ntfy message beside its buttons. The notifier's own cut would take the middle out without saying so. */
const summaryBytes = 2000;

/** The call, after the part that it is held for. */
function fitted({ summary, facts: { cause } }: HeldCall): string {
  const shown = visible(cause ? `${cause}\n\n[That is part of:]\n${summary}` : summary);

  const bytes = Buffer.byteLength(JSON.stringify(shown.slice(0, summaryBytes)));
  return cutOpenly(shown, Math.floor(Math.min(shown.length, summaryBytes) * Math.min(1, summaryBytes / bytes)));
}

/**
 * The notice of a held call for one channel, whose variables are filled in. With `base`, the address of `ui` or
 * `serve`, its buttons lead there. Without, ntfy's post to its reply topic, and other channels have none.
 */
export async function heldNotice(
  db: Kysely<ApprovalSchema>,
  held: HeldCall,
  channel: Channel,
  base?: string,
): Promise<Notice> {
  const { id, summary, reason, project, cwd, machine, session, expiresAt } = held;
  const viaNtfy = "ntfy" in channel && replyTopic(channel.ntfy);
  // Built anew, without the credentials that the configured URL may hold.
  const start = base ? `${base.replace(/\/+$/, "")}/link/` : viaNtfy && `${viaNtfy.origin}${viaNtfy.pathname}?message=`;
  const person = channel.approver ?? definitionOf(channel).person?.(channel)?.slice(0, 100);
  const button = async (label: string, approve: boolean) => ({
    label,
    url: start + (await signLink(db, held, { approve, person })),
  });
  return {
    key: heldTopic(id),
    kind: "held",
    title: `Approve a call in ${basename(project)}${machine && ` on ${machine}`}?`,
    body: [
      fitted(held),
      "",
      ...factLinesOf(held).map((line) => clip(line, 200)),
      clip(reason, 300),
      `In ${clip(cwd, 150)}. Denied after ${describeWait(held)} with no answer.`,
      `tenterhook approve ${id}`,
    ].join("\n"),
    link: base,
    actions: start ? [await button("Approve", true), await button("Deny", false)] : [],
    data: { id, summary, reason, project, cwd, machine, session, expiresAt },
    expires: expiresAt,
  };
}

/** Says that the buttons of a call's first notice do nothing, since a tap on them would seem to succeed. */
export function deadButtonsNotice(held: HeldCall, key: string, why: string, base?: string): Notice {
  const { id, project, machine, expiresAt } = held;
  return {
    key: `${heldTopic(id)} ${key}`,
    topic: `${heldTopic(id)} buttons`,
    kind: "held",
    title: `The buttons for a call in ${basename(project)}${machine && ` on ${machine}`} do not work`,
    body: [why, clip(headlineOf(held), 300), `Answer on the page, or with: tenterhook approve ${id}`].join("\n\n"),
    link: base,
    expires: expiresAt,
  };
}
