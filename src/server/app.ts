import { Hono, type MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { HTTPException } from "hono/http-exception";
import { routePath } from "hono/route";
import { secureHeaders } from "hono/secure-headers";
import { sql } from "kysely";
import { z } from "zod";
import { roles } from "../features/hub/api.ts";
import { authenticate, checkSite } from "./access.ts";
import type { Hub, ServerEnv } from "./hub.ts";
import { linkFailure, serveLinks } from "./links.ts";
import { describeApi } from "./openapi.ts";
import { servePage } from "./pages.ts";
import { mount, type Route, refuse, route } from "./route.ts";
import { approvalRoutes } from "./routes/approvals.ts";
import { eventsRoute } from "./routes/events.ts";
import { machineRoutes } from "./routes/machines.ts";
import { mapRoute } from "./routes/map.ts";
import { operationRoutes } from "./routes/operations.ts";
import { readRoutes } from "./routes/reads.ts";
import { runRoutes } from "./routes/runs.ts";

const routes: Route[] = [
  ...approvalRoutes,
  eventsRoute,
  ...readRoutes,
  ...runRoutes,
  ...operationRoutes,
  ...machineRoutes,
  mapRoute,
  route({
    method: "get",
    path: "/api/openapi.json",
    summary: "This description",
    roles,
    output: z.looseObject({}),
    handle: () => describeApi(routes),
  }),
];

const maxSize = 4 * 2 ** 20;

const unavailable = { status: 503, message: "The server cannot do this just now. Its log says why." } as const;

const [none, self] = [["'none'"], ["'self'"]];

const securityHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: none,
    scriptSrc: self,
    styleSrc: self,
    imgSrc: self,
    connectSrc: self,
    formAction: self,
    baseUri: none,
    frameAncestors: none,
  },
  // HSTS is for the proxy that ends TLS to set, and other sites may post to a signed link.
  strictTransportSecurity: false,
  crossOriginResourcePolicy: false,
  // The rest of Hono's defaults add nothing to the policy above for this page.
  crossOriginOpenerPolicy: false,
  originAgentCluster: false,
  xDnsPrefetchControl: false,
  xDownloadOptions: false,
  xFrameOptions: false,
  xPermittedCrossDomainPolicies: false,
  xXssProtection: false,
});

function everyRequest({ metrics, closing }: Hub): MiddlewareHandler<ServerEnv> {
  return async (context, next) => {
    const started = performance.now();
    const { outgoing } = context.env;
    outgoing.setHeader("cache-control", "no-store");
    await next();
    if (closing.aborted) outgoing.setHeader("connection", "close");
    const route = routePath(context, -1);
    metrics.requests.inc({ route, status: context.res.status });
    metrics.requestSeconds.observe({ route }, (performance.now() - started) / 1000);
  };
}

/** The API and the page, for `ui` and `serve` alike. */
export function createApp(hub: Hub): Hono<ServerEnv> {
  const app = new Hono<ServerEnv>();
  app.use(everyRequest(hub), securityHeaders);
  app.get("/healthz", async (context) => {
    await sql`select 1`.execute(hub.db);
    return context.json({ ok: true });
  });
  serveLinks(app, hub);
  app.use(checkSite(hub));
  servePage(app);
  const withToken = authenticate(hub);
  app.use("/metrics", withToken).use("/api/*", withToken);
  app.post("/api/*", bodyLimit({ maxSize, onError: () => refuse(413, "The body is over the limit of 4 MiB.") }));
  for (const described of routes) mount(app, hub, described);

  app.notFound((context) => context.json({ error: "There is nothing at this address." }, 404));
  app.onError((error, context) => {
    const refused = error instanceof HTTPException;
    if (!refused) hub.complain(`${context.req.method} ${routePath(context, -1)}`, error);
    const { status, message } = refused ? error : unavailable;
    if (status === 401) context.header("www-authenticate", "Bearer");
    if (status === 429) context.header("retry-after", "1");
    const isLink = context.req.path.startsWith("/link/");
    return isLink ? context.html(linkFailure(message), status) : context.json({ error: message }, status);
  });
  return app;
}
