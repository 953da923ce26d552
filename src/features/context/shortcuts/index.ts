import { lazy } from "../../../lib/memo.ts";
import { summarise } from "../../../sdk/call.ts";
import { defineFeature } from "../../../sdk/feature.ts";

const work = lazy(() => import("./expand.ts"));
const errors = lazy(() => import("./last-error.ts"));

/** A hook cannot rewrite a prompt, so what `@name` stands for is added beside it. */
export default defineFeature({
  name: "shortcuts",
  needs({ config }) {
    const timeouts = Object.values(config.shortcuts ?? {}).map(({ run, timeout }) => (run ? (timeout ?? 10_000) : 0));
    return [{ event: "UserPromptSubmit", deadlineMs: 5000 + Math.max(0, ...timeouts) }];
  },
  // After the guard, so that a prompt which it refuses runs no command.
  settle: {
    UserPromptSubmit: (context) =>
      String(context.event.prompt).includes("@") ? work().then(({ expand }) => expand(context)) : undefined,
  },
  watch: {
    async PostToolUseFailure({ event, call, session, resident }) {
      if (resident && !event.is_interrupt) (await errors()).remember(session.id, summarise(call), event.error);
    },
  },
});
