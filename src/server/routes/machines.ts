import { z } from "zod";
import { roles } from "../../features/hub/api.ts";
import { listMachines, machineRow, saveMachine } from "../../features/machines/table.ts";
import { machineFacts } from "../../install/machine.ts";
import * as fields from "../../store/fields.ts";
import { route } from "../route.ts";

const row = machineRow(fields);

export const machineRoutes = [
  route({
    method: "get",
    path: "/api/machines",
    summary: "List each machine's version, hosts and pause, and when its hooks last fired",
    roles,
    output: z.array(row),
    async handle({ hub, machine }) {
      const own = hub.local && machine === undefined && (await machineFacts(process.env));
      return [...(own ? [{ machine: "", at: Date.now(), ...own }] : []), ...(await listMachines(hub.db, machine))];
    },
  }),
  route({
    method: "post",
    path: "/api/machines",
    summary: "Report this machine's installation, in the place of its last report",
    roles: ["machine"],
    input: row.omit({ machine: true, at: true }),
    output: z.object({}),
    async handle({ hub, caller, input }) {
      await saveMachine(hub.db, { ...input, machine: caller.name, at: Date.now() });
      hub.changes.announce("events");
      return {};
    },
  }),
];
