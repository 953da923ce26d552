import { join } from "node:path";
import { attempt } from "../../../lib/errors.ts";
import { readJson, writeAtomic } from "../../../lib/fs/files.ts";
import { shortHash } from "../../../lib/hash.ts";
import { maskSecrets } from "../../../lib/secrets/mask.ts";
import type { Moment } from "../../timeline/api.ts";
import type { Site } from "../gates.ts";
import { excerptOf, fingerprintsOf, summaryOf } from "../output/excerpt.ts";
import type { Report } from "../output/report.ts";
import type { GateStatus } from "../table.ts";
import type { Attempt } from "./attempt.ts";
import type { Plan } from "./plan.ts";

/** What is kept of one run of a check. Its texts are masked. */
export interface RunSummary {
  status: GateStatus;
  ending: string;
  /** A hash of each thing that failed. */
  failures: string[];
  summary: string;
  excerpt: string;
  report: Report;
  /** The agent ran the command itself. */
  byAgent?: boolean;
  /** It ran in a scratch copy, which is not quite the worktree. */
  inCopy?: boolean;
  /** When it had ended, if it ran in the worktree. */
  moment?: Moment;
}

async function maskedReport(report: Report): Promise<Report> {
  const names = (await maskSecrets(report.tests.map(({ name }) => name).join("\n"))).split("\n");
  return { ...report, tests: report.tests.map(({ result }, index) => ({ name: names[index] ?? "", result })) };
}

export async function summarise({ status, ending, output }: Attempt): Promise<RunSummary> {
  const report = await maskedReport(output.report);
  if (status === "pass") return { status, ending, report, failures: [], summary: "", excerpt: "" };
  return {
    ...{ status, ending, report },
    failures: [...fingerprintsOf(output), shortHash(ending)],
    summary: (status === "fail" && (await summaryOf(output))) || ending,
    excerpt: output.text.trim() ? await excerptOf(output, 4000) : ending,
  };
}

const fileOf = ({ dirs, project }: Site, { signature }: Plan, key: string): string =>
  join(dirs.state, "check-results", `${shortHash([project.root, signature, key].join("\0"))}.json`);

/** The last run of this check on the content with this key. */
export const recall = (site: Site, plan: Plan, key: string | undefined): RunSummary | undefined =>
  key && plan.gate.when !== "always" ? readJson(fileOf(site, plan, key)) : undefined;

export function remember(site: Site, plan: Plan, key: string | undefined, run: RunSummary): void {
  if (key) attempt(() => writeAtomic(fileOf(site, plan, key), JSON.stringify(run)));
}
