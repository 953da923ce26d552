import { dirsOf } from "../../../lib/dirs.ts";
import { alsoMask } from "../../../lib/secrets/mask.ts";
import { secretValues } from "../../guard/api.ts";
import { runJob, takeJob } from "./jobs.ts";

async function work([id = "", owner = ""]: string[]): Promise<void> {
  const dirs = dirsOf(process.env);
  const job = await takeJob({ dirs, session: JSON.parse(owner) }, id);
  if (!job) process.exit(1);
  const { session, project, branch, config, policy } = job;
  const actor = { session, project, branch, config, policy, env: process.env, dirs };
  alsoMask(job.id, () => secretValues({ ...actor, cwd: project.root }));
  await runJob(actor, job);
  process.exit(0);
}

void work(process.argv.slice(2));
