import type { Answered } from "../runtime/answer.ts";
import type { Request } from "../runtime/request.ts";
import { dirsOf, type Env } from "../system/dirs.ts";
import { askDaemon, startDaemon } from "./client.ts";
import { readEndpoint, silenceMs } from "./endpoint.ts";

/** The daemon's answer if it gives one. Otherwise the same code answers in this process, and a daemon is started. */
export async function callRuntime(request: Request, patienceMs = silenceMs): Promise<Answered> {
  const text = await askDaemon(readEndpoint(dirsOf(request.env)), request, patienceMs);
  if (text !== undefined) return { text };
  startDaemon(request.env);
  const { answer } = await import("../runtime/answer.ts");
  return answer(request, { resident: false });
}

/** Puts one of the features' `queries`, as asked from the folder `cwd`. */
export async function query(name: string, body: string, cwd: string, env: Env): Promise<string> {
  return (await callRuntime({ route: "query", name, body, env: { ...env, PWD: cwd } })).text;
}
