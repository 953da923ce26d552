import { directRoute, isManagedHandler, pluginCommand, rerouted } from "../../own-entry.ts";
import type { Handler, Settings } from "./api.ts";
import { bridgeEvent, modRoute } from "./protocol.ts";

const ends = ["PostToolUse", "PostToolUseFailure"];

/** Through these, the runtime learns that the mod is loaded. */
const marked = ["PreToolUse", "PreSkillShellCommand", "UserPromptSubmit", "SessionStart"];

/** What the settings ask of the mod. */
export interface Orders {
  /** The program and arguments that start the bridge. */
  bridge: string[];
  /** An entry wants the end of every call. */
  wayBack: boolean;
  /** That entry is managed or a plugin's, so the host runs it whatever a mod does. */
  fixed: boolean;
  /** An entry lets the mod carry PreToolUse, and none needs the host's own hook. */
  guard: boolean;
  /** Someone's hook shows the end of a call to a model. */
  modelHooks: boolean;
}

const isOurs = (handler: Handler): boolean => rerouted(handler, modRoute) !== undefined;

const guardsIn = ({ hooks }: Settings): Handler[] =>
  (hooks?.PreToolUse ?? []).flatMap((group) => group.hooks ?? []).filter(isOurs);

const wantsEveryEnd = ({ hooks }: Settings): boolean =>
  hooks?.PostToolUse?.some((group) => !group.matcher && group.hooks?.some(isOurs)) ?? false;

const hasModelHooks = ({ hooks }: Settings): boolean =>
  ends
    .flatMap((event) => hooks?.[event] ?? [])
    .some((group) => group.hooks?.some(({ type }) => type === "prompt" || type === "agent"));

/** Another copy of the mod came first, as when the plugin is loaded beside the mod of `init`. */
export const isTakenOver = ({ hooks }: Settings): boolean =>
  JSON.stringify(hooks?.UserPromptSubmit ?? []).includes(modRoute);

/** The package as a plugin brings entries of its own. */
export const pluginOrders = (settings: Settings): Orders => ({
  bridge: ["/bin/sh", "-c", pluginCommand(bridgeEvent, modRoute)],
  wayBack: true,
  fixed: true,
  guard: false,
  modelHooks: hasModelHooks(settings),
});

/** Undefined where Tenterhook is not registered. `managed` is the part of the settings that an administrator set. */
export function ordersIn(settings: Settings, managed: Settings = {}): Orders | undefined {
  const guards = JSON.stringify(guardsIn(settings));
  const starters = [...guardsIn(settings), ...guardsIn(managed)]
    .map((handler) => rerouted(handler, modRoute, bridgeEvent))
    .filter((handler) => handler !== undefined);
  // The last entry outranks the others, as a run's does. One that needs no shell also starts on Windows.
  const { command, args } = starters.findLast((handler) => handler.args) ?? starters.at(-1) ?? {};
  if (typeof command !== "string") return undefined;
  return {
    bridge: Array.isArray(args) ? [command, ...args] : ["/bin/sh", "-c", command],
    wayBack: wantsEveryEnd(settings),
    fixed: wantsEveryEnd(managed),
    // A run parks its held calls, which only a settings hook can do.
    guard: guards.includes(directRoute) && !guards.includes("TENTERHOOK_RUN") && !guardsIn(managed).length,
    modelHooks: wantsEveryEnd(settings) && hasModelHooks(settings),
  };
}

/**
 * The settings as the host is to see them while the mod is loaded: without the entries whose work the mod
 * does. No file changes, so the entries are back in force the moment that the mod is not.
 */
export function takenOver(settings: Settings, { wayBack, guard }: Orders): Settings {
  const forEvent = (event: string, handler: Handler): Handler[] => {
    if (isManagedHandler(handler)) return [handler];
    if ((ends.includes(event) ? wayBack : event === "PreToolUse" && guard) && isOurs(handler)) return [];
    return [(marked.includes(event) && rerouted(handler, modRoute)) || handler];
  };
  const events = Object.entries(settings.hooks ?? {}).map(([event, groups]) => [
    event,
    groups
      .map((group) => ({ ...group, hooks: (group.hooks ?? []).flatMap((handler) => forEvent(event, handler)) }))
      .filter(({ hooks }) => hooks.length > 0),
  ]);
  return { ...settings, hooks: Object.fromEntries(events) };
}
