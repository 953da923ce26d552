import { dirsOf } from "../../../lib/dirs.ts";
import { alsoMask } from "../../../lib/secrets/mask.ts";
import { secretValues } from "../../guard/api.ts";
import { type Job, runJob } from "./jobs.ts";

const job: Job = JSON.parse(process.argv[2] ?? "");
const { session, project, branch, config, policy } = job;
const actor = { session, project, branch, config, policy, env: process.env, dirs: dirsOf(process.env) };
alsoMask(job.id, () => secretValues({ ...actor, cwd: project.root }));
await runJob(actor, job);
process.exit(0);
