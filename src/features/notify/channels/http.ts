import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { Failure } from "../../../lib/errors.ts";
import { shortened } from "../../../lib/text/shorten.ts";
import type { Message } from "../notice.ts";

/** Follows no redirect, which would take the token elsewhere. `fetch` would cost the daemon a third more memory. */
async function postJson(url: URL, value: unknown, headers: Record<string, string>, signal: AbortSignal): Promise<void> {
  const { request } = url.protocol === "https:" ? await import("node:https") : await import("node:http");
  const sent = request(url, {
    method: "POST",
    agent: false,
    signal,
    headers: { "content-type": "application/json", "user-agent": "tenterhook", ...headers },
  });
  const [response] = (await once(sent.end(JSON.stringify(value)), "response")) as [IncomingMessage];
  const { statusCode = 0, statusMessage } = response;
  sent.on("error", () => {}).destroy();
  if (statusCode >= 300) throw new Failure(`it answered ${statusCode} ${statusMessage}`);
}

function shortenedUntil(text: string, fits: (text: string) => boolean): string {
  let short = text;
  while (short.length > 20 && !fits(short)) short = shortened(text, Math.floor(short.length * 0.9));
  return short;
}

const ntfyTags = {
  waiting: "hourglass",
  done: "white_check_mark",
  "not-verified": "x",
  held: "raised_hand",
  result: "inbox_tray",
};

export function sendNtfy(
  { ntfy, token }: { ntfy: string; token?: string },
  { kind, title, body, link, actions = [] }: Message,
  signal: AbortSignal,
): Promise<void> {
  // As JSON, which needs no escaping, a message goes to the server's root and names its topic.
  const url = new URL(ntfy);
  const [, base = "/", topic] = url.pathname.match(/^(.*\/)([^/]+)\/?$/) ?? [];
  url.pathname = base;
  const payload = (message: string): object => ({
    topic,
    title,
    message,
    tags: [ntfyTags[kind]],
    priority: kind === "held" ? 4 : 3,
    click: link,
    actions: actions.slice(0, 3).map(({ label, url }) => ({ action: "http", method: "POST", label, url, clear: true })),
  });
  // Past 4,096 bytes a server refuses the message, or makes it an attachment.
  const message = shortenedUntil(body || title, (text) => Buffer.byteLength(JSON.stringify(payload(text))) < 4000);
  return postJson(url, payload(message), token ? { authorization: `Bearer ${token}` } : {}, signal);
}

export const escapeMarkup = (text: string): string =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

export const linksOf = ({ link, actions = [] }: Message): { label: string; url: string }[] => [
  ...actions,
  ...(link ? [{ label: "Open", url: link }] : []),
];

export function sendSlack({ slack }: { slack: string }, message: Message, signal: AbortSignal): Promise<void> {
  const { title, body } = message;
  const plain = (text: string): object => ({ type: "plain_text", text, emoji: false });
  const links = linksOf(message).map(({ label, url }) => `<${escapeMarkup(url)}|${escapeMarkup(label)}>`);
  const blocks = [
    { type: "header", text: plain(title) },
    ...(body ? [{ type: "section", text: plain(shortened(body, 3000)) }] : []),
    ...(links.length ? [{ type: "section", text: { type: "mrkdwn", text: links.join("  ·  ") } }] : []),
  ];
  const text = escapeMarkup(`${title}\n${shortened(body, 3000)}`);
  return postJson(
    new URL(slack),
    { text, mrkdwn: false, blocks, unfurl_links: false, unfurl_media: false },
    {},
    signal,
  );
}

export const sendWebhook = (
  { webhook, headers }: { webhook: string; headers?: Record<string, string> },
  message: Message & { id: string },
  signal: AbortSignal,
): Promise<void> => postJson(new URL(webhook), message, { "idempotency-key": message.id, ...headers }, signal);
