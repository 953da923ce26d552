import fc from "fast-check";

const anyOf = (...values) => fc.constantFrom(...values);
const sometimes = (arbitrary, oneIn) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: oneIn - 1 }, { arbitrary, weight: 1 });

const toolEvents = ["PreToolUse", "PermissionRequest", "PostToolUse", "PostToolUseFailure"];
const stopEvents = ["Stop", "SubagentStop"];

/** Where a text goes. Each becomes a mark of its own, to be looked for in what the model is sent. */
const mark = "<mark>";
const rewritten = anyOf(
  { command: "touch ran-rewritten" },
  { command: "touch ran-denied" },
  { description: "no command" },
);

function specificOutput(event) {
  const own = {
    PreToolUse: {
      permissionDecision: sometimes(anyOf("allow", "allow", "deny", "deny", "ask", "defer", "DENY"), 2),
      permissionDecisionReason: sometimes(anyOf(mark, mark, mark, null), 2),
      updatedInput: sometimes(rewritten, 4),
    },
    PermissionRequest: {
      decision: fc.oneof(
        fc.record({ behavior: anyOf("allow"), updatedInput: sometimes(rewritten, 3) }),
        fc.record({
          behavior: anyOf("deny", "deny", "ask"),
          message: anyOf(mark, undefined),
          interrupt: sometimes(fc.boolean(), 3),
        }),
      ),
    },
    PostToolUse: {
      updatedToolOutput: sometimes(anyOf(mark, { stdout: mark, stderr: "", interrupted: false }, { stdout: mark }), 2),
    },
  }[event];
  const hookEventName = anyOf(...Array(7).fill(event), "Notification", undefined);
  return fc.record({ hookEventName, additionalContext: sometimes(anyOf(mark), 2), ...own });
}

const output = (event) =>
  fc.record({
    continue: sometimes(anyOf(false, false, true, "false"), 6),
    stopReason: sometimes(anyOf(mark), 4),
    decision: sometimes(anyOf("block", "block", "block", "approve", "deny"), 4),
    reason: sometimes(anyOf(mark), 2),
    systemMessage: sometimes(anyOf(mark), 4),
    hookSpecificOutput: fc.oneof({ arbitrary: specificOutput(event), weight: 3 }, fc.constant(undefined)),
  });

const stdout = (event) =>
  fc.oneof(
    { arbitrary: output(event).map((value) => JSON.stringify(value)), weight: 8 },
    {
      arbitrary: anyOf("", "", mark, `{ ${mark}`, `{ ${mark} }`, `["${mark}"]`, `{"a":"${mark}"}\n{"b":1}`),
      weight: 4,
    },
    fc
      .tuple(output(event), anyOf("log\n%", "%\nlog", "\n %\n", "{}\n%"))
      .map(([value, frame]) => frame.replace("%", JSON.stringify(value))),
  );

const conditions = [
  "Bash",
  "Bash(touch *)",
  "Bash(git *)",
  "Bash(touch:*)",
  "Bash(* ran)",
  "Bash(git push *)",
  "Write(*.ts)",
  "Write(src/**)",
  "Edit",
];

const command = (event) =>
  fc.record({
    type: anyOf("command"),
    stdout: stdout(event),
    stderr: anyOf("", mark, mark, mark, `${mark}: No such file or directory`),
    code: anyOf(0, 0, 0, 0, 0, 0, 1, 2, 2, 127),
    execForm: sometimes(anyOf(true), 6),
    twice: sometimes(anyOf(true), 10),
    fields: fc.record({
      onFailure: sometimes(anyOf("block", "block", "continue"), 3),
      if: sometimes(anyOf(...conditions), toolEvents.includes(event) ? 4 : 20),
      async: sometimes(anyOf(toolEvents.includes(event) || undefined), 10),
      asyncRewake: sometimes(anyOf(true), 20),
      timeout: sometimes(anyOf(60, 60, "60", 0), 20),
    }),
  });

const http = (event) =>
  fc.record({
    type: anyOf("http"),
    stdout: stdout(event),
    status: anyOf(200, 200, 200, 500),
    fields: fc.record({ onFailure: sometimes(anyOf("block"), 3) }),
  });

const judge = fc.record({
  type: anyOf("prompt", "prompt", "agent"),
  ok: anyOf(true, false, false),
  fields: fc.record({ continueOnBlock: sometimes(anyOf(true), 2) }),
});

const matchers = [
  "",
  "*",
  "Bash",
  "Write|Bash",
  "Edit, Write",
  "bash",
  "^B",
  "W.*e",
  "[",
  "startup",
  "general-purpose",
  "Task",
];

const hookOn = (event) =>
  fc.record({
    event: anyOf(event),
    file: anyOf("project", "project", "project", "local", "user"),
    matcher: sometimes(anyOf(...matchers), 3),
    handler: fc.oneof({ arbitrary: command(event), weight: 10 }, { arbitrary: http(event), weight: 2 }, judge),
  });

const shell = (...lines) => anyOf(...lines).map((line) => ({ tool: "Bash", input: { command: line } }));
const touch = shell(
  "touch ran",
  "touch ran",
  "true && touch ran",
  "env A=1 touch ran",
  "touch ran $(true)",
  "sh -c 'touch ran'",
);
const write = anyOf("ran.ts", "src/ran.js").map((path) => ({
  tool: "Write",
  input: { file_path: `$PROJECT/${path}`, content: "" },
}));
const agent = anyOf({ tool: "Agent", input: { description: "Check", prompt: "SUBTASK", run_in_background: false } });
const rules = anyOf({ deny: ["Bash(touch ran-denied)"] }, { ask: ["Bash(touch *)"] }, { deny: ["Bash(touch *)"] });

const scenario = (events, call, preApproved = anyOf(true)) =>
  fc.record({
    hooks: fc.array(anyOf(...events).chain(hookOn), { minLength: 1, maxLength: 4 }),
    call,
    preApproved,
    mode: anyOf("default", "default", "default", "default", "dontAsk"),
    permissions: sometimes(rules, 5),
  });

const scenarios = fc.oneof(
  { arbitrary: scenario(["PreToolUse"], fc.oneof(touch, touch, write), anyOf(true, true, false)), weight: 4 },
  { arbitrary: scenario(["PermissionRequest", "PermissionRequest", "PreToolUse"], touch, anyOf(false)), weight: 2 },
  { arbitrary: scenario(["PostToolUse", "PostToolUse", "PostToolBatch"], touch), weight: 2 },
  scenario(["PostToolUseFailure", "PostToolUse"], shell("exit 3")),
  { arbitrary: scenario(["UserPromptSubmit", "UserPromptSubmit", "SessionStart"], touch), weight: 2 },
  scenario(["Stop"], touch),
  scenario(["SubagentStart", "SubagentStop", "SubagentStop"], agent),
  scenario(["SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolBatch", "Stop"], touch),
);

/** The same scenarios for the same seed. */
export const generateScenarios = (seed, count) => fc.sample(scenarios, { seed, numRuns: count, unbiased: true });

export const isStopEvent = (event) => stopEvents.includes(event);
