import { findProgram } from "../../src/lib/process/programs.ts";

/** The shells that stand as /bin/sh on people's machines. TENTERHOOK_TEST_SHELL names one to try in their place. */
export const shells = process.env.TENTERHOOK_TEST_SHELL
  ? [process.env.TENTERHOOK_TEST_SHELL.split(" ")]
  : [["dash"], ["bash"], ["bash", "--posix"], ["busybox", "sh"]].filter(([name]) => findProgram(name, process.env));

/** Words that run the command after them with `shell` as /bin/sh, in a mount namespace of its own. */
export const withSh = (shell) => [
  "unshare",
  "--map-root-user",
  "--mount",
  "sh",
  "-c",
  'mount --bind "$0" /bin/sh && exec "$@"',
  findProgram(shell, process.env) ?? shell,
];
