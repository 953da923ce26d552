import { createRequire } from "node:module";
import { extname } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { messageOf } from "../../lib/errors.ts";
import { lazy } from "../../lib/memo.ts";
import type { Job, Reply } from "./prettier.ts";

const idleMs = 10 * 60_000;
const warmUpMs = 1500;

// The project's own copy. Versions 2 and 3 share these calls.
const load = lazy(() => createRequire(import.meta.url)(process.argv[2] ?? ""));

async function format({ file, text, ignoreFiles }: Job): Promise<string> {
  const prettier = load();
  for (const ignorePath of ignoreFiles) {
    if ((await prettier.getFileInfo(file, { ignorePath, resolveConfig: false })).ignored) return text;
  }
  await prettier.clearConfigCache();
  const options = await prettier.resolveConfig(file, { editorconfig: true });
  try {
    return await prettier.format(text, { ...options, filepath: file });
  } catch (error) {
    if (/No parser could be inferred/.test(messageOf(error))) return text;
    throw error;
  }
}

/** By file extension, the time spent on `warmUp`. */
const warmedMs = new Map<string, number>();
let latest: Job | undefined;

/** Prettier is several times slower until V8 has compiled it, so it goes over the last file while the model thinks. */
async function warmUp(job: Job): Promise<void> {
  const kind = extname(job.file);
  for (let round = 0; round < 30 && job.text.length < 20_000; round++) {
    await pause(10);
    const spent = warmedMs.get(kind) ?? 0;
    if (latest !== job || spent > warmUpMs) return;
    const started = process.cpuUsage();
    await format(job);
    warmedMs.set(kind, spent + process.cpuUsage(started).user / 1000);
  }
}

async function answer(job: Job): Promise<void> {
  const reply = (result: Omit<Reply, "id">): unknown => process.send?.({ id: job.id, ...result } satisfies Reply);
  latest = job;
  idle.refresh();
  try {
    reply({ text: await format(job) });
  } catch (error) {
    return void reply({ error: messageOf(error) });
  }
  await warmUp(job).catch(() => {});
}

const idle = setTimeout(() => process.disconnect(), idleMs);

process.on("disconnect", () => process.exit(0)).on("message", answer);
