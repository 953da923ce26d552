import type { Check, Workspace } from "../../sdk/feature.ts";
import { openTables } from "../../store/tables.ts";
import { destinationsOf } from "./channel.ts";
import { lastError, outboxTables } from "./table.ts";

/** How each channel stands, going by its last delivery. Sends nothing. */
export async function checkChannels({ config, env, dirs }: Workspace): Promise<Check[]> {
  const { destinations, problems } = destinationsOf(config.notify, env);
  const fix = "Try it with `tenterhook notify`.";
  const checks = problems.map((message): Check => ({ name: "notify", status: "warning", message, fix }));
  for (const { id, label } of destinations) {
    const error = await lastError(await openTables(dirs, outboxTables), id);
    const fine =
      error === undefined ? `Nothing has been sent to ${label} yet.` : `The last notification reached ${label}.`;
    checks.push(
      error
        ? { name: "notify", status: "warning", message: `Notifications by ${label} are failing: ${error}.`, fix }
        : { name: "notify", status: "ok", message: fine },
    );
  }
  return checks;
}
