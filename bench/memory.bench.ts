import { query } from "../src/daemon/call.ts";
import { createSandbox } from "../test/support/sandbox.ts";
import { interleaved, report } from "./measure.ts";

let seed = 1;
function random(): number {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed / 2_147_483_647;
}

const syllables = "ba ce di fo gu ha ki lo mu na pe ri so tu va xe".split(" ");

/** One of 30,000 words, by Zipf's law: a few are in most notes, and most are rare. */
const word = (): string =>
  [...Math.floor(16 + 30_000 ** random()).toString(16)].map((digit) => syllables[Number.parseInt(digit, 16)]).join("");

const words = (count: number): string => Array.from({ length: count }, word).join(" ");

async function measure(count: number, length: number, target?: number): Promise<void> {
  const box = createSandbox();
  const label = `${count.toLocaleString("en")} notes of ${length.toLocaleString("en")} words`;
  try {
    for (let number = 0; number < count; number++) {
      const paths = number % 10 ? "" : `paths: [src/part${number}]\n`;
      box.write(`.tenterhook/memory/n${number}.md`, `---\ndate: 2026-01-01\n${paths}---\n\n${words(length)}\n`);
    }
    box.git("add", ".");
    box.git("-c", "gc.auto=0", "commit", "-qm", "Add notes");
    await box.init();
    await box.trust();
    await box.cli(["daemon", "start"]);
    const search = async (): Promise<void> => {
      const found = await query("memorySearch", JSON.stringify({ query: words(6), limit: 10 }), box.project, box.env);
      if (!JSON.parse(found).length) throw new Error("The search found nothing.");
    };
    const first = await interleaved({ search }, 1, 0);
    report(`${label}: the first search, which reads them`, first.search, "ms");
    const { warm } = await interleaved({ warm: search }, 100, 20);
    report(`${label}: a search in the daemon`, warm, "ms", { atMost: target });

    let session = 0;
    const read = { hook_event_name: "PreToolUse", tool_name: "Read", tool_input: { file_path: "README.md" } };
    const times = await interleaved(
      {
        node: () => box.exec([process.execPath, "-e", ""]),
        command: () => box.cli(["memory", "search", words(6)]),
        start: () => box.relay({ hook_event_name: "SessionStart", source: "startup", session_id: `s${session++}` }),
        prompt: () => box.relay({ hook_event_name: "UserPromptSubmit", prompt: words(30) }),
        read: () => box.relay(read),
      },
      10,
      2,
    );
    report("  `memory search`, over starting Node", times.command / times.node, "x", { atMost: 3 });
    report("  a session's start, through the relay", times.start, "ms");
    report("  a prompt", times.prompt, "ms");
    report("  a Read call", times.read, "ms");
    report("  the daemon's memory", (await box.json(["daemon", "status"])).rssBytes / 2 ** 20, "MB");
  } finally {
    await box.remove();
  }
}

/** Search and recall over vaults of a usual size, of many notes, and of long ones. */
export default async function bench(): Promise<void> {
  await measure(100, 30);
  await measure(10_000, 30, 20);
  await measure(1000, 1500);
}
