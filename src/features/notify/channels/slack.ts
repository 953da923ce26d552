import { shortened } from "../../../lib/text/text.ts";
import { defineChannel, escapeMarkup, linksOf } from "../define-channel.ts";

export default defineChannel({
  key: "slack",
  schema: ({ address }) => ({ slack: address("The URL of a Slack incoming webhook.") }),
  address: ({ slack }) => slack,
  send({ slack }, message, { postJson }) {
    const { title, body } = message;
    const plain = (text: string): object => ({ type: "plain_text", text, emoji: false });
    const links = linksOf(message).map(({ label, url }) => `<${escapeMarkup(url)}|${escapeMarkup(label)}>`);
    const blocks = [
      { type: "header", text: plain(title) },
      ...(body ? [{ type: "section", text: plain(shortened(body, 3000)) }] : []),
      ...(links.length ? [{ type: "section", text: { type: "mrkdwn", text: links.join("  ·  ") } }] : []),
    ];
    const text = escapeMarkup(`${title}\n${shortened(body, 3000)}`);
    return postJson(slack, { text, mrkdwn: false, blocks, unfurl_links: false, unfurl_media: false });
  },
});
