import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { createSandbox } from "../test/support/sandbox.ts";
import { report } from "./measure.ts";

type Box = ReturnType<typeof createSandbox>;

/** One core, four libraries on it, and fifteen applications that each use one library. */
const packages = Array.from({ length: 20 }, (_, index) => ({
  name: `p${index}`,
  uses: index === 0 ? undefined : `p${index < 5 ? 0 : 1 + (index % 4)}`,
}));

/** How long each package's test takes. It waits, so that the figure says little about the machine. */
const testMs = Number(process.env.TEST_MS ?? 500);

const sourceOf = (name: string, { value = "1", unit = '"cm"', more = "" } = {}): [string, string] => {
  const uses = packages.find((one) => one.name === name)?.uses;
  const own = name.length === 2 && name < "p5" ? unit : `require("${uses}").unit`;
  return [`packages/${name}/index.js`, `exports.value = ${value};\nexports.unit = ${own};\n${more}`];
};

const testOf = (name: string, more = ""): [string, string] => [
  `packages/${name}/index.test.js`,
  `const test = require("node:test");\nconst assert = require("node:assert");\nconst it = require("./index.js");
test("${name} works", async () => {
  await new Promise((done) => setTimeout(done, ${testMs}));
  assert.equal(it.value, 1);${name.length > 2 || name >= "p5" ? '\n  assert.equal(it.unit, "cm");' : ""}
});\n${more}`,
];

/** Each turn's edits. A turn with `mend` plants a failure, which the stop must catch. */
const turns: { edits: [string, string][]; mend?: [string, string] }[] = [
  { edits: [sourceOf("p7", { more: "exports.a = 2;\n" })] },
  { edits: [] },
  { edits: [sourceOf("p9", { value: "2" })], mend: sourceOf("p9", { more: "exports.b = 2;\n" }) },
  { edits: [["README.md", "# The workspace\n"]] },
  {
    edits: [
      sourceOf("p12", { more: "exports.c = 3;\n" }),
      testOf("p12", 'test("has c", () => assert.equal(it.c, 3));\n'),
    ],
  },
  // Only the library's dependants can see this failure.
  { edits: [sourceOf("p2", { unit: '"mm"' })], mend: sourceOf("p2", { more: "exports.d = 2;\n" }) },
  { edits: [sourceOf("p15", { more: "exports.e = 2;\n" }), sourceOf("p16", { more: "exports.e = 2;\n" })] },
  { edits: [sourceOf("p3", { more: "exports.f = 2;\n" })] },
  { edits: [sourceOf("p18", { value: "0" })], mend: sourceOf("p18", { more: "exports.g = 2;\n" }) },
  { edits: [sourceOf("p6", { more: "exports.h = 2;\n" })] },
];

async function makeWorkspace(box: Box): Promise<void> {
  box.write("package.json", JSON.stringify({ private: true, workspaces: ["packages/*"] }));
  box.write("package-lock.json", "{}");
  box.write(".gitignore", "node_modules\n");
  box.write("node_modules/.package-lock.json", "{}");
  box.write("../.npmrc", "update-notifier=false\n");
  for (const { name, uses } of packages) {
    const manifest = { name, scripts: { test: "node --test" }, dependencies: uses ? { [uses]: "*" } : {} };
    box.write(`packages/${name}/package.json`, JSON.stringify(manifest));
    box.write(...sourceOf(name));
    box.write(...testOf(name));
    symlinkSync(`../packages/${name}`, join(box.project, "node_modules", name));
  }
  await box.init();
  await box.exec("git add -A && git commit -qm Workspace");
}

export default async function bench(): Promise<void> {
  const box = createSandbox();
  try {
    await makeWorkspace(box);
    // A plain Stop hook runs this same suite at every stop.
    const suite = await box.exec("npm test --workspaces");
    if (suite.code !== 0) throw new Error(`The suite fails:\n${suite.stdout}`);
    let [waited, stops, caught, calls] = [0, 0, 0, 0];
    const send = async (event: object): Promise<string> => {
      const { ms, verdict } = await box.relay(event);
      waited += ms;
      return verdict;
    };
    const editAndStop = async (edits: [string, string][]): Promise<boolean> => {
      for (const [path, content] of edits) {
        const call = {
          tool_name: "Write",
          tool_input: { file_path: join(box.project, path), content },
          tool_use_id: `${calls++}`,
        };
        await send({ hook_event_name: "PreToolUse", ...call });
        box.write(path, content);
      }
      stops++;
      return (await send({ hook_event_name: "Stop" })) === "block";
    };
    await send({ hook_event_name: "SessionStart", source: "startup" });
    for (const [index, { edits, mend }] of turns.entries()) {
      await send({ hook_event_name: "UserPromptSubmit", prompt: `Task ${index}` });
      const refused = await editAndStop(edits);
      caught += Number(refused);
      if (mend ? await editAndStop([mend]) : refused)
        throw new Error(`Turn ${index + 1} was refused, though it is sound.`);
    }
    report("ten turns in a workspace of 20 packages: the agent's wait", waited / 1000, "s");
    report("  a Stop hook that runs the whole suite, over that", (stops * suite.ms) / waited, "x", { atLeast: 4 });
    report("  planted failures caught", caught, "", { atLeast: turns.filter(({ mend }) => mend).length });
  } finally {
    await box.remove();
  }
}
