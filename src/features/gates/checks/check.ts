import { join } from "node:path";
import { statOf } from "../../../lib/fs/files.ts";
import type { Tree } from "../../../lib/git/tree.ts";
import { randomHex, shortHash } from "../../../lib/hash.ts";
import { withLock } from "../../../lib/lock.ts";
import { logFailure } from "../../../lib/log.ts";
import { run } from "../../../lib/process/run.ts";
import { maskSecrets } from "../../../lib/secrets/mask.ts";
import { formatDuration } from "../../../lib/text/duration.ts";
import type { Session } from "../../../sdk/hook.ts";
import { openTables } from "../../../store/tables.ts";
import { tryTree } from "../changes/ledger.ts";
import type { Gate } from "../config.ts";
import { insideGate, type Site, timeoutOf } from "../gates.ts";
import { excerptOf, fingerprintsOf, summaryOf } from "../output/excerpt.ts";
import { type Output, outputReader } from "../output/output.ts";
import { addReceipt, type GateStatus, type Receipt, receiptTables } from "../table.ts";
import { saveLog } from "./logs.ts";

interface Attempt {
  status: GateStatus;
  code: number | null;
  /** What became of the command, such as `exited with 1`. */
  ending: string;
  output: Output;
}

export interface Checked extends Attempt {
  gate: Gate;
  receipt: Receipt;
  /** One line on why it failed. */
  summary: string;
}

/** A run by `tenterhook check` has no session. */
type Checker = Site & { session?: Session };

const noOutput: Output = { text: "", failures: [], hints: [] };

const signatureOf = ({ run, dir, requires }: Gate): string => shortHash(JSON.stringify([run, dir, requires]));

const missingFiles = ({ project }: Site, { requires = [] }: Gate): string[] =>
  requires.filter((path) => !statOf(join(project.root, path)));

async function attemptOnce(site: Site, gate: Gate): Promise<Attempt> {
  const notRun = (status: GateStatus, ending: string): Attempt => ({ status, code: null, ending, output: noOutput });
  const missing = missingFiles(site, gate).join(", ");
  if (missing) return notRun("fail", `needs what does not exist: ${missing}`);
  if (!gate.run) return notRun("pass", "has its files");
  const cwd = join(site.project.root, gate.dir ?? "");
  if (!statOf(cwd)?.isDirectory()) return notRun("error", `could not start: there is no folder ${cwd}`);

  const reader = outputReader();
  const { code, timedOut, error } = await run(gate.run, {
    cwd,
    env: { ...site.env, [insideGate]: gate.name },
    signal: site.signal,
    timeoutMs: timeoutOf(gate),
    maxBytes: 0,
    onOutput: reader.add,
  });
  site.signal?.throwIfAborted();
  const ended = (status: GateStatus, ending: string): Attempt => ({ status, code, ending, output: reader.end() });
  if (timedOut) return ended("timeout", `timed out after ${formatDuration(timeoutOf(gate))}`);
  if (error || code === 126 || code === 127) return ended("error", `could not start (${error ?? `exit ${code}`})`);
  if (code === 0) return ended("pass", "passed");
  return ended("fail", code === null ? "was killed by a signal" : `exited with ${code}`);
}

/** The last run of this check on exactly this content. One under which the files changed proves nothing about them. */
async function lastReceipt({ dirs, project }: Site, gate: Gate, tree: Tree | undefined): Promise<Receipt | undefined> {
  if (!tree) return undefined;
  return (await openTables(dirs, receiptTables))
    .selectFrom("receipts")
    .selectAll()
    .where((row) => row.and({ project: project.root, signature: signatureOf(gate), machine: "" }))
    .where((row) => row.and({ tree: tree.id, treeAfter: tree.id }))
    .orderBy("at", "desc")
    .limit(1)
    .executeTakeFirst();
}

/** An earlier pass that still holds, if there is one. */
export async function cachedPass(site: Site, gate: Gate, tree: Tree | undefined): Promise<Checked | undefined> {
  if (gate.when === "always" || missingFiles(site, gate).length) return undefined;
  const receipt = await lastReceipt(site, gate, tree);
  if (receipt?.status !== "pass") return undefined;
  return {
    gate,
    receipt: { ...receipt, flaky: 0 },
    status: "pass",
    code: 0,
    ending: "passed",
    output: noOutput,
    summary: "",
  };
}

async function runAndRecord(site: Checker, gate: Gate, tree: Tree | undefined): Promise<Checked> {
  const started = performance.now();
  const failedBefore = (await lastReceipt(site, gate, tree))?.status === "fail";
  const first = await attemptOnce(site, gate);
  const retried = first.status === "fail" && gate.retry !== false && (gate.when === "always" || !failedBefore);
  const last = retried ? await attemptOnce(site, gate) : first;
  const ms = Math.round(performance.now() - started);
  const flaky = retried && last.status === "pass";
  const output = flaky ? first.output : last.status === "pass" ? noOutput : last.output;
  const receipt: Receipt = {
    id: randomHex(8),
    at: Date.now(),
    machine: "",
    host: site.session?.host ?? "",
    session: site.session?.id ?? "",
    project: site.project.root,
    gate: gate.name,
    command: await maskSecrets(gate.run ?? ""),
    signature: signatureOf(gate),
    tree: tree?.id ?? "",
    treeAfter: (tree && (await tryTree(site, tree))?.id) ?? "",
    status: last.status,
    code: last.code,
    ms,
    flaky: Number(flaky),
    excerpt: output.text && (await excerptOf(output, 4000)),
    log:
      (output.text && (await saveLog(site.dirs, gate.name, output.text).catch(logFailure(site.dirs, "gates")))) ?? "",
    failures: last.status === "pass" ? "" : [...fingerprintsOf(output), shortHash(last.ending)].join(" "),
  };
  await addReceipt(await openTables(site.dirs, receiptTables), receipt);
  const line = last.status === "fail" && (await summaryOf(output));
  return { ...last, output, gate, receipt, summary: last.status === "pass" ? "" : line || last.ending };
}

/** Runs one gate, unless `known` has its result once it is this run's turn, and leaves a receipt. */
export function checkGate(
  site: Checker,
  gate: Gate,
  tree: Tree | undefined,
  known: () => Promise<Checked | undefined> | undefined = () => cachedPass(site, gate, tree),
): Promise<Checked> {
  // Two runs of one check in one folder would fight over its ports and files. Each holder has a timeout of its own.
  const lock = join(site.dirs.state, "checking", `${shortHash(`${site.project.root}\0${signatureOf(gate)}`)}.lock`);
  return withLock(lock, site.signal, async () => (await known()) ?? runAndRecord(site, gate, tree));
}
