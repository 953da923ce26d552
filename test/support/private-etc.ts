import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readlinkSync, statSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { findProgram } from "../../src/lib/process/programs.ts";

/** Root alone can both make the namespace and act as another user in it. */
export const canMountEtc =
  process.getuid?.() === 0 && ["unshare", "nsenter"].every((name) => findProgram(name, process.env));

/**
 * A mount namespace in which /etc is a copy in memory. Resolves to the words that run a command in it, and throws unless
 * it has seen that this /etc is not the machine's: a managed file there would hook every agent on the machine.
 */
export async function privateEtc(box) {
  const copy = join(box.root, "etc");
  mkdirSync(copy);
  const script =
    'mount -t tmpfs -o mode=755 tmpfs "$0" && cp -a /etc/. "$0" && mount --bind "$0" /etc && echo && read -r _';
  const holder = spawn("unshare", ["--mount", "--propagation", "private", "sh", "-c", script, copy], { env: box.env });
  onTestFinished(() => void holder.stdin.end());
  await Promise.race([once(holder.stdout, "data"), once(holder, "close")]);
  const { dev } = statSync(`/proc/${holder.pid}/root/etc`);
  if (dev === statSync("/etc").dev || readlinkSync(`/proc/${holder.pid}/ns/mnt`) === readlinkSync("/proc/self/ns/mnt"))
    throw new Error("/etc is not private, so nothing was run.");
  const checked = `[ "$(stat -c %d /etc)" = ${dev} ] && cd "$0" && exec "$@"`;
  return ["nsenter", `--mount=/proc/${holder.pid}/ns/mnt`, "sh", "-c", checked, box.project];
}
