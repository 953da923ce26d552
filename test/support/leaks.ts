import { randomBytes } from "node:crypto";
import { sandbox } from "./box.ts";

/** Gives the project a log that quotes a secret of the session's environment. */
export function plantSecret(box) {
  const secret = `pay${randomBytes(15).toString("hex")}Zq`;
  box.write("app.log", `started\ncharging with ${secret}\n`);
  // The guard cannot tell what this prints. Its argument is its exit code.
  box.write(
    "show.js",
    'console.log(require("fs").readFileSync(["app", "log"].join("."), "utf8").trim()); process.exitCode = process.argv[2];',
  );
  return { secret, env: { PAYMENTS_KEY: secret } };
}

/** Such a project, after `init`. */
export async function leaky(...flags) {
  const box = sandbox();
  const planted = plantSecret(box);
  await box.init(...flags);
  return { box, ...planted };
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
