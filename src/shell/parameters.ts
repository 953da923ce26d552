import type { ParameterExpansionPart, Word } from "unbash";
import { variableIn } from "../lib/env.ts";
import { nameFits } from "../lib/text/wildcards.ts";
import type { Scope } from "./scope.ts";
import { isKnown, unknown } from "./unknown.ts";

// Their values would end up in explanations and in the log.
const sensitive = /TOKEN|SECRET|PASS|KEY|CREDENTIAL|AUTH|_UR[LI]$|DSN/i;

/** A parameter's values, or undefined if it is not set as far as can be seen. */
export function lookUp(scope: Scope, name: string): string[] | undefined {
  if (/^\d+$/.test(name)) return Number(name) < scope.args.length ? [scope.args[Number(name)] ?? ""] : undefined;
  if (name === "@" || name === "*") return scope.args.slice(1);
  if (name === "#") return [String(scope.args.length - 1)];
  if (name === "PWD") return [scope.cwd];
  if (name === "BASH_SOURCE") return scope.args.slice(0, 1);
  const set = scope.vars[name];
  if (set) return set;
  if (name === "HOME") return [scope.elsewhere ? "~" : scope.progress.home];
  if (name === "IFS") return [" "];
  const inherited =
    scope.elsewhere || name === "OLDPWD" || name === "_" ? undefined : variableIn(scope.progress.env, name);
  if (typeof inherited !== "string") return undefined;
  return [sensitive.test(name) ? unknown(name) : inherited];
}

/** The shell that runs the line may have variables that hooks do not, so one that is not set is unknown, not empty. */
export const valuesFor = (scope: Scope, name: string): string[] =>
  lookUp(scope, name) ?? [scope.inside.length && /^\d/.test(name) ? "" : unknown(name)];

function trim(value: string, operator: string, pattern: string): string {
  const cuts = Array.from({ length: value.length + 1 }, (_, at) => at);
  if (operator === "##" || operator === "%") cuts.reverse();
  const fromStart = operator[0] === "#";
  const cut = cuts.find((at) => nameFits(pattern, fromStart ? value.slice(0, at) : value.slice(at)));
  return cut === undefined ? value : fromStart ? value.slice(cut) : value.slice(0, cut);
}

/** `${name}` with its index and operation. */
export function expandParameter(part: ParameterExpansionPart, scope: Scope, text: (word: Word) => string): string[] {
  const { parameter: written, prefix, operation } = part;
  const name = prefix === "!" ? (valuesFor(scope, written)[0] ?? "") : written;
  const index = part.index && text(part.index);
  const pick = (all: string[]): string[] =>
    /^[@*]$/.test(index ?? name)
      ? all
      : [all.at(Number(index ?? 0) || (/^0?$/.test(index ?? "") ? 0 : 1e9)) ?? unknown(name)];
  const values = pick(valuesFor(scope, name));
  const other = [unknown(name)];
  if (prefix === "#") return [unknown(`${name}-length`)];
  if (!operation) return values;
  if (operation.type === "Default") {
    const fallback = text(operation.operand);
    const isSet = Boolean(lookUp(scope, name)?.join(""));
    if (operation.operator.endsWith("?")) return values;
    if (operation.operator.endsWith("+")) return [isSet ? fallback : ""];
    if (!isSet && operation.operator.endsWith("=")) scope.vars[name] = [fallback];
    return isSet ? values : [fallback];
  }
  const plain = values.every((value) => isKnown(value) && value.length < 1000);
  switch (operation.type) {
    case "Remove": {
      const pattern = text(operation.operand);
      return plain && pattern.length < 200 ? values.map((value) => trim(value, operation.operator, pattern)) : other;
    }
    case "Replace": {
      const [from, to] = [text(operation.pattern), text(operation.replacement)];
      if (!plain || !from || to.length > 1000 || /[*?[]/.test(from) || /[#%]/.test(operation.operator)) return other;
      return values.map((value) => value[operation.operator === "//" ? "replaceAll" : "replace"](from, () => to));
    }
    case "Slice": {
      const [start, length] = [Number(text(operation.offset)), operation.length && Number(text(operation.length))];
      if (name === "@") return scope.args.slice(start, length ? start + length : undefined);
      return plain && !Number.isNaN(start) ? values.map((value) => value.slice(start).slice(0, length)) : other;
    }
    case "CaseModification":
      return values.map((value) => (operation.operator[0] === "," ? value.toLowerCase() : value.toUpperCase()));
    default:
      return other;
  }
}
