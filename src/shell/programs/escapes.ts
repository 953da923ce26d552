import { lazy } from "../../lib/memo.ts";
import { byProgram } from "../options.ts";
import type { SimpleCommand } from "../types.ts";

/** The value of one of these options, among arguments that zero bytes separate. */
const optionValue = (names: string): RegExp => new RegExp(`(?:^|\\0)(?:${names})[=\\0]([^\\0]+)`, "g");

const escapes = lazy(() =>
  byProgram<RegExp>({
    "tar bsdtar": optionValue("--to-command|--use-compress-program|-I|--checkpoint-action=exec"),
    rg: optionValue("--pre"),
    rsync: optionValue("-e|--rsh"),
    man: optionValue("-P|--pager"),
    zip: optionValue("-TT|--unzip-command"),
    split: optionValue("--filter"),
    cargo: /^watch\0(?:.*\0)?(?:-s|--shell)[=\0]([^\0]+)/g,
    git: optionValue("--extcmd|--upload-pack|--receive-pack|--open-files-in-pager|(?:diff|merge)tool\\0(?:-y\\0)?-x"),
    "ssh scp sftp": /(?:^|\0)(?:-o)?(?:Proxy|Local)Command[= ]([^\0]+)/gi,
    "vi vim nvim ex": /(?:^|\0)\+?:?(?:silent!? )?!([^\0]+)/g,
    "sqlite3 sqlite duckdb": /(?:^|[\0\n])\.(?:shell|system) ([^\0\n]+)/g,
    "psql mysql mariadb": /(?:^|[\0\n])(?:\\!|system )([^\0\n]+)/g,
  }),
);

/** The lines that a program with another purpose is told to hand to a shell, in its arguments or on its input. */
export function linesInOptions({ program, args, stdin = "" }: SimpleCommand): string[] {
  const pattern = escapes().get(program);
  return pattern ? [...[...args, stdin].join("\0").matchAll(pattern)].map(([, line = ""]) => line) : [];
}
