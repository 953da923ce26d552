import { readdirSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { sandbox } from "../../test/support/box.ts";
import { findProject } from "../config/project.ts";
import { ask, block, deny, rewrite, tellModel } from "../contract/answers.ts";
import { strictest } from "../contract/outcome.ts";
import { eventNames } from "../contract/table.ts";
import { secretKind } from "../lib/secrets/paths.ts";
import { callsOf } from "../runtime/context.ts";
import { allFacts } from "./facts.ts";
import { hostNamed, hosts } from "./index.ts";
import { relayCommand } from "./own-entry.ts";
import { patchCall } from "./patch.ts";
import { registeredTimeoutMs } from "./registered.ts";

const env = { HOME: "/home/dev" };
const payload = (path) => JSON.parse(readFileSync(`test/fixtures/payloads/${path}.json`, "utf8"));
const decoded = (host, fields) => {
  const incoming = hostNamed(host).decode(fields, env);
  return incoming && { ...incoming, ...callsOf(incoming) };
};
const from = (path) => decoded(path.split("/")[0], payload(path));
const said = (host, incoming, ...given) => {
  const answers = given.map((answer) => ({ ...answer, hook: "test" }));
  return JSON.parse(hostNamed(host).encode({ verdict: strictest(answers), answers, trace: [] }, incoming) || "null");
};
const namesIn = (folder) =>
  readdirSync(`test/fixtures/payloads/${folder}`).flatMap((file) => file.match(/^(.*)\.json$/)?.[1] ?? []);

describe("Claude Code", () => {
  test("every recorded payload decodes, and together they cover all 35 events", () => {
    const seen = namesIn("claude")
      .filter((name) => name !== "StatusLine")
      .map((name) => [name.split(".")[0], from(`claude/${name}`).event.hook_event_name]);
    expect(seen.filter(([recorded, name]) => recorded !== name)).toEqual([]);
    expect(new Set(seen.map(([name]) => name))).toEqual(new Set(eventNames));
    expect(eventNames).toHaveLength(35);
  });

  test("an unknown event is left alone, and an unknown field is kept", () => {
    expect(decoded("claude", { hook_event_name: "SomethingNew" })).toBeUndefined();
    expect(decoded("claude", { ...payload("claude/Stop"), novel: 1 }).event.novel).toBe(1);
  });

  test("no other host takes its payloads for its own", () => {
    const claimed = namesIn("claude").filter((name) =>
      hosts.some((host) => host.claims?.(payload(`claude/${name}`), { COPILOT_CLI: "1" })),
    );
    expect(claimed).toEqual([]);
  });
});

test.each([
  ["claude/PreToolUse.Monitor", { kind: "shell", command: "touch ran" }],
  ["claude/PreToolUse.NotebookEdit", { kind: "write", paths: ["/home/dev/app/n.ipynb"] }],
  ["claude/PreToolUse.mcp", { kind: "mcp", server: "lab", name: "echo" }],
  ["codex/PreToolUse.Bash.workdir", { kind: "shell", cwd: "/home/dev/app/sub" }],
  [
    "codex/PreToolUse.apply_patch",
    { kind: "write", paths: ["/home/dev/app/src/a.ts", "/home/dev/app/README.md"], deletes: [] },
  ],
  [
    "codex/PreToolUse.apply_patch.move-delete",
    { kind: "write", deletes: ["/home/dev/app/README.md", "/home/dev/app/old.txt"] },
  ],
  ["gemini/BeforeTool.run_shell_command.dir-path", { kind: "shell", tool: "Bash", cwd: "/home/dev/app/sub" }],
  ["gemini/BeforeTool.replace", { kind: "write", tool: "Edit", paths: ["/home/dev/app/README.md"] }],
  ["gemini/BeforeTool.read_file", { kind: "read", paths: ["/home/dev/app/README.md"] }],
  ["copilot/native/preToolUse.create", { kind: "write", tool: "Write", paths: ["/home/dev/app/a.ts"] }],
  ["copilot/native/preToolUse.apply_patch.gpt-patch", { kind: "write", paths: ["/home/dev/app/README.md"] }],
  ["copilot/claude-format/PreToolUse.Edit.gpt-patch", { kind: "write", paths: ["/home/dev/app/README.md"] }],
  ["copilot/claude-format/PreToolUse.Read", { kind: "read", paths: ["/home/dev/app/README.md"] }],
])("%s is normalised", (path, call) => expect(from(path).call).toMatchObject(call));

test.each([
  ["gemini/AfterTool.run_shell_command", "PostToolUse"],
  ["gemini/AfterTool.run_shell_command.exit-3", "PostToolUseFailure"],
  ["gemini/AfterTool.read_file.error", "PostToolUseFailure"],
  ["gemini/AfterAgent", "Stop"],
  ["gemini/PreCompress", undefined],
  ["copilot/native/postToolUse.bash", "PostToolUse"],
  ["copilot/native/postToolUse.bash.exit-3", "PostToolUseFailure"],
  ["copilot/claude-format/PostToolUse.Bash.exit-3", "PostToolUseFailure"],
  ["copilot/native/agentStop", "Stop"],
  ["copilot/native/permissionRequest.bash", undefined],
])("%s is the event %s", (path, name) => expect(from(path)?.event.hook_event_name).toBe(name));

test("an ask becomes a refusal wherever the host would pass it or hang", () => {
  const cursorCall = decoded("cursor", hostNamed("cursor").sample("ls", "/", "s"));
  expect(said("codex", from("codex/PreToolUse.Bash"), ask("Sure?")).hookSpecificOutput.permissionDecision).toBe("deny");
  expect(said("gemini", from("gemini/BeforeTool.read_file"), ask("Sure?")).decision).toBe("deny");
  expect(said("cursor", cursorCall, ask("Sure?")).permission).toBe("deny");
  expect(said("copilot", from("copilot/native/preToolUse.bash"), ask("Sure?")).permissionDecision).toBe("ask");
});

test("Codex gets no key beside a deny that would void it", () => {
  expect(said("codex", from("codex/PreToolUse.Bash"), deny("No."), rewrite({ command: "ls" }))).toEqual({
    hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: "No." },
  });
});

