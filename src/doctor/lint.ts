import { getNodePath, type Node } from "jsonc-parser";
import { formatPath } from "../engine/validate.ts";
import { valueAt } from "../lib/text/json-edit.ts";
import { clip } from "../lib/text/text.ts";
import { indexAtOrBelow } from "./code/sorted.ts";
import { itemsOf, readHookFile } from "./file.ts";
import type { Group, Hook, HookFile, Surroundings, Target, Text, TextPosition } from "./model.ts";
import type { Context, Repair, Report, Rule, Severity } from "./rule.ts";
import { rules } from "./rules/index.ts";

export interface Finding {
  rule: string;
  severity: Severity;
  file: string;
  line: number;
  column: number;
  message: string;
  fix: string;
  /** The entry that it is about, such as `hooks.Stop[0].hooks[1]`. */
  path?: string;
  /** `doctor --fix` can make the fix. */
  fixable: boolean;
}

export interface LintOptions extends Surroundings, Partial<Pick<Context, "version" | "copilot">> {
  /** Ids of rules to skip. */
  ignore?: readonly string[];
}

export interface Linted {
  files: HookFile[];
  findings: Finding[];
  repairs: Repair[];
}

const lineStarts = new WeakMap<Text, number[]>();

export function positionOf({ in: text, offset }: TextPosition): { line: number; column: number } {
  const starts = lineStarts.get(text) ?? [
    0,
    ...[...text.text.matchAll(/\r\n?|\n/g)].map((end) => end.index + end[0].length),
  ];
  lineStarts.set(text, starts);
  const line = indexAtOrBelow(starts, offset);
  return { line: line + 1, column: offset - (starts[line] ?? 0) + 1 };
}

const listedAt = (node: Node | undefined): string[] => itemsOf(valueAt(node, "lintIgnore")).map(({ value }) => value);

/** The rules that a `lintIgnore` key, or a comment in a hook's code, turns off. */
function silenced({ node, ...subject }: Group | Hook): string[] {
  if (!("sources" in subject)) return listedAt(node);
  const comments = subject.sources.flatMap(({ text }) => [
    ...text.matchAll(/(?:#|\/\/) *tenterhook-ignore +([\w, -]+)/g),
  ]);
  return [
    ...listedAt(subject.group.node),
    ...listedAt(node),
    ...comments.flatMap(([, ids = ""]) => ids.split(/[, ]+/)),
  ];
}

function* reportsOn(
  file: HookFile,
  active: Rule[],
  context: Context,
): Iterable<[Rule, Report, Group | Hook | undefined]> {
  for (const rule of active) for (const report of rule.file?.(file, context) ?? []) yield [rule, report, undefined];
  for (const subject of [...file.groups, ...file.hooks]) {
    const off = silenced(subject);
    const at = ("sources" in subject ? subject.commandNode : valueAt(subject.node, "matcher")) ?? subject.node;
    for (const rule of active.filter(({ id }) => !off.includes(id))) {
      const reports = "sources" in subject ? rule.hook?.(subject, context) : rule.group?.(subject, context);
      for (const report of reports ?? []) yield [rule, { ...report, at: report.at ?? at }, subject];
    }
  }
}

/** Reads hook files and their scripts for faults. Runs nothing. */
export function lint(targets: readonly Target[], options: LintOptions): Linted {
  const files = targets.map((target) => readHookFile(target, options));
  const copilot =
    options.copilot || targets.some(({ dialect, scope }) => dialect.name === "copilot" && scope === "project");
  const context: Context = { env: options.env, version: options.version, copilot, files };
  const findings = new Map<string, Finding>();
  const repairs: Repair[] = [];
  for (const file of files) {
    const off = [...(options.ignore ?? []), ...listedAt(file.tree)];
    const active = rules.filter(({ id, hosts = ["claude"] }) => hosts.includes(file.dialect.name) && !off.includes(id));
    for (const [rule, { at, message, fix, severity, repair }, subject] of reportsOn(file, active, context)) {
      const place = at && "in" in at ? at : { in: file, offset: at?.offset ?? 0 };
      const fixable = repair !== undefined && !file.foreign && !file.encoding && file.scope !== "managed";
      if (fixable) repairs.push(repair);
      // A script that several hooks share is reported once.
      findings.set(JSON.stringify([rule.id, place.in.file, place.offset, message]), {
        rule: rule.id,
        severity: severity ?? rule.severity,
        file: place.in.file,
        ...positionOf(place),
        message: clip(message, 600),
        fix: clip(fix, 600),
        path: formatPath(subject?.path ?? (at && !("in" in at) ? getNodePath(at) : [])) || undefined,
        fixable,
      });
    }
  }
  const sorted = [...findings.values()].sort((a, b) =>
    a.file === b.file ? a.line - b.line || a.column - b.column : a.file < b.file ? -1 : 1,
  );
  return { files, findings: sorted, repairs };
}
