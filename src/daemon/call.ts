import { dirsOf, type Env } from "../lib/dirs.ts";
import type { Answered } from "../runtime/answer.ts";
import type { Request } from "../runtime/request.ts";
import { readEndpoint, silenceMs } from "./endpoint.ts";
import { directRoute } from "./transport/direct/address.ts";
import { askDaemon, ensureDaemon, startDaemon } from "./transport/socket/client.ts";

/** The daemon's answer if it gives one. Otherwise the same code answers in this process, and a daemon is started. */
export async function callRuntime(request: Request, patienceMs = silenceMs): Promise<Answered> {
  const text = await askDaemon(readEndpoint(dirsOf(request.env)), request, patienceMs);
  if (text !== undefined) return { text };
  if (request.route === directRoute) {
    // The `http` hooks that follow have no fallback, so here the daemon is worth the wait.
    const revived = (await ensureDaemon(request.env)) && (await askDaemon(readEndpoint(dirsOf(request.env)), request));
    if (revived !== undefined) return { text: revived };
    if (request.name === "UserPromptSubmit")
      return { text: await (await import("./transport/direct/lost.ts")).leaveDirectRoute(request.env) };
  }
  startDaemon(request.env);
  const { answer } = await import("../runtime/answer.ts");
  return answer(request, { resident: false });
}

/** Puts one of the features' `queries`, as asked from the folder `cwd`. */
export async function query(name: string, body: string, cwd: string, env: Env): Promise<string> {
  return (await callRuntime({ route: "query", name, body, env: { ...env, PWD: cwd } })).text;
}