test("on Gemini, context given before a tool comes after it, and a refused stop is not a new prompt", () => {
  expect(said("gemini", from("gemini/BeforeTool.read_file"), tellModel("Mind this."))).toBeNull();
  const after = decoded("gemini", {
    ...payload("gemini/AfterTool.read_file"),
    session_id: payload("gemini/BeforeTool.read_file").session_id,
  });
  expect(said("gemini", after).hookSpecificOutput.additionalContext).toBe("Mind this.");
  const { reason } = said("gemini", from("gemini/AfterAgent"), block("Tests fail."));
  expect(decoded("gemini", { ...payload("gemini/BeforeAgent"), prompt: reason })).toBeUndefined();
});

test("Cursor's documented payloads decode", () => {
  const base = { conversation_id: "c", cursor_version: "3", workspace_roots: ["/p"] };
  expect(
    decoded("cursor", { ...base, hook_event_name: "preToolUse", tool_name: "Delete", tool_input: { file_path: "a" } })
      .call.deletes,
  ).toEqual(["/p/a"]);
  expect(decoded("cursor", { ...base, hook_event_name: "stop", status: "aborted" }).event.hook_event_name).toBe(
    "Interrupt",
  );
  expect(
    said("cursor", decoded("cursor", { ...base, hook_event_name: "stop", status: "completed" }), block("Red."))
      .followup_message,
  ).toContain("Red.");
});

test("a patch names exactly the files of its headers, whatever their content says", () => {
  const file = fc.record({
    action: fc.constantFrom("Add File", "Update File", "Delete File"),
    name: fc.stringMatching(/^[a-zé][a-z .-]{0,8}[a-z]$/),
    content: fc.array(fc.oneof(fc.string(), fc.constant("*** Delete File: decoy"))),
  });
  fc.assert(
    fc.property(fc.array(file), fc.constantFrom("\n", "\r\n"), (files, newline) => {
      const body = files.flatMap(({ action, name, content }) => [
        `*** ${action}: ${name}`,
        ...content.map((line) => `+${line}`),
      ]);
      const { paths } = patchCall(
        { tool: "Edit", input: {} },
        ["*** Begin Patch", ...body, "*** End Patch"].join(newline),
        "/p",
      );
      expect(paths).toEqual([...new Set(files.map(({ name }) => `/p/${name}`))]);
    }),
    { seed: 1 },
  );
});

test("every host's login counts as a secret", () => {
  for (const path of allFacts.flatMap(({ credentials }) => credentials))
    expect(secretKind(`/home/dev/${path.replace("*", "apps")}`), path).toBe("store");
});

test("the host's timeout is that of an entry which runs Tenterhook, not of one that only mentions it", () => {
  const box = sandbox();
  const timeoutWith = (command) => {
    const hooks = [
      { command: relayCommand("claude", "PreToolUse"), timeout: 120 },
      { command, timeout: 5 },
    ];
    box.settings({ hooks: { PreToolUse: [{ hooks }] } });
    return registeredTimeoutMs(hostNamed("claude"), "PreToolUse", { env: box.env, project: findProject(box.project) });
  };
  expect(["tenterhook post hi", "sh ~/src/tenterhook/log.sh"].map(timeoutWith)).toEqual([120_000, 120_000]);
  expect(["tenterhook hook", "npx tenterhook@1 hook --host claude"].map(timeoutWith)).toEqual([5000, 5000]);
});
