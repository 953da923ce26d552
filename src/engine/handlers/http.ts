import { request } from "../../lib/http.ts";
import { readStdout } from "../output.ts";
import { wildcardMatches } from "../rules.ts";
import type { HandlerResult, HttpHandler } from "../types.ts";
import { type Job, printed } from "./job.ts";

function headersOf({ headers = {}, allowedEnvVars = [] }: HttpHandler, { env, settings }: Job): Record<string, string> {
  const allowed = allowedEnvVars.filter((name) => settings.httpHookAllowedEnvVars?.includes(name) ?? true);
  const filled: Record<string, string> = {};
  for (const [name, value] of Object.entries(headers)) {
    if (/^(content-length|transfer-encoding)$/i.test(name)) continue;
    const text = value.replace(/\$(?:\{([A-Z_][A-Z\d_]*)\}|([A-Z_][A-Z\d_]*))/g, (_, braced, bare) =>
      allowed.includes(braced ?? bare) ? (env[braced ?? bare] ?? "") : "",
    );
    filled[name] = text.replace(/[\r\n\0]/g, "");
  }
  return filled;
}

export async function runHttp(handler: HttpHandler, job: Job): Promise<HandlerResult> {
  const { event, settings, signal } = job;
  const { url } = handler;
  if (settings.allowedHttpHookUrls?.every((pattern) => !wildcardMatches(pattern, url)))
    throw new Error(`${url} is not among the allowedHttpHookUrls.`);
  const { ok, status, body } = await request(url, {
    headers: headersOf(handler, job),
    body: JSON.stringify(event),
    signal,
  });
  if (!ok) throw new Error(`HTTP ${status} from ${url}`);
  const trimmed = body.trim();
  if (trimmed && readStdout(event.hook_event_name, body).kind === "text") {
    const got = trimmed.startsWith("{") ? "malformed JSON" : trimmed.slice(0, 200);
    throw new Error(`An HTTP hook must answer with JSON or with nothing, but got: ${got}`);
  }
  return printed(body);
}
