import type { EventName } from "../contract/events.ts";
import { events, type HandlerKind, isEventName } from "../contract/table.ts";
import { isRecord } from "../lib/text/text.ts";
import { anything, flag, invalidFields, list, object, oneOf, required, type Shape, text, texts } from "./shape.ts";
import type { Handler, HookEntry, JsonPath, SettingsProblem } from "./types.ts";

const seconds: Shape = {
  expected: "a number of seconds above 0",
  fits: (value) => typeof value === "number" && value > 0,
};
const url: Shape = { expected: "a URL", fits: (value) => typeof value === "string" && URL.canParse(value) };
const textMap: Shape = {
  expected: "an object of strings",
  fits: (value) => isRecord(value) && Object.values(value).every(text.fits),
};
const onFailure = oneOf("continue", "block");
const common = { if: text, timeout: seconds, statusMessage: text, once: flag };

/** The fields that the host knows, by handler type. */
export const handlerFields: Record<HandlerKind, Record<string, Shape>> = {
  command: {
    ...common,
    command: required(text),
    args: texts,
    shell: oneOf("bash", "powershell"),
    onFailure,
    async: flag,
    asyncRewake: flag,
  },
  http: { ...common, url: required(url), headers: textMap, allowedEnvVars: texts, onFailure },
  // Here the host reads any other `onFailure` as "block".
  mcp_tool: { ...common, server: required(text), tool: required(text), input: object, onFailure: anything },
  prompt: { ...common, prompt: required(text), model: text, continueOnBlock: flag },
  agent: { ...common, prompt: required(text), model: text },
};

const handlerType = { type: required(oneOf(...Object.keys(handlerFields))) };
const groupFields = { matcher: text, hooks: required(list) };

/** The keys that bear on hooks, and common ones. The host has hundreds more, and a bad value in most voids the file. */
const settingsFields = {
  permissions: object,
  env: object,
  model: text,
  disableAllHooks: flag,
  allowManagedHooksOnly: flag,
  allowedHttpHookUrls: texts,
  httpHookAllowedEnvVars: texts,
  enabledPlugins: object,
};
const permissionFields = {
  allow: list,
  ask: list,
  deny: list,
  defaultMode: oneOf("default", "manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"),
};

export interface CheckedSettings {
  /** Every valid handler, also those of a void file. */
  hooks: HookEntry[];
  problems: SettingsProblem[];
  /** The host drops the whole file. */
  void: boolean;
}

type Fault = Omit<SettingsProblem, "voidsFile">;

const shapeFault = (path: JsonPath, message: string): Fault => ({ kind: "shape", path, message });

const fieldFaults = (value: Record<string, unknown>, shapes: Record<string, Shape>, path: JsonPath): Fault[] =>
  invalidFields(value, shapes).map(({ key, missing, message }) => ({
    kind: "field",
    path: missing ? path : [...path, key],
    message,
  }));

function handlerFaults(handler: unknown, path: JsonPath): Fault[] {
  if (!isRecord(handler)) return [shapeFault(path, 'A handler must be an object with a "type".')];
  const untyped = fieldFaults(handler, handlerType, path);
  return untyped.length ? untyped : fieldFaults(handler, handlerFields[handler.type as HandlerKind], path);
}

function groupFaults(group: unknown, path: JsonPath): Fault[] {
  if (isRecord(group) && "hooks" in group) return fieldFaults(group, groupFields, path);
  return [shapeFault(path, 'Each entry of an event must be an object that lists its handlers under "hooks".')];
}

function checkEvent(event: EventName, groups: unknown): { hooks: HookEntry[]; faults: Fault[] } {
  const hooks: HookEntry[] = [];
  if (groups === null) return { hooks, faults: [] };
  if (!Array.isArray(groups)) return { hooks, faults: [shapeFault(["hooks", event], `"${event}" must be a list.`)] };
  const faults = groups.flatMap((group, index) => {
    const broken = groupFaults(group, ["hooks", event, index]);
    const handlers: unknown[] = Array.isArray(group?.hooks) ? group.hooks : [];
    const within = handlers.flatMap((handler, position) => {
      const path = ["hooks", event, index, "hooks", position];
      const own = handlerFaults(handler, path);
      if (!broken.length && !own.length)
        hooks.push({ event, matcher: group.matcher, handler: handler as Handler, path });
      return own;
    });
    return [...broken, ...within];
  });
  return { hooks, faults };
}

/** The host will not run without a guard that someone clearly meant to have, even one in the wrong place. */
function misplaced(holder: unknown, path: JsonPath, depth: number): SettingsProblem[] {
  if (typeof holder !== "object" || !holder || !depth) return [];
  return Object.entries(holder).flatMap(([key, value]): SettingsProblem[] => {
    const at = [...path, Array.isArray(holder) ? Number(key) : key];
    if (!isEventName(key) || !Array.isArray(value) || !value.length) return misplaced(value, at, depth - 1);
    const message = `"${key}" belongs directly under the top-level "hooks".`;
    return [{ kind: "misplaced", path: at, message, voidsFile: events[key].voidsFile === true }];
  });
}

/** Checks parsed settings, or a plugin's `hooks.json`, as the host does. */
export function checkSettings(settings: unknown): CheckedSettings {
  const hooks: HookEntry[] = [];
  const problems: SettingsProblem[] = [];
  const report = (faults: Fault[], voidsFile: boolean): void => {
    for (const fault of faults) problems.push({ ...fault, voidsFile });
  };
  if (!isRecord(settings)) {
    report([shapeFault([], "Settings must be a JSON object.")], true);
    return { hooks, problems, void: true };
  }
  report(fieldFaults(settings, settingsFields, []), true);
  if (isRecord(settings.permissions))
    report(fieldFaults(settings.permissions, permissionFields, ["permissions"]), true);
  problems.push(...misplaced(settings, [], 1));

  const byEvent = settings.hooks ?? {};
  if (!isRecord(byEvent)) {
    const holdsHandlers = Array.isArray(byEvent) && byEvent.some(isRecord);
    report([shapeFault(["hooks"], '"hooks" must be an object with a list for each event.')], holdsHandlers);
  }
  for (const [name, groups] of isRecord(byEvent) ? Object.entries(byEvent) : []) {
    const nested = misplaced(groups, ["hooks", name], 2);
    problems.push(...nested);
    if (isEventName(name)) {
      const checked = checkEvent(name, groups);
      for (const hook of checked.hooks) hooks.push(hook);
      report(checked.faults, events[name].voidsFile === true);
    } else if (!nested.length) {
      report([{ kind: "unknown-event", path: ["hooks", name], message: `There is no event "${name}".` }], false);
    }
  }
  return { hooks, problems, void: problems.some(({ voidsFile }) => voidsFile) };
}

/** Such as `hooks.Stop[0].hooks[1]`. */
export const formatPath = (path: JsonPath): string =>
  path.map((key, index) => (typeof key === "number" ? `[${key}]` : index ? `.${key}` : key)).join("");
