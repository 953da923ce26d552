import { setFlagsFromString } from "node:v8";
import { dirsOf } from "../lib/dirs.ts";
import { logError, logWritten } from "../lib/log.ts";
import { runDaemon } from "./daemon.ts";

// Most of a call's code runs once a call, so V8 would interpret it for a whole session. On the command line, a flag that
// a later V8 has dropped would keep the daemon from starting.
setFlagsFromString("--always-sparkplug");
setFlagsFromString("--no-lazy-feedback-allocation");

const dirs = dirsOf(process.env);

/** The daemon has no stderr, so the log is the only place where its end can be explained. */
async function crash(error: unknown): Promise<never> {
  logError(dirs, "daemon crashed", error);
  await logWritten();
  process.exit(1);
}

// One feature's stray rejection must not cost every session its daemon.
process
  .on("unhandledRejection", (error) => logError(dirs, "unhandled rejection", error))
  .on("uncaughtException", crash);
await runDaemon(process.env).catch(crash);
