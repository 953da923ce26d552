import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import secrets from "../src/features/secrets/index.ts";
import { secretsIn } from "../src/lib/secrets/find.ts";
import { hide, maskFor } from "../src/lib/secrets/mask.ts";
import { searchFor } from "../src/lib/secrets/search.ts";
import { answer } from "../src/runtime/answer.ts";
import { createSandbox } from "../test/support/sandbox.ts";
import { interleaved, report } from "./measure.ts";

const read = (path: string): string => readFileSync(new URL(`../${path}`, import.meta.url), "utf8");
const sized = (text: string, size: number): string => text.repeat(Math.ceil(size / text.length)).slice(0, size);

export default async function (): Promise<void> {
  const values = Array.from({ length: 200 }, (_, at) => ({
    name: `SERVICE_${at}_KEY`,
    value: randomBytes(18 + (at % 20)).toString("base64"),
  }));
  const search = searchFor(values);
  const mask = (text: string): string => hide(text, secretsIn(text, search), maskFor);
  const planted = values
    .slice(0, 3)
    .map(({ value }) => `sent ${value}\n`)
    .join("");
  const source = read("src/shell/walk.ts") + read("src/shell/programs/git.ts") + read("src/runtime/answer.ts");
  const kinds = {
    "source code": source,
    "test output": ["jest", "pytest", "cargo-test", "vitest"]
      .map((name) => read(`test/fixtures/check-output/${name}.txt`))
      .join(""),
    "a lockfile": read("package-lock.json"),
    "source code inside JSON": JSON.stringify(source),
  };
  const work = Object.entries(kinds).map(([kind, text]) => {
    const output = sized(planted + text, 30_000);
    return [kind, () => mask(output)];
  });
  for (const [kind, ms] of Object.entries<number>(await interleaved(Object.fromEntries(work), 300, 100)))
    report(`30 kB of ${kind}, with 200 known values`, ms, "ms", { atMost: 0.5 });

  const [one, ten] = [1e6, 1e7].map((size) => sized(planted + Object.values(kinds).join("\n"), size));
  const sizes = await interleaved({ one: () => mask(one ?? ""), ten: () => mask(ten ?? "") }, 5, 1);
  report("10 MB of all four", sizes.ten, "ms");
  report("The same, against 1 MB", sizes.ten / sizes.one, "x", { atMost: 12 });

  const box = createSandbox();
  try {
    box.write(".env", values.map(({ name, value }) => `${name}=${value}\n`).join(""));
    for (let folder = 0; folder < 300; folder++) box.write(`packages/p${folder}/index.ts`, "");
    const ended = (stdout: string) => {
      const call = { tool_name: "Bash", tool_input: { command: "make" }, tool_response: { stdout, stderr: "" } };
      const body = box.eventText({ hook_event_name: "PostToolUse", ...call });
      return (features: (typeof secrets)[]) =>
        answer({ route: "claude", body, env: box.env }, { resident: true, features });
    };
    const [short, long] = [ended("ok\n"), ended(sized(source, 30_000))];
    const times = await interleaved(
      {
        short: () => short([secrets]),
        shortBare: () => short([]),
        long: () => long([secrets]),
        longBare: () => long([]),
      },
      300,
      100,
    );
    report("Added to a call in the daemon, finding the values included: one line", times.short - times.shortBare, "ms");
    report("The same, 30 kB", times.long - times.longBare, "ms");
  } finally {
    await box.remove();
  }
}
