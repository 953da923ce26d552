import { type Answer, deny } from "../../contract/answers.ts";
import type { FeatureContext } from "../../sdk/feature.ts";
import { destinationsOf } from "../notify/api.ts";

const signedLink = /\b[\da-f]{12}\.approve\.[\da-f]{64}\b/;
const subscribes = /\/(json|sse|raw|ws)\b|\bsub(scribe)?\b/;

/** Whoever reads the ntfy topic has the buttons, and the agent can read the topic's name in the config. */
export function denyAccessToLinks({ call, config, env }: FeatureContext<"PreToolUse">): Answer<"deny"> | undefined {
  if (call.kind === "read" || call.kind === "write") return undefined;
  const texts =
    call.kind === "shell"
      ? [call.command, ...call.commands.map(({ program, args }) => [program, ...args].join(" "))]
      : [JSON.stringify(call.input)];
  const readsTopic = (text: string): boolean =>
    subscribes.test(text) &&
    destinationsOf(config.notify, env).destinations.some(({ channel }) => {
      const topic = "ntfy" in channel && new URL(channel.ntfy).pathname.match(/[\w-]+(?=\/?$)/)?.[0];
      return (
        topic &&
        new RegExp(`[/,]${topic}(,[\\w,-]+)?/(json|sse|raw|ws)\\b|^ntfy(?=.* sub(scribe)? ).*[ /]${topic}( |$)`).test(
          text,
        )
      );
    });
  if (!texts.some((text) => signedLink.test(text) || readsTopic(text))) return undefined;
  return deny("Approval links, and the notifications that carry them, are for the user alone.", "approvals.own-call");
}
