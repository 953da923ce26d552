import { lazy } from "../../lib/memo.ts";
import { byProgram } from "../options.ts";
import type { SimpleCommand } from "../types.ts";

const gitReaders = /^(status|log|diff|show|blame|grep|ls-files|rev-parse|branch)$/;

/** The programs that change no file: always, or with arguments that pass the test. */
const readOnly = lazy(() =>
  byProgram<true | ((args: string[]) => boolean)>({
    "[ basename cat cd cmp cut date df diff dirname du echo false file grep head jq ls nl printf pwd realpath rg sleep stat tail test tr true type wc which": true,
    git: (args) => gitReaders.test(args[0] ?? "") && !args.some((arg) => arg.startsWith("--output")),
    find: (args) => !args.some((arg) => /^-(delete|exec|ok|fprint|fls)/.test(arg)),
    sed: (args) => args[0] === "-n" && /^[\d,$]+p$/.test(args[1] ?? "") && args.length <= 3,
  }),
);

/** Whether the command is known to change no file. Its redirections are not part of it. */
export function onlyReads({ program, args }: SimpleCommand): boolean {
  const flag = readOnly().get(program);
  return flag === true || Boolean(flag?.(args));
}
