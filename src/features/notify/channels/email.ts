import { attempt } from "../../../lib/errors.ts";
import { defineChannel, linksOf } from "../define-channel.ts";

export default defineChannel({
  key: "email",
  schema: ({ z, address }) => ({
    email: z.string().regex(/[@$]/, "give an email address").describe("The recipients, separated by commas."),
    smtp: address("The mail server, as smtp://host:587 or smtps://host."),
    from: z.string().optional(),
    user: z.string().optional(),
    password: z.string().optional().describe("Such as $SMTP_PASSWORD."),
  }),
  address: ({ smtp }) => smtp,
  addressFault(address) {
    const url = attempt(() => new URL(address));
    return url?.hostname && /^smtps?:$/.test(url.protocol) ? undefined : "give a URL like smtp://mail.example.com:587";
  },
  identity: ({ email }) => ({ recipients: email }),
  person: ({ email }) => (/[,;]/.test(email) ? undefined : email.trim()),
  async send(channel, message, { timeoutMs }) {
    const { createTransport } = (await import("nodemailer")).default;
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
  },
});
