// What each machine last said of its own installation. Machines send it with `install/machine.ts`, and only a hub stores it.

import type { Kysely } from "kysely";
import { defineRow, defineTables } from "../../store/tables.ts";

export interface Machine {
  machine: string;
  /** When it reported. */
  at: number;
  version: string;
  /** `registered` is false for a host that only a plugin or a project's entries serve, or that was uninstalled. */
  hosts: { name: string; registered: boolean; firedAt: number | null }[];
  pausedUntil: number | null;
  /** It has a managed layer. */
  managed: boolean;
}

export interface MachineSchema {
  machines: { machine: string; at: number; facts: string };
}

export const machineRow = defineRow<Machine>()(({ z, machine, name, time }) =>
  z.object({
    machine,
    at: time,
    version: name,
    hosts: z.array(z.object({ name, registered: z.boolean(), firedAt: time.nullable() })).max(50),
    pausedUntil: time.nullable(),
    managed: z.boolean(),
  }),
);

export const machineTables = defineTables<MachineSchema>({
  owner: "machines",
  migrations: [
    ({ schema }) =>
      schema
        .createTable("machines")
        .addColumn("machine", "text", (column) => column.primaryKey())
        .addColumn("at", "bigint", (column) => column.notNull())
        .addColumn("facts", "text", (column) => column.notNull())
        .execute(),
  ],
  onHub: true,
  tables: {
    machines: {
      holds: "Each machine's version, hosts and pause",
      perMachine: true,
      keep: { own: "One row a machine" },
      erase: false,
      hub: { kind: "machine", row: machineRow, key: [] },
    },
  },
});

export async function saveMachine(db: Kysely<MachineSchema>, { machine, at, ...rest }: Machine): Promise<void> {
  const row = { machine, at, facts: JSON.stringify(rest) };
  await db
    .insertInto("machines")
    .values(row)
    .onConflict((conflict) => conflict.column("machine").doUpdateSet(row))
    .execute();
}

export async function listMachines(db: Kysely<MachineSchema>, only?: string): Promise<Machine[]> {
  const all = db.selectFrom("machines").selectAll().orderBy("machine");
  const rows = await (only === undefined ? all : all.where("machine", "=", only)).execute();
  return rows.map(({ facts, ...row }) => ({ ...row, ...JSON.parse(facts) }));
}
