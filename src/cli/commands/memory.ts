import { buffer } from "node:stream/consumers";
import type { Command } from "commander";
import { query } from "../../daemon/call.ts";
import type { Note } from "../../features/memory/note.ts";
import type { Scope } from "../../features/memory/places.ts";
import type { Found, SearchRequest } from "../../features/memory/search.ts";
import { UsageError } from "../../lib/errors.ts";
import { clip, oneLine } from "../../lib/text/text.ts";
import { localDate } from "../../lib/text/time.ts";
import { countArgument, describe, jsonOption } from "../command.ts";
import { paint, print, printJson, printTable, progress } from "../output.ts";

interface Options {
  json?: boolean;
  user?: boolean;
  project?: boolean;
}

const group = "Sessions and memory";
const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

// A search is answered by the daemon, and needs none of this.
const currentWorkspace = async () => (await import("../workspace.ts")).currentWorkspace();

function scopeOf({ user, project }: Options): Scope | undefined {
  if (user && project) throw new UsageError("Give --user or --project, not both.");
  return user ? "user" : project ? "project" : undefined;
}

/** A note may start with a dash, as in `--force is banned`. A lone word that does is a mistyped option. */
function textOf(words: string[]): string {
  const option = process.argv.includes("--") ? undefined : words.find((word) => /^--?[a-z][\w-]*(=\S*)?$/i.test(word));
  if (option) throw new UsageError(`There is no option ${option}. If it is part of the text, put -- before the text.`);
  return words.join(" ");
}

const asJson = <T extends Note>({ at, ...note }: T) => ({ ...note, date: new Date(at).toISOString() });

const labelsOf = ({ scope, pinned, tags }: Note): string =>
  [scope === "user" && "user", pinned && "pinned", ...tags.map((tag) => `#${tag}`)].filter(Boolean).join(" ");

type AddOptions = Options & { tag?: string[]; path?: string[]; replaces?: string[]; pin?: boolean };

async function add(words: string[], options: AddOptions): Promise<void> {
  const [{ addNote }, { itemsOf }] = await Promise.all([
    import("../../features/memory/save.ts"),
    import("../../features/memory/note.ts"),
  ]);
  const piped = words.join() === "-" || (!words.length && !process.stdin.isTTY);
  const text = piped ? (await buffer(process.stdin)).toString() : textOf(words);
  const { tag, path, replaces, pin = false } = options;
  const facts = { tags: itemsOf(tag), paths: itemsOf(path), replaces: itemsOf(replaces), pinned: pin };
  const saved = await addNote(text, scopeOf(options) ?? "project", facts, await currentWorkspace());
  if (options.json) return printJson(saved);
  print(saved.id);
  progress(`Saved in ${saved.file}`);
  if (!saved.mayReplace.length) return;
  progress("It may replace:");
  for (const { id, text } of saved.mayReplace) progress(`  ${id}  ${clip(oneLine(text.slice(0, 500)), 80)}`);
  progress("If it does, add the same text again with `--replaces ID`, or run `tenterhook memory forget ID`.");
}

async function search(words: string[], options: Options & { limit: number; tag?: string }): Promise<void> {
  const { limit, tag, json } = options;
  const request: SearchRequest = { query: textOf(words), limit, tag, scope: scopeOf(options), excerpts: !json };
  const found: Found[] = JSON.parse(await query("memorySearch", JSON.stringify(request), process.cwd(), process.env));
  if (json) return printJson(found.map(asJson));
  if (!found.length) print("No note matches.");
  for (const note of found) {
    print(paint("bold", note.id), "  ", paint("dim", `${labelsOf(note)} ${note.file}`.trim()));
    print(note.text.replace(/^(?=.)/gm, "    "));
  }
}

async function list(options: Options & { all?: boolean; tag?: string }): Promise<void> {
  const { listNotes } = await import("../../features/memory/search.ts");
  const { notes, problems } = await listNotes({ ...options, scope: scopeOf(options) }, await currentWorkspace());
  problems.forEach(progress);
  if (options.json) return printJson(notes.map(asJson));
  if (!notes.length) print('No notes yet. Save one with `tenterhook memory add "<text>"`.');
  printTable(
    notes.map((note) => [
      paint("bold", note.id),
      localDate(note.at),
      paint("dim", `${note.replaced ? "replaced " : ""}${labelsOf(note)}`),
      clip(oneLine(note.text.slice(0, 500)), 80),
    ]),
  );
}

async function forget(ids: string[], { json }: Options): Promise<void> {
  const { forgetNotes } = await import("../../features/memory/save.ts");
  const notes = await forgetNotes(ids, await currentWorkspace());
  if (json) return printJson(notes.map(({ id, file }) => ({ id, file })));
  for (const { file, replaces } of notes)
    print(`Deleted ${file}.${replaces.length ? ` It no longer replaces ${replaces.join(", ")}.` : ""}`);
}

const filters = (command: Command): Command =>
  command
    .option("--tag <tag>", "only those with this tag")
    .option("--project", "only this project's")
    .option("--user", "only your own, which every project gets")
    .option(...jsonOption);

export default function define(command: Command): Command {
  describe(command, group, "Keep notes for later sessions", 'tenterhook memory add "We use pnpm, never npm."');
  describe(
    command.command("add"),
    group,
    "Save a note, and print its id",
    'tenterhook memory add "Amounts are whole cents." --path src/billing --tag money',
    "tenterhook memory add --user --pin < style.md",
  )
    .argument("[text...]", "the note; read from stdin if absent")
    .option("--tag <tag>", "a tag; may be repeated", collect)
    .option("--path <path>", "a file, folder or glob that it concerns; may be repeated", collect)
    .option("--pin", "give it to every session first")
    .option("--replaces <id>", "a note that it takes the place of; may be repeated", collect)
    .option("--project", "for this project (the default)")
    .option("--user", "for all of your projects")
    .option(...jsonOption)
    .allowUnknownOption()
    .action(add);
  filters(
    describe(command.command("search"), group, "Find notes, the best first", 'tenterhook memory search "refunds"'),
  )
    .argument("<query...>", "words, or a question")
    .option("-n, --limit <count>", "how many to show", countArgument, 10)
    .allowUnknownOption()
    .action(search);
  filters(describe(command.command("list"), group, "List notes, the pinned and newest first", "tenterhook memory list"))
    .option("--all", "also those that were replaced")
    .action(list);
  describe(command.command("forget"), group, "Delete notes", "tenterhook memory forget we-use-pnpm-never-3fa2b1")
    .argument("<id...>", "a note's id or file")
    .option(...jsonOption)
    .action(forget);
  return command;
}
