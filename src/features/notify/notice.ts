import { redact } from "../../lib/secrets/redact.ts";
import { oneLine, visible } from "../../lib/text/text.ts";

/** The first three are about a session, `held` about a call that waits for approval, `result` about a run, `secret` about one to rotate. */
export const noticeKinds = ["waiting", "done", "not-verified", "held", "result", "secret"] as const;
export type NoticeKind = (typeof noticeKinds)[number];

/** A button. ntfy's sends a POST to the URL; on other channels it is a link, so a GET must show a page. */
export interface Action {
  label: string;
  url: string;
}

/** What a person is told. */
export interface Message {
  kind: NoticeKind;
  title: string;
  body: string;
  /** Opened by a tap on the notification itself. */
  link?: string;
  /** ntfy shows three. */
  actions?: Action[];
  /** For a program behind a webhook. */
  data?: Record<string, string | number | boolean | null | undefined>;
}

export interface Notice extends Message {
  /** A notice with a key that was queued before is not queued again. */
  key: string;
  /** A notice takes the place of unsent ones on its topic, and `withdraw` takes a topic. By default, the key. */
  topic?: string;
  /** The time after which it is not worth sending. By default, in three days. */
  expires?: number;
}

const shown = (text: string, limit: number): Promise<string> =>
  redact(text, limit, (masked) => visible(masked.replaceAll("\r\n", "\n")));

/** The message as it may be stored and sent: without secrets or control characters, and of a bounded size. */
export async function fitToSend({ kind, title, body, link, actions, data = {} }: Message): Promise<Message> {
  const fields = Object.entries(data).map(async ([name, value]) => [
    name,
    typeof value === "string" ? await shown(value, 20_000) : value,
  ]);
  return {
    kind,
    title: oneLine(await shown(title, 140)),
    body: await shown(body, 20_000),
    link,
    actions,
    data: Object.fromEntries(await Promise.all(fields)),
  };
}
