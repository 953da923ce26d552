import type { Hono } from "hono";
import { html } from "hono/html";
import { readLink, redeemLink } from "../features/approvals/links.ts";
import { describeTooLate, factLinesOf, whyUnconfirmed } from "../features/approvals/state.ts";
import type { HeldCall } from "../features/approvals/table.ts";
import { visible } from "../lib/text/text.ts";
import { limitStrangers } from "./access.ts";
import type { Hub, ServerEnv } from "./hub.ts";
import { documentOf, type Html } from "./pages.ts";
import { announceRuling } from "./routes/approvals.ts";

const about = (held: HeldCall): Html => {
  const { summary, reason, cwd, machine, facts } = held;
  const code = (text?: string): Html | undefined => (text ? html`<pre class="code">${visible(text)}</pre>` : undefined);
  return html`${facts.cause && html`${code(facts.cause)}<p class="facts">That is part of:</p>`}${code(summary)}
<p class="prose">${visible([reason, ...factLinesOf(held)].join("\n"))}</p>
<p class="facts">${visible(machine ? `${cwd} on ${machine}` : cwd)}</p>`;
};

const card = (title: string, rest: Html): Html =>
  documentOf("../", html`<main class="alone"><article class="card"><h1>${title}</h1>${rest}</article></main>`);

const invalid = card(
  "This link is not valid",
  html`<p>It was altered, its call is no longer kept, or an approver's token was revoked after it was sent.
If the call still waits, answer it on <a href="../">the page</a>.</p>`,
);

/** What a link shows in place of the API's JSON when the server fails or refuses. */
export const linkFailure = (message: string): Html =>
  card("This did not get through", html`<p>${message}</p><p>Open the link again to see how the call stands.</p>`);
const over = (held: HeldCall): Html => card(visible(describeTooLate(held)), about(held));

/** A link's signature is its whole authority, so it works from any site, such as ntfy's web app. */
export function serveLinks(app: Hono<ServerEnv>, hub: Hub): void {
  const countStranger = limitStrangers(hub);
  app.use("/link/*", (context, next) => {
    countStranger(context.env);
    context.header("access-control-allow-origin", "*");
    return next();
  });
  app.get("/link/:token", async (context) => {
    const link = await readLink(hub.db, context.req.param("token"));
    if (!link) return context.html(invalid, 404);
    if (link.held.state !== "pending") return context.html(over(link.held), 410);
    const [verb, style] = link.approve ? ["Approve", "primary"] : ["Deny", "danger"];
    const form = html`<form method="post" class="actions"><button class="${style}">${verb}</button></form>`;
    const as = link.person && html`<p class="facts">You answer as ${visible(link.person)}.</p>`;
    return context.html(card(`${verb} this call?`, html`${about(link.held)}${as}${form}`));
  });
  app.post("/link/:token", async (context) => {
    const ruled = await redeemLink(hub.db, context.req.param("token"), "a notification's link", (held) =>
      announceRuling(hub, held),
    );
    if (!ruled) return context.html(invalid, 404);
    if (!ruled.won) return context.html(over(ruled.held), 410);
    const done = ruled.held.state === "approved" ? "Approved" : "Denied";
    const doubt = whyUnconfirmed(ruled.held);
    const note = doubt && html`<p>${visible(doubt)}</p>`;
    return context.html(card(doubt ? `${done}, but not yet taken` : done, html`${note}${about(ruled.held)}`));
  });
}
