import { z } from "zod";
import { globs, script } from "../../config/script.ts";
import { duration, section } from "../../config/section.ts";
import type { EventName } from "../../contract/events.ts";
import { parseMatcher } from "../../contract/matcher.ts";
import { canGive, eventNames, events } from "../../contract/table.ts";
import { answerFor, filesOn } from "./events.ts";

const fields = z.strictObject({
  on: z.enum(eventNames).describe("The event."),
  run: script.describe('A shell command. It gets the event as JSON on stdin, and the files as "$@".'),
  name: z.string().optional().describe("What messages call it."),
  match: z.string().optional().describe("The host's matcher for this event, such as Edit|Write."),
  files: globs.optional().describe("Run only if the event concerns such files, and pass those."),
  onFailure: z
    .enum(["ignore", "tell-user", "tell-model", "ask", "block"])
    .optional()
    .describe("What it means if the command fails, times out or cannot start. tell-user, by default."),
  output: z
    .enum(["tell-user", "tell-model"])
    .optional()
    .describe("Who reads the output of a success. Nobody, by default."),
  timeout: duration.optional().describe("1m by default."),
});

export type Command = z.output<typeof fields>;

/** A setting that the host would ignore is refused here, so that no command seems to guard what it does not. */
function faultsOf({ on, match, files, onFailure, output }: Command): Record<string, string | false | undefined> {
  const lacks = (meaning: Command["onFailure"]): string | false =>
    !!meaning &&
    meaning !== "ignore" &&
    !canGive(on, answerFor(on, meaning)) &&
    `${on} cannot be answered with ${meaning}`;
  const watchesGlob = on === "FileChanged" && (!files || files.some((name) => /[*?[\]{}!]/.test(name)));
  return {
    on: events[on].replacesHost && `a hook on ${on} takes over the host's work: use the key "worktrees"`,
    match:
      match &&
      ((!events[on].matches && `${on} has no matcher`) ||
        (parseMatcher(on, match).kind === "invalid" && "it is not a regular expression") ||
        (/^\w+\(.*[ *].*\)$/.test(match) && "it is compared with the tool's name alone, such as Bash")),
    files:
      (files && !filesOn(on) && `${on} concerns no files`) || (watchesGlob && "name each file to watch, without globs"),
    onFailure: onFailure !== "tell-user" && lacks(onFailure),
    output:
      lacks(output) || (output === "tell-model" && sendsBack(on) && `on ${on}, that would never let the agent finish`),
  };
}

const sendsBack = (event: EventName): boolean => Boolean(events[event].can.tellModel?.prevents);

const command = fields.superRefine((value, context) => {
  for (const [key, message] of Object.entries(faultsOf(value))) {
    if (message) context.addIssue({ code: "custom", path: [key], message });
  }
});

declare module "../../config/types.ts" {
  interface Config {
    commands?: Command[];
  }
}

export const sections = [section("commands", z.array(command).describe("Commands to run on the host's events."))];
