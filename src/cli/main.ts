import { hostNames } from "../hosts/facts.ts";

/** What `dist/cli.cjs` calls. Loading this module runs nothing, so the bin is the only way in that the guard must know. */
export async function main(args: string[]): Promise<void> {
  // A host waits for `hook`, so its usual forms skip the command-line parser.
  const usual = new RegExp(
    String.raw`^hook(?: --host ((?:${hostNames.join("|")})(?::\w+)?|query))?(?: --event (\w+))?( --relayed)?$`,
  );
  const [isHook, host = "claude", event, relayed] = args.join(" ").match(usual) ?? [];
  if (isHook) await (await import("../daemon/hook-process.ts")).runHook({ host, event, relayed: Boolean(relayed) });
  else await (await import("./program.ts")).runProgram(args);
}
