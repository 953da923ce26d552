import { dirsOf } from "../../../lib/dirs.ts";
import type { Request } from "../../../runtime/request.ts";
import { readEndpoint } from "../../endpoint.ts";
import { askDaemon, ensureDaemon } from "../socket/client.ts";

/**
 * For a command hook of the direct route that found no daemon. The `http` hooks that follow it have no fallback, so it
 * waits for a new daemon to answer. Undefined if the hook's own process may answer instead.
 */
export async function reviveDaemon(request: Request): Promise<string | undefined> {
  const { env, name } = request;
  const text = (await ensureDaemon(env)) && (await askDaemon(readEndpoint(dirsOf(env)), request));
  if (text !== undefined || name !== "UserPromptSubmit") return text;
  return (await import("./lost.ts")).leaveDirectRoute(env);
}
