import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Hono } from "hono";
import { html } from "hono/html";
import { packageDir } from "../lib/self.ts";
import type { ServerEnv } from "./hub.ts";

export type Html = ReturnType<typeof html>;

/** Every address is relative, so that a proxy can serve the hub under a path. */
export const documentOf = (root: string, body: Html): Html => html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1, viewport-fit=cover">
<meta name="color-scheme" content="light dark">
<title>Tenterhook</title>
<link rel="icon" href="${root}icon.svg">
<link rel="stylesheet" href="${root}main.css">
</head>
<body>${body}</body>
</html>`;

const icon = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><rect width="24" height="24" rx="6" fill="#0f6b63"/>
<path d="M15 4.5v10a4 4 0 0 1-8 0v-2.5l2.5 2M11.5 4.5h7" fill="none" stroke="#fff" stroke-width="2" stroke-linecap="round" stroke-linejoin="round"/></svg>`;

/** The page holds no data, so it needs no token. Its files are read once: an upgrade cannot change them under us. */
export function servePage(app: Hono<ServerEnv>): void {
  const built = (name: string): string => readFileSync(join(packageDir, "dist/web", name), "utf8");
  const files = [
    ["/main.js", "text/javascript", built("main.js")],
    ["/main.css", "text/css", built("main.css")],
    ["/icon.svg", "image/svg+xml", icon],
  ] as const;
  for (const [path, type, content] of files)
    app.get(path, (context) => context.body(content, 200, { "content-type": `${type}; charset=utf-8` }));
  const start = html`<noscript>This page needs JavaScript.</noscript><script type="module" src="main.js"></script>`;
  app.get("/", (context) => context.html(documentOf("", start)));
}
