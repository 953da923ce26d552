import type { Command } from "commander";
import type { EventName } from "../../contract/events.ts";
import { checkEvent, parseEvent, simulate, withoutLiveSession } from "../../engine/simulate.ts";
import { attempt, UsageError } from "../../lib/errors.ts";
import { statOf } from "../../lib/fs/files.ts";
import { isRecord } from "../../lib/text/text.ts";
import { bash, type PartialEvent, read, toolCall, write } from "../../sdk/builders.ts";
import { probeSession } from "../../sdk/feature.ts";
import { describe, durationArgument, jsonOption, yesOption } from "../command.ts";
import { askToRun, hostHooks, type SettingsOptions, withSettingsOptions } from "../host-hooks.ts";
import { printJson } from "../output.ts";
import { printSimulation } from "../simulation.ts";

interface Options extends SettingsOptions {
  event?: string;
  bash?: string;
  read?: string;
  write?: string;
  tool?: string;
  input?: string;
  prompt?: string;
  mode?: string;
  attended?: boolean;
  unapproved?: boolean;
  wait?: number;
  json?: boolean;
}

function callFrom(options: Options): PartialEvent | undefined {
  const input: unknown = attempt(() => JSON.parse(options.input ?? "{}"));
  if (!isRecord(input)) throw new UsageError("--input must be a JSON object.");
  if (options.input && !options.tool) throw new UsageError("--input needs --tool.");
  const described = [
    options.bash !== undefined && bash(options.bash),
    options.read !== undefined && read(options.read),
    options.write !== undefined && write(options.write),
    options.tool !== undefined && toolCall(options.tool, input),
    options.prompt !== undefined && { hook_event_name: "UserPromptSubmit" as const, prompt: options.prompt },
  ].filter((event) => event !== false);
  if (described.length > 1) throw new UsageError("Give only one of --bash, --read, --write, --tool and --prompt.");
  return described[0];
}

async function eventFrom(options: Options): Promise<PartialEvent> {
  const { event, mode } = options;
  const described =
    callFrom(options) ??
    (event
      ? {}
      : parseEvent(process.stdin.isTTY ? "" : await (await import("node:stream/consumers")).text(process.stdin)));
  return checkEvent({ ...described, ...(event && { hook_event_name: event }), ...(mode && { permission_mode: mode }) });
}

async function run(options: Options): Promise<void> {
  const given = await eventFrom(options);
  // An event that was recorded elsewhere happens here.
  const cwd = given.cwd && statOf(given.cwd)?.isDirectory() ? given.cwd : process.cwd();
  const hooks = hostHooks(options, cwd);
  const name = given.hook_event_name;
  const fired: EventName[] = name === "PreToolUse" ? [name, "PermissionRequest"] : [name];
  await askToRun(hooks, fired, options.yes);
  const { attended, unapproved, wait: waitMs } = options;
  const session = { env: withoutLiveSession(process.env), sessionId: probeSession, attended, preApproved: !unapproved };
  const result = await simulate({ ...given, cwd }, { ...hooks, ...session, waitMs });
  const problems = hooks.settings.files.flatMap(({ file, problems }) =>
    problems.map((problem) => ({ file, ...problem })),
  );
  if (options.json) printJson({ ...result, problems });
  else printSimulation(result);
}

export default (command: Command): Command =>
  withSettingsOptions(
    describe(
      command,
      "Anyone's hooks",
      "Run an event through the configured hooks as the host would, without the tool or a model",
      'tenterhook simulate --bash "git push"',
      "tenterhook simulate --settings .claude/settings.json --json < event.json",
      "tenterhook simulate --event Stop",
    ),
  )
    .option("--bash <command>", "a Bash call")
    .option("--read <path>", "a Read call")
    .option("--write <path>", "a Write call")
    .option("--tool <name>", "a call of any tool")
    .option("--input <json>", "the input for --tool")
    .option("--prompt <text>", "a prompt")
    .option("--event <name>", "the event, with typical fields; PreToolUse for a call")
    .option("--mode <mode>", "the permission mode")
    .option("--attended", "as in a terminal, not a headless run")
    .option("--unapproved", "the tool is not pre-approved")
    .option("--wait <time>", "how long background hooks get (default: 10s)", durationArgument)
    .option(...jsonOption)
    .option(...yesOption)
    .action(run);
