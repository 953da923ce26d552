import { join } from "node:path";
import { shortHash } from "../../../lib/hash.ts";
import { pathWithin } from "../../../lib/paths.ts";
import type { Change } from "../changes/change.ts";
import type { Gate } from "../config.ts";
import type { Subject } from "../gates.ts";
import { affectedCommand } from "./affected.ts";
import { withoutStaleCache } from "./workspace-tools.ts";

/** A gate, fitted to one change. */
export interface Plan {
  gate: Gate;
  command?: string;
  /** The changes that bear on it. */
  changes: Change[];
  /** Stands for all that is run, whatever the gate is called. */
  signature: string;
}

/** A command that names its arguments is given the changed files. */
export const takesFiles = ({ run = "" }: Gate): boolean => /\$\{?@/.test(run);

export function wholePlan(gate: Gate, changes: Change[] = [], command = gate.run): Plan {
  const { dir, requires, review } = gate;
  const given = (review || takesFiles(gate)) && changes.map(({ path, before }) => [path, review && before?.id]);
  const parts = [command, dir, requires, ...(given ? [review, given] : [])];
  return { gate, command, changes, signature: shortHash(JSON.stringify(parts)) };
}

export async function planFor(subject: Subject, gate: Gate, changes: Change[]): Promise<Plan> {
  // The packages are listed from the worktree, which may not be those of a branch.
  if (!gate.affected || !gate.run || subject.branch) return wholePlan(gate, changes);
  const { root } = subject.project;
  const top = join(root, gate.dir ?? "");
  const files = changes.map(({ path }) => pathWithin(top, join(root, path)));
  if (!files.every((file) => file !== undefined)) return wholePlan(gate, changes);
  return wholePlan(gate, changes, await affectedCommand(subject, top, withoutStaleCache(gate.run, top), files));
}
