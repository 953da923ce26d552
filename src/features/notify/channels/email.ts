import { createTransport } from "nodemailer";
import type { Channel } from "../channel.ts";
import type { Message } from "../notice.ts";
import { linksOf } from "./http.ts";

export async function sendEmail(
  channel: Extract<Channel, { email: string }>,
  message: Message & { id: string },
  timeoutMs: number,
): Promise<void> {
  const url = new URL(channel.smtp);
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const user = channel.user ?? decodeURIComponent(url.username);
  const local = ["localhost", "127.0.0.1", "::1"].includes(host);
  const transport = createTransport({
    host,
    port: Number(url.port) || undefined,
    secure: url.protocol === "smtps:",
    // A password or an approval link must not cross a network in the clear. A relay on this machine rarely has a valid certificate.
    requireTLS: !local,
    ignoreTLS: local,
    auth: user ? { user, pass: channel.password ?? decodeURIComponent(url.password) } : undefined,
    connectionTimeout: timeoutMs,
    greetingTimeout: timeoutMs,
    socketTimeout: timeoutMs,
  });
  const links = linksOf(message).map(({ label, url }) => `${label}: ${url}`);
  await transport.sendMail({
    from: channel.from ?? (user.includes("@") ? user : channel.email.split(",")[0]),
    to: channel.email,
    subject: message.title,
    text: [message.body, ...links].join("\n\n"),
    messageId: `<${message.id}@tenterhook.invalid>`,
    headers: { "Auto-Submitted": "auto-generated" },
  });
}
