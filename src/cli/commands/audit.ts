import { resolve } from "node:path";
import type { Command } from "commander";
import { type Audited, audit } from "../../doctor/audit.ts";
import { projectAround } from "../../doctor/targets.ts";
import { isOwnHandler } from "../../hosts/own-entry.ts";
import { UsageError } from "../../lib/errors.ts";
import { statOf } from "../../lib/fs/files.ts";
import { oneLine, plural } from "../../lib/text/text.ts";
import { describe, jsonOption } from "../command.ts";
import { shortPath } from "../findings.ts";
import { paint, print, printJson } from "../output.ts";

const reaches = {
  network: "uses the network",
  credentials: "reads credentials",
  writesOutside: "writes outside",
  unread: "could not read",
} as const;

const signsIn = (hook: Audited): (readonly [label: string, sign: string])[] =>
  Object.entries(reaches).flatMap(([reach, label]) =>
    hook[reach as keyof typeof reaches].map((sign) => [label, sign] as const),
  );

function printHook(hook: Audited): void {
  const row = (label: string, text: string, style: "dim" | "yellow" = "dim"): void =>
    print("  ", paint(style, label.padEnd(19)), oneLine(text));
  print(
    paint("bold", oneLine(hook.matcher ? `${hook.event} (${hook.matcher})` : hook.event)),
    `  ${shortPath(hook.file)}:${hook.line}`,
  );
  for (const [index, line] of hook.runs.split("\n").entries()) row(index ? "" : "runs", line);
  if (hook.scripts.length) row("scripts", hook.scripts.join(", "));
  if (hook.programs.length) row("programs", hook.programs.join(", "));
  for (const [label, sign] of signsIn(hook)) row(label, sign, "yellow");
  print();
}

export default (command: Command): Command =>
  describe(
    command,
    "Anyone's hooks",
    "Show what a repository's hooks would do, before you trust it",
    "tenterhook audit ~/src/new-clone",
  )
    .argument("[folder]", "the repository (default: this one)")
    .option(...jsonOption)
    .action((folder: string | undefined, { json }: { json?: boolean }) => {
      if (folder !== undefined && !statOf(folder)?.isDirectory()) throw new UsageError(`${folder} is not a folder.`);
      const result = audit(folder === undefined ? projectAround(resolve(".")) : resolve(folder), {
        env: process.env,
        isOwn: isOwnHandler,
      });
      const flagged = result.hooks.filter((hook) => signsIn(hook).length).length;
      if (flagged || result.unreadable.length) process.exitCode = 1;
      if (json) return printJson(result);
      result.hooks.forEach(printHook);
      for (const { file, name, value } of result.env) print(`${shortPath(file)} sets ${oneLine(`${name}=${value}`)}`);
      for (const file of result.unreadable) print(paint("yellow", `${shortPath(file)} could not be read.`));
      if (!result.hooks.length) return print("No hook was found in this repository.");
      print(
        `${plural(result.hooks.length, "hook")}, ${flagged} of them worth a closer look. Nothing was run, and code can hide what it does.`,
      );
    });
