import { userInfo } from "node:os";
import type { Command } from "commander";
import { dirsOf } from "../../lib/dirs.ts";
import { attempt } from "../../lib/errors.ts";
import { openWorkspace } from "../../runtime/workspace.ts";
import { describe, jsonOption } from "../command.ts";
import { print, progress } from "../output.ts";
import { type ListenOptions, refuseAgent, untilStopped, warnIfExposed, withListenOptions } from "../server.ts";

export default (command: Command): Command =>
  withListenOptions(describe(command, "Unattended runs", "Serve this machine's dashboard", "tenterhook ui"), 7420)
    .option("--new-token", "sign every browser out")
    .option(...jsonOption)
    .action(async (options: ListenOptions & { newToken?: boolean }) => {
      await refuseAgent();
      const { env } = process;
      const [{ startServer }, { renewUiToken, savedUiToken }] = await Promise.all([
        import("../../server/start.ts"),
        import("../../server/ui-token.ts"),
      ]);
      const stopped = untilStopped();
      // Not a project's: the token is printed into a link to this address.
      const url = options.url ?? (await openWorkspace("/", env)).config.approvals?.url;
      const dirs = dirsOf(env);
      const token = (!options.newToken && savedUiToken(dirs)) || renewUiToken(dirs);
      const name = `${attempt(() => userInfo().username) ?? "someone"} (page)`;
      const own = { name, role: "approver", token: () => savedUiToken(dirs) } as const;
      // A browser never sends what follows the #, so the token reaches no proxy's log.
      const link = (base: string): string => `${base.replace(/\/$/, "")}/#token=${token}`;
      const { address, close } = await startServer({
        ...options,
        url,
        env,
        own,
        cwd: process.cwd(),
        log: progress,
      }).catch((error: unknown) => {
        if (options.newToken)
          progress(
            `Every browser is signed out. A page that is already served takes ${link(url ?? `http://127.0.0.1:${options.port}`)}`,
          );
        throw error;
      });
      print(options.json ? JSON.stringify({ url: link(address), address, token }) : link(address));
      if (url && !options.json) print(link(url));
      warnIfExposed({ ...options, url });
      progress("Whoever has this address can approve held calls. Ctrl-C stops the page.");
      await stopped;
      await close();
    });
