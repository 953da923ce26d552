import { relative } from "node:path";
import { InvalidArgumentError, Option } from "commander";
import type { Finding } from "../doctor/lint.ts";
import { rules } from "../doctor/rules/index.ts";
import { didYouMean } from "../lib/text/suggest.ts";
import { oneLine, plural } from "../lib/text/text.ts";
import { paint, paintVerdict, print } from "./output.ts";

function ruleIds(text: string, earlier: string[] = []): string[] {
  const ids = text.split(",").map((id) => id.trim());
  const known = rules.map(({ id }) => id);
  const unknown = ids.find((id) => !known.includes(id));
  if (unknown !== undefined)
    throw new InvalidArgumentError(`There is no rule "${unknown}".${didYouMean(unknown, known)}`);
  return [...earlier, ...ids];
}

export const ignoreOption = (): Option => new Option("--ignore <rules>", "skip these rules, by id").argParser(ruleIds);

/** From the current folder, if the file is inside it. */
export function shortPath(file: string): string {
  const inside = relative(".", file);
  return inside && !inside.startsWith("..") ? inside : file;
}

export function printFindings(findings: readonly Finding[], files: number): void {
  for (const { rule, severity, file, line, column, message, fix } of findings) {
    print(
      paint("bold", `${shortPath(file)}:${line}:${column}`),
      "  ",
      paintVerdict(severity),
      "  ",
      paint("dim", rule),
    );
    print(`  ${oneLine(message)}`);
    print("  ", paint("cyan", "Fix: "), oneLine(fix), "\n");
  }
  const errors = findings.filter(({ severity }) => severity === "error").length;
  const fixable = findings.filter((finding) => finding.fixable).length;
  const counts = findings.length
    ? `${plural(errors, "error")} and ${plural(findings.length - errors, "warning")}`
    : "No findings";
  print(
    files ? `${counts} in ${plural(files, "hook file")}.` : "There is no hook file here.",
    fixable ? ` \`tenterhook doctor --fix\` can fix ${fixable}.` : "",
  );
}
