import { findProject } from "../config/project.ts";
import { readPin } from "../config/trust.ts";
import type { EventName } from "../contract/events.ts";
import { dirsOf, type Env } from "../system/dirs.ts";
import { hostState } from "./host-state.ts";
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
  const waiting = [
    ...hooks.map(({ source, event, handler }) => `${source.file}  ${event}  ${labelOf(handler)}`),
    ...variables,
  ];
  if (!waiting.length || hostState(env, projectDir).project.hasTrustDialogAccepted) return [];
  return readPin(dirsOf(env), findProject(projectDir)) ? [] : waiting;
}
