import { type Connection, hubForPerson, hubOf } from "../../hub/api.ts";
import { localBackend } from "./local.ts";
import type { ApprovalBackend, BackendOptions } from "./types.ts";

const hubBackend = async (hub: Connection, { dirs }: BackendOptions): Promise<ApprovalBackend> =>
  (await import("./hub.ts")).hubBackend(hub, dirs);

/** The backend that this workspace's sessions hold their calls at. */
export async function openBackend(options: BackendOptions): Promise<ApprovalBackend> {
  const hub = hubOf(options.dirs, options.env);
  return hub ? hubBackend(hub, options) : localBackend(options);
}

/** The backends that a person's commands cover. */
export async function backendsForPerson(options: BackendOptions): Promise<ApprovalBackend[]> {
  const local = localBackend(options);
  const hub = hubForPerson(options.dirs, options.env);
  if (!hub) return [local];
  // The hub may keep its calls in this very database. Once connected, the token decides what may be done with those.
  return [{ ...local, list: (filter) => local.list({ ...filter, machine: "" }) }, await hubBackend(hub, options)];
}
