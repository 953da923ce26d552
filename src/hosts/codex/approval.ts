import { createInterface } from "node:readline";
import type { Env } from "../../lib/dirs.ts";
import { attempt } from "../../lib/errors.ts";
import { endTree, launch } from "../../lib/process/launch.ts";
import { findProgram } from "../../lib/process/programs.ts";
import type { Check } from "../../sdk/feature.ts";

interface ListedHook {
  sourcePath: string;
  command?: string;
  enabled: boolean;
  trustStatus: string;
}

async function listHooks(program: string, env: Env, cwd: string): Promise<ListedHook[] | undefined> {
  const server = launch([program, "app-server"], cwd, env);
  const end = (): void => void (server.pid && endTree(server.pid, "SIGTERM"));
  const deadline = setTimeout(end, 20_000);
  server.stderr.resume();
  const send = (message: object): boolean => server.stdin.write(`${JSON.stringify(message)}\n`);
  server.on("error", () => {}).stdin.on("error", () => {});
  send({ id: 1, method: "initialize", params: { clientInfo: { name: "tenterhook", version: "1" } } });
  try {
    for await (const line of createInterface({ input: server.stdout })) {
      const { id, result } = attempt(() => JSON.parse(line)) ?? {};
      if (id === 2) return result?.data?.flatMap(({ hooks }: { hooks: ListedHook[] }) => hooks);
      if (id !== 1) continue;
      send({ method: "initialized" });
      send({ id: 2, method: "hooks/list", params: { cwds: [cwd] } });
    }
    return undefined;
  } finally {
    clearTimeout(deadline);
    end();
  }
}

/** Asks Codex itself, since approval is a hash that only it can compute. */
export async function checkApproval(file: string, env: Env, root: string): Promise<Check | undefined> {
  const program = findProgram("codex", env);
  const hooks = program && (await listHooks(program, env, root));
  if (!hooks) return undefined;
  const ours = hooks.filter(({ sourcePath, command }) => sourcePath === file && command?.includes("tenterhook"));
  const name = "approved";
  if (!ours.length)
    return {
      name,
      status: "error",
      message: `Codex does not load ${file}.`,
      fix: "Trust the project in Codex, and run `tenterhook lint` on the file.",
    };
  const skipped = ours.filter(({ enabled, trustStatus }) => !enabled || !["trusted", "managed"].includes(trustStatus));
  if (!skipped.length) return { name, status: "ok", message: "Codex has each entry approved." };
  return {
    name,
    status: "error",
    message: `Codex skips ${skipped.length} of the ${ours.length} entries in ${file}.`,
    fix: "Open /hooks in Codex and approve them.",
  };
}
