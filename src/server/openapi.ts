import { z } from "zod";
import type { Route } from "./route.ts";

const schemaOf = (schema: z.ZodType, io: "input" | "output"): z.core.JSONSchema.JSONSchema => {
  const { $schema: _, ...described } = z.toJSONSchema(schema, { io, unrepresentable: "any" });
  return described;
};

const json = (schema: unknown): object => ({ content: { "application/json": { schema } } });

const commonRefusals = {
  400: "The request is not as described",
  401: "No token, or one that is unknown or revoked",
  403: "The token has another role, or the Host or Origin is not this server's",
  413: "The body is too large",
  429: "Too many requests",
  503: "The database cannot be used",
};

function operation({ method, path, summary, roles, input, output, refusals }: Route): object {
  const asked = input && schemaOf(input, "input");
  const inPath = path.includes(":id") ? [{ name: "id", in: "path", required: true, schema: { type: "string" } }] : [];
  const inQuery = Object.entries((method === "get" && asked?.properties) || {});
  const refused = Object.entries({ ...commonRefusals, ...refusals }).map(([status, description]) => [
    status,
    { description, ...json({ $ref: "#/components/schemas/Refusal" }) },
  ]);
  const answer = typeof output === "string" ? { content: { [output]: {} } } : json(schemaOf(output, "output"));
  return {
    summary,
    description: `Roles: ${roles.join(", ")}.`,
    parameters: [...inPath, ...inQuery.map(([name, schema]) => ({ name, in: "query", schema }))],
    requestBody: method === "post" && asked ? json(asked) : undefined,
    responses: { 200: { description: "Done", ...answer }, ...Object.fromEntries(refused) },
  };
}

export function describeApi(routes: readonly Route[]): object {
  const paths: Record<string, object> = {
    "/healthz": {
      get: {
        summary: "Whether this replica can serve",
        security: [],
        responses: { 200: { description: "It can" }, 503: { description: commonRefusals[503] } },
      },
    },
  };
  for (const route of routes) {
    const path = route.path.replace(":id", "{id}");
    paths[path] = { ...paths[path], [route.method]: operation(route) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "Tenterhook", version: "1" },
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      schemas: { Refusal: schemaOf(z.object({ error: z.string() }), "output") },
    },
  };
}
