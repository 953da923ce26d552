import { once } from "node:events";
import { text } from "node:stream/consumers";
import { SMTPServer } from "smtp-server";
import { onTestFinished } from "vitest";

/** As a mail program shows quoted-printable text. */
const decoded = (mail) =>
  mail.replaceAll("=\r\n", "").replace(/=([\dA-F]{2})/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));

/** An SMTP server on loopback, until the current test ends. */
export async function mailbox() {
  const texts = [];
  const server = new SMTPServer({
    authOptional: true,
    disabledCommands: ["STARTTLS"],
    onData: (stream, _, done) => text(stream).then((mail) => done(void texts.push(decoded(mail)))),
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  return { smtp: `smtp://127.0.0.1:${server.server.address().port}`, texts };
}
