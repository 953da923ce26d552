import { subscribe } from "node:diagnostics_channel";
import guard from "../src/features/guard/index.ts";
import { answer } from "../src/runtime/answer.ts";
import { busyProject } from "../test/support/busy.ts";
import { shellEvent } from "../test/support/sandbox.ts";
import { interleaved, median, quantile, report } from "./measure.ts";

const everyday = [
  "git status",
  "git add .",
  "git diff --stat HEAD~1 | tail -5",
  "ls -la src",
  "cat src/index.ts | head -40",
  "grep -rn TODO src --include='*.ts'",
  "rg -n 'function \\w+' .",
  "npm test 2>&1 | tail -20",
  "cd src && npx tsc --noEmit",
  "cargo test --workspace",
  "find . -name '*.ts' -not -path './node_modules/*' | xargs wc -l",
  `python3 -c "import json; print(json.load(open('package.json')))"`,
  "docker compose up -d --build",
  "kubectl -n web get pods -o wide",
  "cat > notes.md <<'END'\nAvoid git reset --hard.\nEND",
  "rm -rf node_modules",
];

export default async function (): Promise<void> {
  const box = busyProject({ furnished: true });
  // The daemon's whole path from an event's text to the answer's, with the guard as its only feature.
  const verdict = (line: string, { eventText, env } = box, route = "claude:mod"): Promise<unknown> =>
    answer({ route, body: eventText(shellEvent(line)), env }, { resident: true, features: [guard] });
  try {
    box.write(".tenterhook/config.yaml", "");
    await verdict("ls");
    let processes = 0;
    subscribe("child_process", () => processes++);
    let count = 0;
    const ways = {
      repeated: (line: string) => verdict(line),
      fresh: (line: string) => verdict(`n=${count++}; ${line}`),
      withoutMod: (line: string) => verdict(line, box, "claude"),
    };
    const all = await interleaved(
      Object.fromEntries(
        everyday.flatMap((line) => Object.entries(ways).map(([way, work]) => [`${way} ${line}`, () => work(line)])),
      ),
      150,
      100,
    );
    const timesOf = (way: keyof typeof ways): number[] => everyday.map((line) => all[`${way} ${line}`] ?? Number.NaN);
    const [times, fresh] = [timesOf("repeated"), timesOf("fresh")];
    report("A verdict on an everyday command, at the median", median(times), "ms", { atMost: 0.3 });
    report("The same, on a line that is new each time", median(fresh), "ms", { atMost: 0.3 });
    report(
      "The same without the mod, where the guard also looks for printed secrets",
      median(timesOf("withoutMod")),
      "ms",
    );
    report("The slowest of those commands, with the mod", quantile(times, 1), "ms");
    report("Processes that they started", processes, "", { atMost: 0 });

    const document = (bytes: number): string => `cat > notes.md <<'END'\n${"Some text\n".repeat(bytes / 10)}END`;
    const [small, large] = [document(100_000), document(1_000_000)];
    const sizes = await interleaved({ small: () => verdict(small), large: () => verdict(large) }, 10);
    report("A 1 MB here-document", sizes.large, "ms");
    report("The same, against one a tenth of its size", sizes.large / sizes.small, "x");

    const scratch = Array.from({ length: 100 }, (_, n) => `rm-me/file-${n}.ts`);
    const crowded = busyProject({ furnished: true });
    try {
      const rules = Array.from({ length: 5000 }, (_, n) => ({
        id: `rule-${n}`,
        verdict: "deny",
        ...[
          { match: `rm ... *secret-${n}*` },
          { match: `tool${n} deploy` },
          { path: `area${n}/**` },
          { path: `*.ext${n}` },
        ][n % 4],
      }));
      crowded.write(".tenterhook/config.yaml", JSON.stringify({ guard: { rules } }));
      for (const [name, line] of Object.entries({
        "an everyday command": "git status",
        "an rm of 100 files": `rm ${scratch.join(" ")}`,
      })) {
        const { few, many } = await interleaved(
          { few: () => verdict(line), many: () => verdict(line, crowded) },
          30,
          10,
        );
        report(`What 5,000 rules add to ${name}`, many - few, "ms", { atMost: 5 });
      }
    } finally {
      await crowded.remove();
    }

    for (let file = 0; file < 50_000; file++) box.write(`packages/p${file % 500}/f${file}.ts`, `${file % 7}\n`);
    box.git("add", "packages");
    box.git("commit", "-qm", "Grow");
    // Git rereads files that are as new as its index, until it has written that again.
    await new Promise((done) => setTimeout(done, 1100));
    box.git("status");
    const work = {
      status: () => box.exec(["git", "status", "--porcelain"]),
      reset: () => verdict("git reset --hard"),
      clean: () => verdict("git clean -fd"),
      remove: () => verdict("rm -rf packages"),
    };
    const { status, reset, clean, remove } = await interleaved(work, 10, 2);
    for (const [line, ms] of Object.entries({
      "git reset --hard": reset,
      "git clean -fd": clean,
      "rm -rf packages": remove,
    }))
      report(`${line} among 50,000 files, against git status`, ms / status, "x", { atMost: 2 });
  } finally {
    await box.remove();
  }
}
