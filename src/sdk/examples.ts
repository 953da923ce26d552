import type { HookEvent } from "../contract/events.ts";
import { isEventName } from "../contract/table.ts";
import { clip } from "../lib/text/text.ts";
import { bash, buildEvent, type PartialEvent, read, write } from "./builders.ts";
import type { Example } from "./hook.ts";

/** The event that an example stands for, in the folder `cwd`. */
export function eventOf(example: Example, cwd: string): HookEvent {
  if ("shell" in example) return bash(example.shell, { cwd });
  if ("read" in example) return read(example.read, { cwd });
  if ("write" in example) return write(example.write, example.content, { cwd });
  const { hook_event_name: name = "PreToolUse" } = example.event;
  if (!isEventName(name)) throw new Error(`There is no event "${name}".`);
  return buildEvent({ cwd, ...example.event, hook_event_name: name } as PartialEvent);
}

export function describeExample(example: Example): string {
  if ("shell" in example) return example.shell;
  if ("read" in example) return `read ${example.read}`;
  return "write" in example ? `write ${example.write}` : clip(JSON.stringify(example.event), 120);
}
