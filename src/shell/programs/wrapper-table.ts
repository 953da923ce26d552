import { lazy } from "../../lib/memo.ts";
import { byProgram } from "../options.ts";

/** The syntax of a program that runs the rest of its line. */
export interface Wrapper {
  /** Options that take a value. */
  valued?: string;
  /** Operands that stand before the command. */
  skip?: number;
  /** Options whose value is a line for a shell. */
  line?: string;
  /** Options whose value is the folder to run in. */
  folder?: string;
  /** Options with which nothing is run. */
  idle?: string;
  /** The words are joined, and a shell reads them. */
  joins?: boolean;
  /** With no command, it starts a shell, which reads its input. */
  opensShell?: boolean;
  /** What follows may also be a subcommand of its own, and no program. */
  hasSubcommands?: boolean;
}

/** The wrappers that need no code of their own, by their names. */
export const plainWrappers: Record<string, Wrapper> = {
  "nohup setsid unbuffer chronic noglob nocorrect fakeroot torsocks catchsegv valgrind firejail cross-env winpty rlwrap eatmydata":
    {},
  "busybox toybox coreutils rtk": { hasSubcommands: true },
  xcrun: { valued: "-sdk --sdk -toolchain --toolchain", idle: "-f --find", hasSubcommands: true },
  time: { valued: "-f --format -o --output" },
  "nice ionice": { valued: "-n --adjustment -c --class --classdata" },
  stdbuf: { valued: "-i -o -e" },
  caffeinate: { valued: "-t -w" },
  timeout: { valued: "-s --signal -k --kill-after", skip: 1 },
  "taskset chrt gosu su-exec setarch faketime": { skip: 1 },
  chroot: { skip: 1, opensShell: true },
  "flock sg": { valued: "-w --timeout -E", skip: 1, line: "-c --command" },
  "strace ltrace dtruss": { valued: "-o -e -p -s -E -u -P" },
  "nsenter unshare setpriv prlimit numactl": { valued: "-t --target -S -G --reuid --regid" },
  "systemd-run systemd-inhibit": {
    valued: "-u --unit -p --property -E --setenv --uid --on-calendar --on-active",
  },
  "proxychains sshpass xvfb-run sandbox-exec arch": { valued: "-f -p -d -n -s -P -arch" },
  "dotenv env-cmd": { valued: "-e -f -c -v", hasSubcommands: true },
  "watch cross-env-shell": { valued: "-n --interval -q --equexit", joins: true },
  entr: { joins: true },
  watchexec: { valued: "-w --watch -e --exts -i --ignore -f", joins: true },
};

export const sudo: Wrapper = {
  valued: "-u --user -g --group -h --host -p --prompt -C -R -r -t -T -U",
  folder: "-D --chdir",
  idle: "-l -v -V",
  opensShell: true,
};
export const envValued = "-u --unset -C --chdir -S --split-string -P -a --argv0";
export const xargsValued =
  "-a --arg-file -d --delimiter -E -I -J -L -n --max-args -P --max-procs -s --max-chars -R -S --process-slot-var";

const syntaxes = lazy(() =>
  byProgram<Wrapper>({
    ...plainWrappers,
    "sudo doas": sudo,
    env: { valued: envValued },
    xargs: { valued: xargsValued },
    exec: { valued: "-a" },
    command: { idle: "-v -V" },
  }),
);

/** For a reader that only wants to find the command among the words. Homebrew puts a `g` before GNU's programs. */
export const wrapperNamed = (name: string): Wrapper | undefined =>
  syntaxes().get(name.replace(/^g(?=timeout$|xargs$)/, ""));
