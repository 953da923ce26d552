import { join } from "node:path";
import { readEndpoint } from "../src/daemon/endpoint.ts";
import { askDaemon } from "../src/daemon/transport/socket/client.ts";
import { hookFile } from "../test/support/hooks.ts";
import { createSandbox, shellEvent, verdictOf } from "../test/support/sandbox.ts";
import { interleaved, report } from "./measure.ts";

const boxes: ReturnType<typeof createSandbox>[] = [];

/** A daemon with `count` hooks that each look at the parsed command, and a way to put a call to it. */
async function daemonWith(count: number, { own = false, async = false } = {}) {
  const box = createSandbox();
  boxes.push(box);
  for (let index = 0; index < count; index++) {
    const handler = `${async ? "async " : ""}({ call }) => call.commands.some(({ program }) => program === "tool${index}") ? deny("No.") : undefined`;
    const folder = own ? box.dirs.config : ".tenterhook";
    box.write(join(folder, `hooks/h${index}.ts`), hookFile(`h${index}`, `on: { PreToolUse: { Bash: ${handler} } }`));
  }
  await box.trust();
  await box.init();
  const endpoint = readEndpoint(box.dirs);
  const call = (line: string) =>
    askDaemon(endpoint, { route: "claude", body: box.eventText(shellEvent(line)), env: box.env });
  if (count && verdictOf((await call(`tool${count - 1}`)) ?? "") !== "deny")
    throw new Error("The hooks are not in force.");
  return () => call("git status && npm test");
}

export default async function measure(): Promise<void> {
  try {
    const daemons = {
      none: await daemonWith(0),
      one: await daemonWith(1),
      fifty: await daemonWith(50),
      own: await daemonWith(50, { own: true }),
      async: await daemonWith(50, { async: true }),
      many: await daemonWith(500),
    };
    const ms = await interleaved(daemons, 600, 200);
    report("A call through the daemon, with no custom hook", ms.none, "ms");
    report("One hook adds", ms.one - ms.none, "ms");
    report("50 hooks of a project add", ms.fifty - ms.none, "ms", { atMost: 1 });
    report("50 of the user's own add", ms.own - ms.none, "ms", { atMost: 1 });
    report("50 async hooks of a project add", ms.async - ms.none, "ms", { atMost: 1 });
    report("500 hooks of a project add", ms.many - ms.none, "ms");
  } finally {
    for (const box of boxes) await box.remove();
  }
}
