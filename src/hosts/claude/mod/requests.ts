// Two texts reach a model by no other event, so they are filtered in the request itself: a page that WebFetch has a model
// read, and what a PreCompact hook prints, which joins the instructions for the summary.
//
// A hook that hears every model request copies the whole conversation to the mod's worker each time. The host tests a
// header without doing so, and reads its custom headers anew for each request. So one is set while such a request is due.

import type { Engine, ModelRequest, Next, On } from "./api.ts";
import { currentOrders, lacksOrder } from "./orders.ts";
import { filtered, withheld } from "./texts.ts";

const markLine = "x-secret-check: 1";

/** The host shows a mod no custom header's value. */
const marked = { init: { headers: { "x-secret-check": ["1", "[redacted]"] } } };

const pageRequest = /^\{"model":"[^"]*","messages":\[[^\]]{0,80}"\\nWeb page content:/;

/** A JSON string that ends with a summary's added instructions. */
const summaryInstructions = /(?<=\\n\\nAdditional Instructions:\\n)[^"\\]*(?:\\.[^"\\]*)*(?=")/g;

let due = 0;

/** Sets the mark for as long as any such request is due. False if the host does not let a mod set it. */
async function updateMark($: Engine): Promise<boolean> {
  const others = (await $.env.get("ANTHROPIC_CUSTOM_HEADERS"))?.split("\n").filter((line) => line !== markLine) ?? [];
  const lines = due ? [...others, markLine] : others;
  return !(await $.env.set("ANTHROPIC_CUSTOM_HEADERS", lines.join("\n") || undefined))?.deny;
}

export async function withRequestsFiltered<T>($: Engine, work: () => Promise<T>): Promise<T> {
  if (!(await currentOrders($))?.wayBack) return work();
  due++;
  try {
    await updateMark($);
    return await work();
  } finally {
    due--;
    await updateMark($);
  }
}

/** Where in a request's body such a text is, as the inside of a JSON string. */
function textIn(body: string): RegExpMatchArray | undefined {
  if (pageRequest.test(body)) return body.match(/\\nWeb page content:[^"\\]*(?:\\.[^"\\]*)*/) ?? undefined;
  return [...body.matchAll(summaryInstructions)].at(-1);
}

async function filterRequest($: Engine, request: ModelRequest, next: Next<ModelRequest, unknown>): Promise<unknown> {
  const { body } = request.init;
  const { 0: written = "", index = 0 } = textIn(body) ?? {};
  const text: string = JSON.parse(`"${written}"`);
  const edited = await filtered($, text);
  // A body that is rewritten loses its signature.
  if (edited === text) return next(request);
  const changed = body.slice(0, index) + JSON.stringify(edited).slice(1, -1) + body.slice(index + written.length);
  return next({ ...request, init: { ...request.init, body: changed } });
}

export async function filterRequests($: Engine, on: On): Promise<void> {
  const matcher = (await updateMark($))
    ? marked
    : { init: { body: /\\nWeb page content:|\\nAdditional Instructions:\\n/ } };
  on("http.fetch", matcher, ($, request, next) => filterRequest($, request, next)).catch((_, request, next) =>
    next.called || lacksOrder("wayBack") || !textIn(request.init.body)
      ? next(request)
      : { deny: withheld(next.error?.message) },
  );
}
