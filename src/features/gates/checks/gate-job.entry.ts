import { dirsOf } from "../../../lib/dirs.ts";
import { type Job, runJob } from "./jobs.ts";

const job: Job = JSON.parse(process.argv[2] ?? "");
const { session, project, branch, config, policy } = job;
await runJob({ session, project, branch, config, policy, env: process.env, dirs: dirsOf(process.env) }, job);
process.exit(0);
