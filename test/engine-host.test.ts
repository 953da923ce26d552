import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createEngine, loadSettings } from "../src/engine/index.ts";
import { packageDir } from "../src/lib/self.ts";
import { sandbox } from "./support/box.ts";
import { bash, claude, tool } from "./support/claude.ts";
import { command } from "./support/hooks.ts";

function engineIn(box) {
  const engine = createEngine({ projectDir: box.project, env: box.env, managedDir: box.root });
  onTestFinished(engine.close);
  return engine;
}

test("`if` rules and matchers pick the same calls in the engine and in Claude Code", async () => {
  const box = sandbox();
  const shellRules = ["touch *", "touch a", "touch:*", "git push *", "* a", "env *", "A=1 *"].map(
    (rule) => `Bash(${rule})`,
  );
  const pathRules = [
    "*.ts",
    "*.TS",
    "src/**",
    "/src/*.ts",
    "./src/*",
    "**/src/**",
    "src",
    "~/app/src/**",
    `/${box.project}/src/**`,
    "*.{ts,js}",
  ];
  const filters = [
    ...[
      ...shellRules,
      ...pathRules.map((rule) => `Write(${rule})`),
      "Edit",
      "Bash()",
      "Ba*",
      "Agent(Explore)",
      "Task",
      "Read(*.md)",
      "WebFetch(domain:*.invalid)",
      "Monitor",
    ].map((rule) => ({ rule })),
    ...["Bash", "Monitor", "Task", "^Task$", "Write, Read", "W.*e"].map((matcher) => ({ matcher })),
  ];
  const lines = [
    ...[
      "touch",
      "touch  'a' > /dev/null",
      "touchy a",
      "A=1 touch a",
      "env A=1 nice -n 5 touch a",
      "timeout -s KILL 5 touch a",
    ],
    ...[
      "echo a | xargs -n 1 touch",
      "sh -c 'touch a'",
      "/bin/touch a",
      "if true; then touch a; fi",
      "X=a; touch $X",
      "git -C . push",
    ],
    ...[
      "echo $HOME",
      "echo $FOO",
      'echo "$FOO"',
      "echo $(true)",
      "X=$(true)",
      "$FOO a",
      "{ true; }",
      "echo {a,b}",
      'echo "a',
    ],
    ...[
      "cat <<E\nhi\nE",
      "cat <<'E'\nhi\nE",
      "git commit -m \"$(cat <<'E'\nhi\nE\n)\"",
      "echo a # touch a",
      "echo 'a\nb'",
      "A=$(true) ls",
    ],
    ...[
      "for f in a b; do echo $f; done",
      "for f in $(ls); do echo a; done",
      "for f in $FOO; do true; done",
      'for f in a; do X=$(true); echo "a $X"; done',
      "while false; do echo $FOO; done",
      "echo $FOO | cat",
      "true && X=1 && echo $X",
      "export X=1; Y=$X; echo $Y",
      'X="a b"; echo $X',
      'echo "a $PWD $(true)"',
    ],
  ];
  const calls = [
    ...lines.map(bash),
    ...["a.ts", "src/a.ts", "src/x/a.js", "lib/src/a.ts", "../a.ts"].map((path) =>
      tool("Write", { file_path: join(box.project, path), content: "" }),
    ),
    tool("Read", { file_path: join(box.project, "README.md") }),
    tool("Agent", { description: "Look", prompt: "Look", subagent_type: "Explore" }),
    tool("WebFetch", { url: "https://docs.example.invalid/a", prompt: "Read" }),
  ].map((call, index) => ({ ...call, id: `call_${index}` }));
  const logging = ({ rule, matcher }, index) => ({
    matcher,
    hooks: [command(`read -r line; line=\${line##*call_}; echo "${index} \${line%%\\"*}" >> log`, { if: rule })],
  });
  box.settings({ hooks: { PreToolUse: [{ hooks: [command("exit 2")] }, ...filters.map(logging)] } });
  const picked = async (work) => {
    box.write("log", "");
    await work();
    const pairs = box
      .read("log")
      .trim()
      .split("\n")
      .map((line) => line.split(" "));
    return pairs.map(([filter, call]) => JSON.stringify([filters[filter], calls[call].input])).sort();
  };

  const inHost = await picked(() => claude(box, { turns: [calls] }));
  const engine = engineIn(box);
  const inEngine = await picked(async () => {
    for (const { name, input, id } of calls)
      await engine.fire({ hook_event_name: "PreToolUse", tool_name: name, tool_input: input, tool_use_id: id });
  });
  expect(inHost.length).toBeGreaterThan(calls.length);
  expect(inEngine).toEqual(inHost);
});

const fine = [{ hooks: [command("true")] }];
const guardedBy = (handler, group = {}) => ({ hooks: { PreToolUse: [{ ...group, hooks: [handler] }] } });

test.for([
  [[{ hooks: { PreToolUse: null } }, { hooks: { PreToolUse: [command("true")] } }, { hooks: { Stop: fine[0] } }]],
  [[{ PreToolUse: fine }, { Stop: fine }, { hooks: { hooks: { PreToolUse: fine } } }]],
  [[guardedBy(command("true"), { matcher: null }), guardedBy({ type: "http", url: "nope" }), guardedBy(command(""))]],
  [[{ permissions: { allow: "Bash" } }, { env: { A: 1 } }, { hooks: { PreSkillShellCommand: [{ hooks: [{}] }] } }]],
])("the engine and Claude Code drop the same files of %j", async ([values]) => {
  const box = sandbox();
  const files = [box.userSettings, ".claude/settings.json", ".claude/settings.local.json"];
  values.forEach((value, index) => {
    const hooks = { ...value.hooks, SessionStart: [{ hooks: [command(`touch kept-${index}`)] }] };
    box.write(files[index], JSON.stringify({ ...value, hooks }));
  });
  await claude(box);
  const loaded = loadSettings({ projectDir: box.project, env: box.env, managedDir: box.root });
  expect(loaded.files.map((file) => !file.void)).toEqual(files.map((_, index) => box.exists(`kept-${index}`)));
});

test("an mcp_tool hook refuses a call in the same words in both", async () => {
  const box = sandbox();
  const lab = { command: process.execPath, args: [join(packageDir, "test/fixtures/mcp-server.mjs")] };
  box.write(".mcp.json", JSON.stringify({ mcpServers: { lab } }));
  const text = `{"decision":"block","reason":"No \${tool_input.command}\${missing.path}."}`;
  box.settings(guardedBy({ type: "mcp_tool", server: "lab", tool: "say", input: { text } }));
  const { toolResults } = await claude(box, { turns: [[bash("touch ran")]], args: ["--mcp-config", ".mcp.json"] });
  const { toModel } = await engineIn(box).fire({
    hook_event_name: "PreToolUse",
    tool_name: "Bash",
    tool_input: { command: "touch ran" },
  });
  expect(toModel).toEqual([toolResults[0].content]);
  expect(toModel[0]).toContain("No touch ran.");
});
