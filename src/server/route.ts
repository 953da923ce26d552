import type { Context, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { z } from "zod";
import type { Caller, Role } from "../features/hub/api.ts";
import { attempt } from "../lib/errors.ts";
import { clip } from "../lib/text/text.ts";
import { text, time } from "../store/fields.ts";
import type { Hub, ServerEnv } from "./hub.ts";

export function refuse(status: ContentfulStatusCode, message: string): never {
  throw new HTTPException(status, { message });
}

export { text, time };

export interface Asked<Input> {
  hub: Hub;
  caller: Caller;
  /** The only machine whose rows the caller may see. Absent for one who sees all. */
  machine: string | undefined;
  id: string;
  input: Input;
  context: Context<ServerEnv>;
}

/** One operation of the API. The server and its OpenAPI description are both made from these. */
export interface Route<Input = unknown> {
  method: "get" | "post";
  path: string;
  summary: string;
  roles: readonly Role[];
  /** The query of a GET, or the JSON body of a POST. */
  input?: z.ZodType<Input>;
  /** The JSON that it answers with, or the media type of a `Response` of its own. */
  output: z.ZodType | string;
  /** Refusals beyond those that any route can give. */
  refusals?: Record<number, string>;
  handle(asked: Asked<Input>): unknown;
}

export const route = <Input>(described: Route<Input>): Route => described;

function parsed<T>(schema: z.ZodType<T>, value: unknown): T {
  const { data, error } = schema.safeParse(value);
  const issue = error?.issues[0];
  return issue ? refuse(400, clip(`${issue.path.join(".") || "The request"}: ${issue.message}`, 300)) : (data as T);
}

async function bodyOf({ req }: Context): Promise<unknown> {
  const body = (await req.text()).trim() || "{}";
  return attempt(() => JSON.parse(body)) ?? refuse(400, "The body is not a JSON object.");
}

const idSchema = text(200).default("");

export function mount(app: Hono<ServerEnv>, hub: Hub, { method, path, roles, input, handle }: Route): void {
  app[method](path, async (context) => {
    const caller = context.get("caller");
    if (!roles.includes(caller.role))
      refuse(403, `This takes the role ${roles.join(" or ")}, and the token "${caller.name}" has ${caller.role}.`);
    const answer = await handle({
      hub,
      caller,
      context,
      machine: caller.role === "machine" ? caller.name : undefined,
      id: parsed(idSchema, context.req.param("id")),
      input: input && parsed(input, method === "get" ? context.req.query() : await bodyOf(context)),
    });
    return answer instanceof Response ? answer : context.json(answer);
  });
}
