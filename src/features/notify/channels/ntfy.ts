import { attempt } from "../../../lib/errors.ts";
import { shortened } from "../../../lib/text/text.ts";
import { defineChannel, httpFault } from "../define-channel.ts";

function shortenedUntil(text: string, fits: (text: string) => boolean): string {
  let short = text;
  while (short.length > 20 && !fits(short)) short = shortened(text, Math.floor(short.length * 0.9));
  return short;
}

const tags = {
  waiting: "hourglass",
  done: "white_check_mark",
  "not-verified": "x",
  secret: "key",
  held: "raised_hand",
  result: "inbox_tray",
};

/** What ntfy.sh allows an address in a day. */
const publicLimit = 250;

const headersFor = (token: string | undefined): Record<string, string> =>
  token ? { authorization: `Bearer ${token}` } : {};

/**
 * ntfy keeps one current user for each address, and every request resets it. So of two requests that overlap, one can be
 * judged as the other's sender or as nobody, and get a 403 that it does not deserve. One that stays is real.
 */
export async function retryForbidden<T>(ask: () => Promise<T>): Promise<T> {
  const [{ StatusFailure }, { retry }] = await Promise.all([
    import("../../../lib/http.ts"),
    import("../../../lib/retry.ts"),
  ]);
  let refusals = 0;
  const when = (error: unknown): boolean => error instanceof StatusFailure && error.status === 403 && ++refusals < 4;
  return retry(ask, { when, forMs: Number.POSITIVE_INFINITY });
}

export default defineChannel({
  key: "ntfy",
  schema: ({ z, address }) => ({
    ntfy: address("The URL of an ntfy topic."),
    token: z.string().optional().describe("An access token, such as $NTFY_TOKEN."),
  }),
  address: ({ ntfy }) => ntfy,
  addressFault: (address) =>
    httpFault(address) ??
    (/\/[\w-]{1,64}\/?$/.test(new URL(address).pathname)
      ? undefined
      : "the URL must end in a topic of letters, digits, - and _"),
  async allowance({ ntfy, token }) {
    const { request } = await import("../../../lib/http.ts");
    const url = new URL(ntfy);
    url.pathname = url.pathname.replace(/[^/]+\/?$/, "v1/account");
    const answer = await request(url, { headers: headersFor(token), timeoutMs: 5000 }).catch(() => undefined);
    const account = attempt(() => JSON.parse(answer?.body ?? ""));
    const limit = account?.limits?.messages;
    // The server leaves out a count of zero.
    return limit > 0 ? { limit, remaining: limit - (account.stats?.messages ?? 0) } : { limit: publicLimit };
  },
  send({ ntfy, token }, { kind, title, body, link, actions = [] }, { postJson }) {
    // As JSON, which needs no escaping, a message goes to the server's root and names its topic.
    const url = new URL(ntfy);
    const [, base = "/", topic] = url.pathname.match(/^(.*\/)([^/]+)\/?$/) ?? [];
    url.pathname = base;
    const payload = (message: string): object => ({
      topic,
      title,
      message,
      tags: [tags[kind]],
      priority: kind === "held" ? 4 : 3,
      click: link,
      actions: actions
        .slice(0, 3)
        .map(({ label, url }) => ({ action: "http", method: "POST", label, url, clear: true })),
    });
    // Past 4,096 bytes a server refuses the message, or makes it an attachment.
    const message = shortenedUntil(body || title, (text) => Buffer.byteLength(JSON.stringify(payload(text))) < 4000);
    return retryForbidden(() => postJson(url, payload(message), headersFor(token)));
  },
});
