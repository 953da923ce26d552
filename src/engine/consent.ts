import { join, sep } from "node:path";
import { findProject } from "../config/project.ts";
import { readPin } from "../config/trust.ts";
import type { EventName } from "../contract/events.ts";
import { dirsOf, type Env } from "../lib/dirs.ts";
import { hostState, serversIn } from "./host-state.ts";
import { labelOf } from "./label.ts";
import type { Settings } from "./settings.ts";
import type { Source } from "./types.ts";

const fromRepository = ({ scope, plugin }: Source): boolean =>
  ["project", "local"].includes(plugin?.enabledBy ?? scope);

/**
 * What a repository would get to run, or to slip into other hooks' environment, if these events fired.
 * Empty once the person has trusted the project, in the host or in Tenterhook.
 */
export function awaitingConsent(
  settings: Settings,
  names: readonly EventName[],
  projectDir: string,
  env: Env,
): string[] {
  const live = settings.hooks.filter(({ event, off }) => !off && names.includes(event));
  const hooks = live.filter(({ source }) => fromRepository(source));
  const variables = settings.files
    .filter((file) => live.length > 0 && !file.void && fromRepository(file))
    .flatMap(({ value, file }) =>
      Object.entries(value.env ?? {}).map(([name, text]) => `${file}  env  ${name}=${text}`),
    );
  // The project's server takes the place of the user's own of that name.
  const servers = live.flatMap(({ handler, source }) => {
    const isOwn = source.scope === "named" && source.file.startsWith(projectDir + sep);
    const server = handler.type === "mcp_tool" && !isOwn && serversIn(projectDir)[handler.server];
    return server ? `${join(projectDir, ".mcp.json")}  ${JSON.stringify(server)}` : [];
  });
  const waiting = [
    ...hooks.map(({ source, event, handler }) => `${source.file}  ${event}  ${labelOf(handler)}`),
    ...variables,
    ...servers,
  ];
  if (!waiting.length || hostState(env, projectDir).project.hasTrustDialogAccepted) return [];
  const pin = readPin(dirsOf(env), findProject(projectDir));
  return pin && !pin.byInit ? [] : waiting;
}
