import type { Check, Workspace } from "../../sdk/feature.ts";
import { openTables } from "../../store/tables.ts";
import { type Destination, destinationsOf } from "./channel.ts";
import { lastError, type Outbox, outboxTables } from "./table.ts";

const fix = "Try it with `tenterhook notify`.";

/** How a channel stands, going by its last delivery. Sends nothing. */
export async function checkDeliveries(db: Outbox, { id, label }: Destination): Promise<Check> {
  const error = await lastError(db, id);
  if (error)
    return { name: "notify", status: "warning", message: `Notifications by ${label} are failing: ${error}.`, fix };
  const message =
    error === undefined ? `Nothing has been sent to ${label} yet.` : `The last notification reached ${label}.`;
  return { name: "notify", status: "ok", message };
}

export async function checkChannels({ config, env, dirs }: Workspace): Promise<Check[]> {
  const { destinations, problems } = destinationsOf(config.notify, env);
  const checks = problems.map((message): Check => ({ name: "notify", status: "warning", message, fix }));
  for (const destination of destinations)
    checks.push(await checkDeliveries(await openTables(dirs, outboxTables), destination));
  return checks;
}
