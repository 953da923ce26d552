import { type HandlerKind, isEventName } from "../../contract/table.ts";
import { eventSince, fieldSince, handlerSince, isOlder, unknownEventsIgnoredSince } from "../../contract/versions.ts";
import { valueAt } from "../../lib/text/json-edit.ts";
import { guard, on } from "../examples.ts";
import { defineRule, type Example } from "../rule.ts";

const both = (event: string): Example => ({
  settings: { hooks: { ...on("PreToolUse", guard, "Bash").settings.hooks, ...on(event, "true").settings.hooks } },
  version: "2.1.61",
});

export default defineRule({
  id: "newer-than-host",
  severity: "error",
  summary: "An event, a handler type or a field is newer than the installed host",
  faulty: both("StopFailure"),
  fixed: both("Stop"),
  *file({ events: keys }, { version }) {
    for (const key of keys) {
      const name: unknown = key.value;
      if (!version || !isEventName(name) || !isOlder(version, eventSince[name])) continue;
      const result = isOlder(version, unknownEventsIgnoredSince)
        ? "drops the whole file, permission rules included"
        : "never runs these hooks";
      yield {
        at: key,
        message: `${name} needs Claude Code ${eventSince[name]}. Version ${version} ${result}.`,
        fix: "Update Claude Code, or remove the event.",
      };
    }
  },
  *hook({ node, kind }, { version }) {
    if (!version) return;
    const since = handlerSince[kind as HandlerKind];
    if (since && isOlder(version, since))
      yield {
        message: `${kind} handlers need Claude Code ${since}. Version ${version} rejects this one.`,
        fix: "Update Claude Code, or use a command.",
      };
    for (const [field, first] of Object.entries(fieldSince)) {
      const at = valueAt(node, field);
      if (at && isOlder(version, first))
        yield {
          at,
          message: `"${field}" needs Claude Code ${first}. Version ${version} ignores it.`,
          fix: "Update Claude Code, or do without the field.",
        };
    }
  },
});
