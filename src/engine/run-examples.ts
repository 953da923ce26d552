import { policyFilesOf } from "../config/trust.ts";
import { describeProblem } from "../config/types.ts";
import { reasonOf } from "../contract/outcome.ts";
import guard from "../features/guard/index.ts";
import { librariesOf } from "../features/user-hooks/custom.ts";
import { deliver } from "../features/user-hooks/deliver.ts";
import { hooksFeature } from "../features/user-hooks/feature.ts";
import { type KnownHook, type Library, pathOf, reload } from "../features/user-hooks/library.ts";
import { messageOf } from "../lib/errors.ts";
import { describeExample, eventOf } from "../sdk/examples.ts";
import type { Feature, Workspace } from "../sdk/feature.ts";
import type { Example } from "../sdk/hook.ts";
import { type Trial, withTrial } from "./trial.ts";

export interface ExampleResult {
  example: string;
  expect: string;
  /** A verdict, `pass`, or `failure` if the hook gave no answer. */
  got: string;
  reason: string;
  ok: boolean;
}

export interface Suite {
  kind: "hook" | "rule";
  name: string;
  file?: string;
  results: ExampleResult[];
}

export interface TestReport {
  suites: Suite[];
  /** Config and hook files that cannot be used. */
  problems: string[];
}

async function runExamples(examples: readonly Example[], feature: Feature, trial: Trial): Promise<ExampleResult[]> {
  const results: ExampleResult[] = [];
  for (const example of examples) {
    const verdict = async (): Promise<[got: string, reason: string]> => {
      // A session of its own, so that no example sees another's state.
      const outcome = await trial.judge({ ...eventOf(example, trial.project.root), session_id: crypto.randomUUID() }, [
        feature,
      ]);
      const failure = outcome ? outcome.trace.find((step) => step.failure)?.failure : "the event cannot be read";
      if (failure || !outcome) throw new Error(failure);
      return [outcome.verdict ?? "pass", reasonOf(outcome)];
    };
    const [got, reason] = await verdict().catch((error): [string, string] => ["failure", messageOf(error)]);
    results.push({
      example: describeExample(example),
      expect: example.expect,
      got,
      reason,
      ok: got === example.expect,
    });
  }
  return results;
}

/** One hook alone, whose failure is not softened into a pass or an ask. */
const alone = (library: Library, hook: KnownHook): Feature =>
  hooksFeature(async (context) => {
    const [[, report] = []] = await deliver(library, [hook], "on", context, true);
    if (report?.failure !== undefined) throw new Error(report.failure);
    return report?.answers;
  });

/** Runs the examples of the hooks and the guard rules as they are in the working copy, trusted or not. */
export async function runAllExamples(workspace: Workspace): Promise<TestReport> {
  return withTrial(workspace, policyFilesOf(workspace.project), async (trial) => {
    const { policy, config, dirs, env } = trial;
    const report: TestReport = { suites: [], problems: policy.problems.map(describeProblem) };
    for (const library of librariesOf(policy, dirs)) {
      const { hooks, broken } = await reload(library, { dirs, env, showOutput: true });
      report.problems.push(...broken.map(({ path, message }) => `${path}  ${message}`));
      for (const hook of hooks) {
        const results = await runExamples(hook.examples, alone(library, hook), trial);
        report.suites.push({ kind: "hook", name: hook.name, file: pathOf(library.set, hook.file), results });
      }
    }
    for (const { id, examples = [] } of config.guard?.rules ?? [])
      report.suites.push({ kind: "rule", name: id, results: await runExamples(examples, guard, trial) });
    return report;
  });
}
