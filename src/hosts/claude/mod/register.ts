// The mod: the way back inside Claude Code. It holds no policy. It takes over some of our entries from the settings
// (orders.ts, entries.ts), and hands each call's result (calls.ts), and each other text that the model is about to get
// (texts.ts), to the runtime through the bridge, one child process for the session. What the runtime could not judge is
// withheld. Where the config allows, it carries the guard too (guard.ts).
//
// This folder is bundled for a worker that has no Node. The host loads the bundle only if `$` is passed to nothing but
// function declarations at its top level; `claude plugin validate dist/mod` checks that.

import type { On } from "./api.ts";
import { askBridge } from "./bridge.ts";
import { afterCall, afterFailure, aroundCall, openCalls } from "./calls.ts";
import { beforeCall, noteEvent } from "./guard.ts";
import { currentOrders, lacksOrder, takeOrders } from "./orders.ts";
import { type CommandReply, type CommandRequest, commandEvent } from "./protocol.ts";
import { filterRequests, withRequestsFiltered } from "./requests.ts";
import { editedRow, filtered, mayBeTyped, withheld } from "./texts.ts";

function carryGuard(on: On): void {
  on("classic.PreToolUse", ($, call, next) => beforeCall($, call, next, openCalls.get(call.tool_use_id))).catch(
    (_, call, next) =>
      lacksOrder("guard")
        ? next(call)
        : { deny: `Tenterhook could not judge this call: ${next.error?.message ?? "it took too long"}.` },
  );
  on("classic.UserPromptSubmit", (_, event, next) => {
    noteEvent(event);
    return next(event);
  });
  on("classic.SubagentStart", (_, event, next) => {
    noteEvent(event);
    return next(event);
  });
}

export function register(on: On): void {
  on("settings.read", async ($, read, next) => {
    const answer = await next(read);
    if (read.source || !answer.value) return answer;
    const managed = read.layers.find(({ source }) => source === "policy")?.settings;
    return { value: await takeOrders($, answer.value, managed) };
  });

  carryGuard(on);
  on("classic.PostToolUse", ($, end, next) => afterCall($, end, next)).catch((_, end, next) => afterFailure(end, next));
  on("classic.PostToolUseFailure", ($, end, next) => afterCall($, end, next)).catch((_, end, next) =>
    afterFailure(end, next),
  );
  on("tool.call", ($, call, next) => aroundCall($, call, next)).catch((_, call, next) =>
    lacksOrder("wayBack") ? next(call) : { deny: withheld(next.error?.message) },
  );

  // A file that is mentioned with `@`, a file's changes, and other hooks' context come as attachments.
  on("prompt.attachment", async ($, attachment, next) => {
    const typed = attachment.type === "queued_command" && mayBeTyped(attachment.text);
    return next(typed ? attachment : { ...attachment, text: await filtered($, attachment.text) });
  }).catch((_, attachment, next) =>
    next.called || lacksOrder("wayBack") ? next(attachment) : { text: withheld(next.error?.message) },
  );
  // A job's notice comes as a prompt, which the guard would refuse whole for a secret in it.
  on("prompt.submit", async ($, prompt, next) =>
    next(mayBeTyped(prompt.text) ? prompt : { ...prompt, text: await filtered($, prompt.text) }),
  );
  // A Stop hook's words come as a note.
  on(
    "session.append",
    { door: ["prompt", "command", "tool-message", "delivery", "note", "queue", "compaction"] },
    async ($, row, next) => next(await editedRow(row, (text) => filtered($, text))),
  ).catch(async (_, row, next) =>
    next(lacksOrder("wayBack") ? row : await editedRow(row, () => withheld(next.error?.message))),
  );
  on("session.compact", ($, compaction, next) => withRequestsFiltered($, () => next(compaction)));

  on("session.start", async ($, start, next) => {
    await filterRequests($, on);
    if (await currentOrders($)) {
      const description = "Where the session stands, its timeline, a step back, the gates";
      const argumentHint = "[status | timeline | diff | undo | check]";
      await $.command.register({ name: "tenterhook", description, argumentHint, immediate: true });
    }
    return next(start);
  });
  on("command.run", { command: "tenterhook" }, async ($, command, next) => {
    const orders = await currentOrders($);
    if (!orders) return next(command);
    const [session, cwd] = await Promise.all([$.session.id(), $.session.cwd()]);
    const byPerson = ["composer", "bridge"].includes(command.origin.kind);
    const request: CommandRequest = { args: command.args, byPerson, session, cwd };
    const { text, context }: CommandReply = JSON.parse(await askBridge($, orders.bridge, commandEvent, request));
    return { text, isTextDisplayOnly: true, ...(context && { context: [context] }) };
  });
}
