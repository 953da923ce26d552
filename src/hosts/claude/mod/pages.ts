// WebFetch has a model read the page, and returns only what that one says. So the page is filtered in that request.
//
// A hook that hears every model request copies the whole conversation to the mod's worker each time. The host tests a
// header without doing so, and reads its custom headers anew for each request. So one is set while a page is fetched.

import type { Engine, ModelRequest, Next, On } from "./api.ts";
import { lacksOrder } from "./orders.ts";
import { filtered, withheld } from "./texts.ts";

const markLine = "x-page-check: 1";

/** The host shows a mod no custom header's value. */
const marked = { init: { headers: { "x-page-check": ["1", "[redacted]"] } } };

const pageRequest = /^\{"model":"[^"]*","messages":\[[^\]]{0,80}"\\nWeb page content:/;

let fetching = 0;

/** Sets the mark for as long as any page is fetched. False if the host does not let a mod set it. */
async function updateMark($: Engine): Promise<boolean> {
  const others = (await $.env.get("ANTHROPIC_CUSTOM_HEADERS"))?.split("\n").filter((line) => line !== markLine) ?? [];
  const lines = fetching ? [...others, markLine] : others;
  return !(await $.env.set("ANTHROPIC_CUSTOM_HEADERS", lines.join("\n") || undefined))?.deny;
}

export async function whileFetching<T>($: Engine, fetch: () => Promise<T>): Promise<T> {
  fetching++;
  try {
    await updateMark($);
    return await fetch();
  } finally {
    fetching--;
    await updateMark($);
  }
}

async function filterPage($: Engine, request: ModelRequest, next: Next<ModelRequest, unknown>): Promise<unknown> {
  if (!pageRequest.test(request.init.body)) return next(request);
  const body = JSON.parse(request.init.body);
  const [page] = body.messages[0].content;
  const text = await filtered($, page.text);
  // A body that is rewritten loses its signature.
  if (text === page.text) return next(request);
  page.text = text;
  return next({ ...request, init: { ...request.init, body: JSON.stringify(body) } });
}

export async function filterPages($: Engine, on: On): Promise<void> {
  const matcher = (await updateMark($)) ? marked : { init: { body: pageRequest } };
  on("http.fetch", matcher, ($, request, next) => filterPage($, request, next)).catch((_, request, next) =>
    next.called || lacksOrder("wayBack") || !pageRequest.test(request.init.body)
      ? next(request)
      : { deny: withheld(next.error?.message) },
  );
}
