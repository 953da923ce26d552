import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { shellQuote } from "../../src/lib/text/text.ts";
import { build, cache, cached, mustRun, requireDebian, vitest } from "./setup.ts";

// Runs the guard's and the timeline's tests on Linux with two traits of macOS: a disk that ignores letter case and the
// form of accents, and no /proc. Other arguments for Vitest take the place of those tests.

const source = resolve("scripts/platforms/caseless.c");
const usual = [
  "src/features/guard",
  "src/features/timeline",
  "test/timeline",
  "test/letter-case.test.ts",
  "test/processes.test.ts",
  // The builds of git that it tries find their libraries through /proc.
  "--exclude=**/git-versions.test.ts",
];

requireDebian("gcc", "procps", "libfuse3-dev", "libutf8proc-dev");
const programs = cached("caseless", readFileSync(source, "utf8"), (folder) => {
  mkdirSync(folder);
  mustRun(["gcc", "-O2", source, "-I/usr/include/fuse3", "-lfuse3", "-lutf8proc", "-o", join(folder, "caseless")]);
});
build();

// The mounts and the file system's process end with the namespaces.
const script = `
set -e
mkdir "$SCRATCH/disk" "$TENTERHOOK_TEST_BOXES"
mount -t tmpfs none "$SCRATCH/disk"
"$CASELESS" "$SCRATCH/disk" "$TENTERHOOK_TEST_BOXES" &
touch "$SCRATCH/disk/ready"
timeout 60 sh -c 'until [ -e "$TENTERHOOK_TEST_BOXES/READY" ]; do sleep 0.1; done'
cp /bin/ps "$SCRATCH/ps"
mount --bind "$SCRATCH/ps-with-proc" /bin/ps
mount -t tmpfs -o ro none /proc
"$@"
`;
const scratch = mkdtempSync(join(cache, "run-"));
// A Mac's `ps` needs no /proc, so Linux's gets one of its own.
const ps = `#!/bin/sh\nexec /usr/bin/unshare --mount-proc ${shellQuote(join(scratch, "ps"))} "$@"\n`;
writeFileSync(join(scratch, "ps-with-proc"), ps, { mode: 0o755 });
const env = {
  ...process.env,
  SCRATCH: scratch,
  CASELESS: join(programs, "caseless"),
  TENTERHOOK_TEST_BOXES: join(scratch, "boxes"),
};
const given = process.argv.slice(2);
// Each look at a file passes through another process.
const patience = ["--testTimeout=600000", "--hookTimeout=600000"];
const command = [process.execPath, ...vitest, ...patience, ...(given.length ? given : usual)];
const isolated = ["--mount", "--pid", "--fork", "--kill-child"];
const { status } = spawnSync("unshare", [...isolated, "sh", "-c", script, "sh", ...command], { env, stdio: "inherit" });
rmSync(scratch, { recursive: true, force: true });
process.exitCode = status ?? 1;
