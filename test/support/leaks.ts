import { randomBytes } from "node:crypto";
import { sandbox } from "./box.ts";

/** A project after `init`, whose log quotes a secret of the session's environment. */
export async function leaky(...flags) {
  const box = sandbox();
  const secret = `pay${randomBytes(15).toString("hex")}Zq`;
  box.write("app.log", `started\ncharging with ${secret}\n`);
  await box.init(...flags);
  return { box, secret, env: { PAYMENTS_KEY: secret } };
}

/** The files that hold a text, less the project's own and the timeline's copies of those. */
export async function filesHolding(box, text) {
  const { stdout } = await box.exec([
    "grep",
    "-rlaF",
    "-D",
    "skip",
    "--exclude-dir=app",
    "--exclude-dir=timeline",
    text,
    box.root,
  ]);
  return stdout.split("\n").filter(Boolean);
}

/** The events for which Claude Code started a settings hook, in a run with `--include-hook-events`. */
export const hooksStarted = ({ events }) =>
  events.filter(({ subtype }) => subtype === "hook_started").map(({ hook_event }) => hook_event);
