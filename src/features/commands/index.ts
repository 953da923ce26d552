// Runs the config's shell commands on the host's events. This file picks the commands that match an event. `files.ts`
// finds their arguments: the files that the event names, or that the turn changed. `commands.ts` runs them, and turns
// their output or failure into the answer that the config asks for.

import type { Answer } from "../../contract/answers.ts";
import type { EventName } from "../../contract/events.ts";
import { matchedValue, matcherMatches, parseMatcher } from "../../contract/matcher.ts";
import { eventNames, events } from "../../contract/table.ts";
import { lazy } from "../../lib/memo.ts";
import { defineFeature, type FeatureContext, type Need } from "../../sdk/feature.ts";
import { writeTools } from "../../sdk/tools.ts";
import type { Command } from "./config.ts";
import { defaultTimeoutMs, filesOn } from "./events.ts";

const work = lazy(() => import("./commands.ts"));

/** Time to read the worktree. */
const readingMs = 20_000;

const turnNeeds: Need[] = [{ event: "UserPromptSubmit", deadlineMs: readingMs }, { event: "Stop" }];

/** On a tool event, `files` with no `match` means edits. */
const matcherOf = ({ on, match, files }: Command): string | undefined =>
  match ?? (files && events[on].matches === "tool_name" ? writeTools.join("|") : undefined);

const followsTurn = ({ on, run, files }: Command): boolean =>
  filesOn(on) === "turn" && (!!files || /\$\{?[@*1#]/.test(run));

function needsOf(command: Command, _: number, all: readonly Command[]): Need[] {
  const { on: event } = command;
  const matcher = parseMatcher(event, matcherOf(command));
  const tools = events[event].matches === "tool_name" && matcher.kind === "names" ? matcher.names : undefined;
  const deadlineMs = all.reduce(
    (sum, { on, timeout = defaultTimeoutMs }) => sum + (on === event ? timeout : 0),
    readingMs,
  );
  return [
    { event, tools, deadlineMs },
    ...(followsTurn(command) ? turnNeeds : []),
    ...(event === "FileChanged" ? [{ event: "SessionStart" as const }] : []),
  ];
}

function handle(context: FeatureContext<EventName>): Promise<Answer[]> | undefined {
  const { config, event, session } = context;
  // The host's internal agents, such as the one that compacts, have an empty type.
  if (!config.commands || session.agent?.type === "") return undefined;
  const name = event.hook_event_name;
  const due = config.commands.filter(
    (command) => command.on === name && matcherMatches(name, matcherOf(command), matchedValue(event)),
  );
  const startsTurn = name === "UserPromptSubmit" && config.commands.some(followsTurn);
  if (!due.length && !startsTurn && name !== "SessionStart") return undefined;
  return work().then(({ runCommands }) => runCommands(due, context, { startsTurn, readsTurn: due.some(followsTurn) }));
}

export default defineFeature({
  name: "commands",
  hostHookOnly: true,
  needs: ({ config }) => config.commands?.flatMap(needsOf) ?? [],
  on: Object.fromEntries(eventNames.map((event) => [event, handle])),
  settle: {
    async Stop(context) {
      if (context.config.commands?.some(followsTurn)) await (await import("./files.ts")).endTurn(context);
    },
  },
});
