import { dirsOf, type Env } from "../lib/dirs.ts";
import type { Answered } from "../runtime/answer.ts";
import type { Request } from "../runtime/request.ts";
import { readEndpoint, silenceMs } from "./endpoint.ts";
import { askDaemon, startDaemon } from "./transport/socket/client.ts";

/** The daemon's answer if it gives one. Otherwise the same code answers in this process, and a daemon is started. */
export async function callRuntime(request: Request, timeoutMs = silenceMs): Promise<Answered> {
  const text = await askDaemon(readEndpoint(dirsOf(request.env)), request, timeoutMs);
  return text === undefined ? answerHere(request) : { text };
}

/** The answer without the daemon, which is started for the next event. */
export async function answerHere(request: Request): Promise<Answered> {
  const { deduplicateByClaim } = await import("./dedupe.ts");
  return deduplicateByClaim(request, async () => {
    startDaemon(request.env);
    return (await import("../runtime/answer.ts")).answer(request, { resident: false });
  });
}

/** Runs one of the features' `queries`, for the folder `cwd`. */
export async function query(name: string, body: string, cwd: string, env: Env): Promise<string> {
  return (await callRuntime({ route: "query", name, body, env: { ...env, PWD: cwd } })).text;
}
