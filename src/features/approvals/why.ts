import type { Config } from "../../config/types.ts";
import type { Call } from "../../sdk/call.ts";
import { matches } from "../../shell/match.ts";
import type { Effect, SimpleCommand } from "../../shell/types.ts";

const words = (text: string): Set<string> => new Set(text.split(" "));

const readVerbs = words(
  "get list search read fetch find query describe view show check count lookup download draft preview",
);
const sendVerbs = words(
  "publish unpublish release push deploy redeploy promote rollback merge send post reply forward broadcast notify " +
    "email mail sms tweet retweet comment invite share submit upload dispatch trigger",
);
const createVerbs = words("create add new open update write schedule run start make");
const publicNouns = words(
  "issue issues pr pull mr review message messages deployment discussion gist workflow pipeline",
);

/** An MCP tool says what it does only by its name, such as `slack_post_message` or `createRelease`. */
export function toolSends(name: string): boolean {
  const parts = name
    .replace(/([a-z\d])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z\d]+/);
  const first = parts.find((word) => readVerbs.has(word) || sendVerbs.has(word));
  // In `get_post` and `comment_list` the word is a noun; in `send_draft` and `find_and_send` it is the verb.
  const onlyLooks =
    (first !== undefined && readVerbs.has(first) && !parts.includes("and")) ||
    /^(get|list|search)$/.test(parts.at(-1) ?? "");
  if (onlyLooks) return false;
  const has = (set: Set<string>): boolean => parts.some((word) => set.has(word));
  return has(sendVerbs) || (has(createVerbs) && has(publicNouns));
}

const namesTool = (pattern: string, { tool }: Call): boolean =>
  matches(pattern, { program: tool, args: [], cwd: "", via: [], vars: {} });

const sendingEffects = (call: Call, pass: readonly string[] = []): Effect<"remote">[] =>
  (call.kind === "shell" ? call.analysis.effects : []).filter(
    (effect): effect is Effect<"remote"> =>
      effect.kind === "remote" &&
      effect.action !== "change" &&
      !pass.some((pattern) => matches(pattern, effect.command)),
  );

/** Whether the call publishes or sends something. */
export const sends = (call: Call): boolean =>
  call.kind === "mcp" ? toolSends(call.name) : sendingEffects(call).length > 0;

/** Each command of the call that would make it wait by itself. */
export function heldCommands(call: Call, { approvals }: Config, inRun: boolean): SimpleCommand[] {
  const { hold = [], pass } = approvals ?? {};
  const commands = call.kind === "shell" ? call.commands : [];
  return [
    ...commands.filter((command) => hold.some((pattern) => matches(pattern, command))),
    ...(inRun ? sendingEffects(call, pass).map(({ command }) => command) : []),
  ];
}

/** Why the call must wait for a person, apart from what other hooks ask. */
export function whyHeld(call: Call, { approvals }: Config, inRun: boolean): string | undefined {
  const { hold = [], pass = [] } = approvals ?? {};
  const commands = call.kind === "shell" ? call.commands : [];
  const listed = hold.find(
    (pattern) => namesTool(pattern, call) || commands.some((command) => matches(pattern, command)),
  );
  if (listed) return `"${listed}" is in approvals.hold.`;
  if (!inRun) return undefined;
  if (call.kind === "mcp" && toolSends(call.name) && !pass.some((pattern) => namesTool(pattern, call)))
    return `${call.tool} publishes or sends something, in an unattended run.`;
  const [effect] = sendingEffects(call, pass);
  return effect && `${effect.what} publishes or sends something, in an unattended run.`;
}
