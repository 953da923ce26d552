import { isIP } from "node:net";
import type { MiddlewareHandler } from "hono";
import { isLoopback } from "../features/hub/client.ts";
import { attempt } from "../lib/errors.ts";
import { callerOf, revokedToken } from "./db/tokens.ts";
import type { Hub, ServerEnv } from "./hub.ts";
import { rateLimit } from "./rate.ts";
import { refuse } from "./route.ts";

/** Another site can point its own name at this address, or send a request from its own page. Neither gets through. */
export function checkSite({ url }: Hub): MiddlewareHandler<ServerEnv> {
  const known = url ? new URL(url) : undefined;
  return (context, next) => {
    const host = context.req.header("host") ?? "";
    const name = attempt(() => new URL(`http://${host}`).hostname) ?? "";
    if (!isLoopback(name) && !isIP(name.replace(/^\[|\]$/g, "")) && name !== known?.hostname)
      refuse(403, "This server does not answer to that host name. Start it with --url set to its public address.");
    const origin = context.req.header("origin");
    if (origin !== undefined && origin !== known?.origin && attempt(() => new URL(origin).host) !== host)
      refuse(403, "Requests from other sites are refused.");
    return next();
  };
}

export function limitStrangers({ rate }: Hub): (env: ServerEnv["Bindings"]) => void {
  const allowed = rateLimit(rate);
  return ({ incoming }) => allowed(incoming.socket.remoteAddress ?? "") || tooMany();
}

const tooMany = (): never => refuse(429, "Too many requests. Try again in a second.");

async function whyRefused({ db }: Hub, token: string | undefined): Promise<string> {
  if (!token) return "Send a token as `Authorization: Bearer`.";
  const revoked = await revokedToken(db, token);
  if (!revoked) return "This token is unknown or was revoked. `tenterhook ui --new-token` revokes a page's own.";
  const when = new Date(revoked.revokedAt ?? 0).toISOString().slice(0, 16).replace("T", " ");
  return `The token "${revoked.name}" was revoked on ${when} UTC. Ask whoever runs the hub for a new one.`;
}

/** A token counts only in the Authorization header, which a browser never adds by itself. */
export function authenticate(hub: Hub): MiddlewareHandler<ServerEnv> {
  const allowed = rateLimit(hub.rate);
  const countStranger = limitStrangers(hub);
  return async (context, next) => {
    const token = context.req.header("authorization")?.match(/^bearer +(\S+)$/i)?.[1];
    const identify = async () => (token ? (hub.ownCaller(token) ?? callerOf(hub.db, token)) : undefined);
    const caller = await identify();
    // Strangers have their own allowance: behind a proxy, they share an address with everyone.
    if (!caller) {
      countStranger(context.env);
      return refuse(401, await whyRefused(hub, token));
    }
    if (!allowed(caller.name)) tooMany();
    context.set("caller", caller);
    context.set("isOwner", caller.role === "approver" && hub.ownCaller(token ?? "") !== undefined);
    context.set("stillValid", async () => Boolean(await identify()));
    await next();
  };
}
