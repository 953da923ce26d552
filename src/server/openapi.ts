import { OpenAPIHono, type RouteConfig } from "@hono/zod-openapi";
import { z } from "zod";
import type { Route } from "./route.ts";

const json = (schema: z.ZodType) => ({ content: { "application/json": { schema } } });

const refusal = json(z.object({ error: z.string() }).meta({ id: "Refusal" }));

const commonRefusals = {
  400: "The request is not as described",
  401: "No token, or one that is unknown or revoked",
  403: "The token has another role, or the Host or Origin is not this server's",
  413: "The body is too large",
  429: "Too many requests",
  503: "The database cannot be used",
};

function operation({ method, path, summary, roles, input, output, refusals }: Route): RouteConfig {
  const refused = Object.entries({ ...commonRefusals, ...refusals }).map(([status, description]) => [
    status,
    { description, ...refusal },
  ]);
  const answer = typeof output === "string" ? { content: { [output]: {} } } : json(output);
  return {
    method,
    path: path.replace(":id", "{id}"),
    summary,
    description: `Roles: ${roles.join(", ")}.`,
    request: {
      params: path.includes(":id") ? z.object({ id: z.string() }) : undefined,
      query: method === "get" && input instanceof z.ZodObject ? input : undefined,
      body: method === "post" && input ? json(input) : undefined,
    },
    responses: { 200: { description: "Done", ...answer }, ...Object.fromEntries(refused) },
  };
}

/**
 * The library only describes the routes. Its validators answer 415 to a body that is not labelled as JSON, which is how
 * `curl -d` sends one, so `mount` reads the input.
 */
export function describeApi(routes: readonly Route[]): object {
  const api = new OpenAPIHono();
  api.openAPIRegistry.registerComponent("securitySchemes", "token", { type: "http", scheme: "bearer" });
  api.openAPIRegistry.registerPath({
    method: "get",
    path: "/healthz",
    summary: "Whether this replica can serve",
    security: [],
    responses: { 200: { description: "It can" }, 503: { description: commonRefusals[503] } },
  });
  for (const route of routes) api.openAPIRegistry.registerPath(operation(route));
  return api.getOpenAPI31Document({
    openapi: "3.1.0",
    info: { title: "Tenterhook", version: "1" },
    security: [{ token: [] }],
  });
}
