import { type Command, InvalidArgumentError } from "commander";
import { parseDuration } from "../lib/text/duration.ts";

export const groups = [
  "Everyday",
  "Set up",
  "Guard and gates",
  "Sessions and memory",
  "Unattended runs",
  "Anyone's hooks",
  "Plumbing",
] as const;

type Group = (typeof groups)[number];

/** Gives a command its line in the list, and its examples. */
export function describe(command: Command, group: Group, summary: string, ...examples: [string, ...string[]]): Command {
  const heading = examples.length > 1 ? "Examples" : "Example";
  return command
    .description(summary)
    .helpGroup(`${group}:`)
    .addHelpText("after", `\n${heading}:\n${examples.map((example) => `  ${example}`).join("\n")}`);
}

export const jsonOption = ["--json", "print JSON"] as const;
export const yesOption = ["-y, --yes", "do not ask for confirmation"] as const;

export function countArgument(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError("Give a whole number.");
  return Number(text);
}

/** As milliseconds. */
export function durationArgument(text: string): number {
  const ms = parseDuration(text);
  if (!ms) throw new InvalidArgumentError("Write a time like 90s, 10m or 8h.");
  return ms;
}
