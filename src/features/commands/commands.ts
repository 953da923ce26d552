import { resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { type Answer, tellUser, watchPaths } from "../../contract/answers.ts";
import { canGive } from "../../contract/table.ts";
import { statOf } from "../../lib/fs/files.ts";
import { shortHash } from "../../lib/hash.ts";
import { logFailure } from "../../lib/log.ts";
import { pathWithin } from "../../lib/paths.ts";
import { failureOf, runScript } from "../../lib/process/script.ts";
import { matcherOfGlobs } from "../../lib/text/globs.ts";
import { clip, oneLine, shortened, visible } from "../../lib/text/text.ts";
import { tellLater } from "../messages/api.ts";
import type { Command } from "./config.ts";
import { answerFor, defaultTimeoutMs, filesOn } from "./events.ts";
import { type Context, changedInTurn, namedBy, startTurn } from "./files.ts";

/** The host's own cap starts again with every tool call. */
const maxSendBacks = 3;

const nameOf = ({ name, run }: Command): string => name ?? `\`${clip(oneLine(run), 80)}\``;

function say(kind: ReturnType<typeof answerFor>, text: string, { name }: Command): Answer {
  if (kind === "tellUser") return tellUser(visible(text));
  return kind === "tellModel" ? { kind, text } : { kind, reason: text, rule: name && `commands.${name}` };
}

async function toPerson(text: string, context: Context): Promise<Answer[]> {
  const name = context.event.hook_event_name;
  if (canGive(name, "tellUser")) return [tellUser(`Tenterhook: ${visible(text)}`)];
  // It is kept on disk until then, so without the command's output.
  await tellLater(context, `on ${name}, ${text.split(":\n")[0]}.`);
  return [];
}

/** Counts the stops that a command has refused in a row. Without a database to count in, it refuses none. */
async function maySendBack({ run }: Command, failed: boolean, { state, dirs }: Context): Promise<boolean> {
  const key = shortHash(run);
  const count = async (): Promise<boolean> => {
    const before = (await state.get<number>(key)) ?? 0;
    const again = failed && before < maxSendBacks;
    if (again || before) await state.set(key, again ? before + 1 : undefined);
    return again;
  };
  return (await count().catch(logFailure(dirs, "commands"))) ?? false;
}

async function runCommand(command: Command, files: string[], context: Context): Promise<Answer[]> {
  const { on, run, onFailure = "tell-user", output, timeout = defaultTimeoutMs } = command;
  const { event, root, env, signal } = context;
  const stdin = `${JSON.stringify(event)}\n`;
  const result = await runScript(run, files, { cwd: root, env, signal, stdin, timeoutMs: timeout });
  const failure = failureOf(result);
  const text = `${nameOf(command)} ${failure}`;
  const sendsBack = filesOn(on) === "turn" && (onFailure === "block" || onFailure === "tell-model");
  if (sendsBack && !(await maySendBack(command, Boolean(failure), context)) && failure) {
    return toPerson(`the agent was let go, although ${text}`, context);
  }
  if (!failure) {
    const printed = shortened(stripVTControlCharacters(result.stdout).trim(), 4000);
    return output && printed ? [say(answerFor(on, output), printed, command)] : [];
  }
  if (onFailure === "ignore") return [];
  return onFailure === "tell-user" ? toPerson(text, context) : [say(answerFor(on, onFailure), text, command)];
}

function watchedBy({ config, root }: Context): string[] {
  const names = config.commands?.flatMap(({ on, files }) => (on === "FileChanged" && files) || []) ?? [];
  return names.map((name) => resolve(root, name.replace(/^\//, "")));
}

/** One after another, in the order of the config. */
export async function runCommands(
  due: readonly Command[],
  context: Context,
  turn: { startsTurn: boolean; readsTurn: boolean },
): Promise<Answer[]> {
  const name = context.event.hook_event_name;
  const concerned = turn.readsTurn ? await changedInTurn(context) : namedBy(context);
  // Before a call, its file need not exist yet. Afterwards, a program would fail on one that was deleted.
  const present = /^(Post|Stop|Subagent|Task|Teammate)/.test(name) ? concerned.filter(statOf) : concerned;
  const answers: Answer[] = [];
  for (const command of due) {
    const matches = command.files && matcherOfGlobs(command.files);
    const files = present.filter((file) => {
      const path = pathWithin(context.root, file);
      return !matches || (path !== undefined && matches(path));
    });
    if (files.length || !matches) answers.push(...(await runCommand(command, files, context)));
  }
  // A command's refusal of the prompt must not depend on git or the database.
  if (turn.startsTurn) await startTurn(context).catch(logFailure(context.dirs, "commands"));
  const watched = name === "SessionStart" ? watchedBy(context) : [];
  return watched.length ? [...answers, watchPaths(watched)] : answers;
}
