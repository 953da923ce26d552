import type { Dirs, Env } from "../../../lib/dirs.ts";
import { statOf } from "../../../lib/fs/files.ts";
import { lazy } from "../../../lib/memo.ts";
import type { Request } from "../../../runtime/request.ts";
import type { Serve } from "../../endpoint.ts";
import { directFile, directRoute } from "./address.ts";
import type { DirectListener } from "./listener.ts";

export interface DirectTransport {
  /** Takes the port of `init --direct` if there is one, and says whether the daemon holds it. */
  holdsPort(): Promise<boolean>;
  /** Sees each request before the features do. Resolves to the answer, if the request must go no further. */
  intercept(request: Request): Promise<string | undefined> | undefined;
  hasSessions(): boolean;
}

/** The direct route as the daemon uses it. The HTTP listener is loaded only where `init --direct` was run. */
export function directTransport(dirs: Dirs, env: Env, serve: Serve): DirectTransport {
  let loaded: DirectListener | undefined;
  const listener = lazy(async () => {
    loaded = (await import("./listener.ts")).directListener(dirs, env, serve);
    return loaded;
  });
  const holdsPort = async (): Promise<boolean> => statOf(directFile(dirs)) !== undefined && (await listener()).hold();
  const intercept = async (request: Request): Promise<string | undefined> => {
    (await listener()).remember(request);
    if (request.name !== "UserPromptSubmit" || (await holdsPort())) return undefined;
    return (await import("./lost.ts")).leaveDirectRoute(request.env);
  };
  return {
    holdsPort,
    intercept: (request) => (request.route === directRoute ? intercept(request) : undefined),
    hasSessions: () => loaded?.hasSessions() ?? false,
  };
}
