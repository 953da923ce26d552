import { shortHash } from "../../lib/hash.ts";
import { optionsOf } from "../../shell/grammar.ts";
import type { SimpleCommand } from "../../shell/types.ts";
import { isKnown } from "../../shell/unknown.ts";
import type { Hit } from "./hit.ts";
import { branchesOf } from "./pushes.ts";

/** One yes must not open the way to every later change of these. */
const alwaysAsked = /^(self\.|guard\.|download\.|files\.unknown-target$)/;

/** These come from the session's environment, which stays the same, and are unknown only so that they are never shown. */
const credentials = /⟦(\w*(?:TOKEN|SECRET|PASS|KEY|AUTH|_URL|_URI|DSN)\w*)⟧/g;

/** All that decides what a command acts on. The order of its options does not. */
export function identityOf(command: SimpleCommand): string {
  const { program, cwd, vars, stdin, elsewhere } = command;
  const { operands, flags } = optionsOf(command);
  const branch = program === "git" && branchesOf(command).current;
  const folder = elsewhere && !isKnown(cwd) ? "" : cwd;
  const parts = [program, elsewhere, folder, branch, operands, [...flags].sort(), vars, stdin];
  return JSON.stringify(parts).replace(credentials, "$1");
}

/** A key for each target that a rule asks about. None if a target cannot be known, as it may differ the next time. */
export const keysFor = (rule: string, targets: readonly string[]): string[] =>
  targets.every(isKnown) ? targets.map((target) => shortHash(`${rule}\0${target}`)) : [];

/** The keys under which a yes to this hit is remembered. */
export function keysOfHit({ rule, command, paths, target, particulars = "" }: Hit): string[] {
  if (alwaysAsked.test(rule)) return [];
  const named = target === undefined ? paths : [target];
  return keysFor(rule, named?.map((each) => `${command.elsewhere}\0${each}`) ?? [identityOf(command) + particulars]);
}
