import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runDir, startBackoffFile } from "../src/daemon/endpoint.ts";
import { hosts } from "../src/hosts/index.ts";
import { handlerFor } from "../src/install/routes.ts";
import { createSandbox, shellEvent } from "../test/support/sandbox.ts";
import { peerCommand } from "./host.bench.ts";
import { interleaved, report } from "./measure.ts";

type Box = ReturnType<typeof createSandbox>;

const everyday = "git log --oneline -5 && npm run build | tail -20";

async function withoutDaemon(box: Box): Promise<void> {
  await box.cli(["daemon", "stop"]);
  // A fresh back-off file keeps the daemon away, so that every round takes the hook's own process.
  const alone = (event: object) => () => {
    mkdirSync(runDir(box.dirs), { recursive: true });
    writeFileSync(startBackoffFile(box.dirs), "");
    return box.relay(event);
  };
  for (const [name, event] of Object.entries({
    "an everyday": shellEvent(everyday),
    "a refused": shellEvent("rm -rf ~"),
  })) {
    const { ours, peer } = await interleaved({
      ours: alone(event),
      peer: () => box.exec(peerCommand, { stdin: box.eventText(event) }),
    });
    report(`no daemon, ${name} command: our time over cc-safety-net's`, ours / peer, "x", { atMost: 1 });
  }
  await box.exec(["rm", startBackoffFile(box.dirs)]);
  await box.cli(["daemon", "start"]);
}

async function bySize(box: Box): Promise<void> {
  for (const size of [1000, 10_000, 100_000, 1_000_000]) {
    const event = shellEvent(`cat > notes.md <<'END'\n${"A line of prose.\n".repeat(size / 17)}END`);
    const { ours, peer } = await interleaved(
      { ours: () => box.relay(event), peer: () => box.exec(peerCommand, { stdin: box.eventText(event) }) },
      10,
    );
    report(`the relay with a ${size / 1000} kB command (cc-safety-net: ${peer.toFixed(0)} ms)`, ours, "ms");
  }
}

async function byHost(box: Box): Promise<void> {
  const fire = (host: (typeof hosts)[number]) => () =>
    box.exec(String(handlerFor(host, host.events.PreToolUse ?? "").command), {
      stdin: JSON.stringify(host.sample(everyday, box.project, "s1")),
    });
  const times = await interleaved(Object.fromEntries(hosts.map((host) => [host.name, fire(host)])), 200);
  report("the relay with Claude Code's event", times.claude ?? 0, "ms");
  for (const { name, title } of hosts.slice(1))
    report(`the relay with ${title}'s, over that`, (times[name] ?? 0) / (times.claude ?? 0), "x", { atMost: 1.2 });
}

async function commands(box: Box): Promise<void> {
  const lines = [
    ["explain", everyday],
    ["log"],
    ["ps"],
    ["check"],
    ["approvals"],
    ["inbox"],
    ["load"],
    ["undo", "--list"],
    ["memory", "search", "release"],
    ["lint"],
    ["daemon", "status"],
    ["--help"],
  ];
  const work = Object.fromEntries(lines.map((args) => [args[0], () => box.cli(args)]));
  const { node, ...times } = await interleaved({ node: () => box.exec([process.execPath, "-e", "0"]), ...work }, 15);
  report("starting Node", node, "ms");
  for (const [name, ms] of Object.entries<number>(times))
    report(`tenterhook ${name}, over that`, ms / node, "x", { atMost: 3 });
}

/** What a process of ours costs, outside any host. */
export default async function bench(): Promise<void> {
  const box = createSandbox();
  try {
    box.write(join(box.project, "package.json"), '{"scripts":{"build":"tsc","test":"true"}}');
    await box.trust("gates:\n  - { name: tests, run: exit 0 }\n");
    await box.init();
    for (const part of [withoutDaemon, bySize, byHost, commands]) await part(box);
  } finally {
    await box.remove();
  }
}
