import { guard } from "../src/doctor/examples.ts";
import { createSandbox } from "../test/support/sandbox.ts";
import { interleaved, report } from "./measure.ts";

const events = ["PreToolUse", "PostToolUse", "Stop", "SessionStart"];
const shell = `#!/bin/bash\ninput=$(cat)\n${`echo "$input" | jq -r .cwd >> log\n${guard.replace("grep", 'echo "$input" | grep')}\n`.repeat(20)}`;
const python = `#!/usr/bin/env python3\nimport json, sys\nevent = json.load(sys.stdin)\n${'if "deploy" in event.get("cwd", ""):\n    print("No", file=sys.stderr)\n    sys.exit(2)\n'.repeat(20)}`;

/** `lint` on a project with 8 hooks that each have a script, and on ten and a hundred times that. */
export default async function lintBench(): Promise<void> {
  const box = createSandbox();
  const project = (count: number): string => {
    const hooks: Record<string, object[]> = {};
    for (let index = 0; index < count; index++) {
      const script = `hook-${index}.${index % 2 ? "py" : "sh"}`;
      box.write(`${count}/${script}`, `${index % 2 ? python : shell}# ${index}\n`, 0o755);
      const event = events[index % events.length] ?? "";
      hooks[event] = [
        ...(hooks[event] ?? []),
        { hooks: [{ type: "command", command: `$CLAUDE_PROJECT_DIR/${script}` }] },
      ];
    }
    return box.write(`${count}/.claude/settings.json`, JSON.stringify({ hooks }, null, 2));
  };
  try {
    const [usual, tenfold, hundredfold] = [project(8), project(80), project(800)];
    const alone = box.write("alone.json", box.read(usual));
    const ms = await interleaved(
      {
        node: () => box.exec([process.execPath, "-e", ""]),
        alone: () => box.cli(["lint", alone]),
        usual: () => box.cli(["lint", usual]),
        tenfold: () => box.cli(["lint", tenfold]),
      },
      20,
      1,
    );
    const large = await interleaved(
      { tenfold: () => box.cli(["lint", tenfold]), hundredfold: () => box.cli(["lint", hundredfold]) },
      3,
      0,
    );
    report("lint on a file of 8 hooks, against starting Node", ms.alone / ms.node, "x", { atMost: 3 });
    report("with their 8 scripts", ms.usual / ms.node, "x", { atMost: 3 });
    report("80 hooks and scripts, against 8", ms.tenfold / ms.usual, "x", { atMost: 10 });
    report("800, against 80", large.hundredfold / large.tenfold, "x", { atMost: 10 });
  } finally {
    await box.remove();
  }
}
