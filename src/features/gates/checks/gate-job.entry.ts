import { dirsOf } from "../../../lib/dirs.ts";
import { type Job, runJob } from "./jobs.ts";

const job: Job = JSON.parse(process.argv[2] ?? "");
const { session, project, config } = job;
// An exit, unlike a signal's default, ends the checks' process groups too.
process.on("SIGTERM", () => process.exit(1));
await runJob({ session, project, config, env: process.env, dirs: dirsOf(process.env) }, job);
process.exit(0);
