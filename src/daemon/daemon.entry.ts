import { dirsOf } from "../lib/dirs.ts";
import { logError, logWritten } from "../lib/log.ts";
import { compileEagerly } from "./compile-eagerly.ts";
import { runDaemon } from "./daemon.ts";

compileEagerly();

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
runDaemon(process.env).catch(crash);
