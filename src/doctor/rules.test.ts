import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { findingsOf, rulesFound } from "../../test/support/lint.ts";
import { eventNames } from "../contract/table.ts";
import { readJson } from "../lib/fs/files.ts";
import { answering, beforeBash, denial, guard, inCodex, inGemini, on } from "./examples.ts";
import { fieldsOf } from "./payload.ts";
import { rules } from "./rules/index.ts";

test("every rule file is listed under its own name", () => {
  const files = readdirSync(new URL("rules", import.meta.url)).filter((name) => name !== "index.ts");
  expect(rules.map(({ id }) => `${id}.ts`).sort()).toEqual(files.sort());
});

test.each(rules)("$id finds its faulty example, and its fixed one is clean", ({ id, faulty, fixed }) => {
  const finding = findingsOf(faulty).find(({ rule }) => rule === id);
  expect(finding).toMatchObject({ message: expect.stringMatching(/\w{3}/), fix: expect.stringMatching(/\w{3}/) });
  expect(findingsOf(fixed)).toEqual([]);
});

test("every field of the recorded inputs is known", () => {
  const folder = "test/fixtures/payloads/claude";
  const payloads = readdirSync(folder).map((name) => readJson(`${folder}/${name}`));
  for (const payload of payloads.filter((one) => eventNames.includes(one?.hook_event_name)))
    expect(fieldsOf(payload.hook_event_name)).toEqual(expect.arrayContaining(Object.keys(payload)));
});

const alone = (example) => ({ ...example, path: "downloaded.json" });
const afterEdit = (command) => on("PostToolUse", command, "Edit|Write");
const script = (name, text, event = "PreToolUse", matcher = "Bash") => ({
  ...on(event, `"$CLAUDE_PROJECT_DIR"/${name}`, event.includes("Tool") ? matcher : undefined),
  files: { [name]: text },
});
const bash = (text, ...rest) => script("hook.sh", `#!/bin/bash\n${text}\n`, ...rest);
const python = (text, ...rest) => script("hook.py", `#!/usr/bin/env python3\nimport json, os, sys\n${text}\n`, ...rest);
const node = (text, ...rest) => script("hook.js", `#!/usr/bin/env node\n${text}\n`, ...rest);
const copilot = (hooks) => ({ settings: { version: 1, hooks }, path: ".github/hooks/team.json" });
const cursor = (hooks) => ({ settings: { version: 1, hooks }, path: ".cursor/hooks.json" });

describe("a sound setup gets no finding", () => {
  test.each(
    Object.entries({
      "a bash guard": bash(`set -euo pipefail
command -v jq >/dev/null || { echo "jq is required" >&2; exit 1; }
INPUT=$(cat)
COMMAND=$(echo "$INPUT" | jq -r '.tool_input.command // empty')
TOOL_NAME=$(jq -r .tool_name <<< "$INPUT")
block() { echo "Blocked: $1" >&2; exit 2; }
for pattern in "rm -rf" "push --force"; do
  [[ "$COMMAND" == *"$pattern"* ]] && block "$pattern by $TOOL_NAME"
done
exit 0`),
      "variables with a default": afterEdit('echo "${CLAUDE_TOOL_NAME:-unknown}" "${CLAUDE_FILE_PATH-.}" >> log'),
      "a default in Python": python('tool = os.environ.get("CLAUDE_TOOL_NAME", "unknown")', "PostToolUse"),
      "a default in JavaScript": node('const tool = process.env.CLAUDE_TOOL_NAME ?? "unknown";', "PostToolUse"),
      "grep on files, after the event was read": bash(
        'input=$(cat)\ngrep -- "-x" list\ngrep -f patterns list\ngrep -e -x list\ngrep -r x\nexit 0',
        "PostToolUse",
      ),
      "a guard that answers through jq": bash(`cmd=$(jq -r .tool_input.command)
if grep -q sudo <<< "$cmd"; then
  jq -n --arg r "No sudo" '{hookSpecificOutput: {hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: $r}}'
fi`),
      "an answer in a here-document": bash(
        `cat <<EOF
{"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": $(git status -s | jq -Rs .)}}
EOF`,
        "SessionStart",
      ),
      "an allow list": bash(`cmd=$(jq -r .tool_input.command)
[[ "$cmd" == "git status" ]] || exit 0
echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"}}'`),
      "a helper whose output is captured": bash(`branch() { echo main; }
if [ "$(branch)" = main ]; then echo '${JSON.stringify(denial)}'; fi`),
      "a script that logs to a file": bash(`exec >> /tmp/hook.log 2>&1\necho "Warning: starting"\ncat`, "Stop"),
      "a script for many events": bash(
        `input=$(cat)
case "$(echo "$input" | jq -r .hook_event_name)" in
  UserPromptSubmit) echo "$input" | jq -r .prompt >> log; echo "Remember the style guide" ;;
  Stop) echo "$input" | jq -r .stop_hook_active >> log ;;
esac`,
        "Stop",
      ),
      "a script for several hosts": bash(
        `if [ -n "$CURSOR_PLUGIN_ROOT" ]; then echo '{"additional_context": "Hi"}'; else echo Hi; fi`,
        "SessionStart",
      ),
      "an optional argument": bash('if [ "$1" = --check ]; then exit 0; fi\ndate >> log', "Stop"),
      "a fallback to stdin": afterEdit('gofmt -w "${CLAUDE_FILE_PATH:-$(jq -r .tool_input.file_path)}"'),
      "a fallback to another field": bash(
        `jq -r '.tool_input.file_path // .tool_input.path // empty' >> log`,
        "PostToolUse",
        "Edit|Write",
      ),
      "jq on another file": bash(`jq -r .version package.json >> log\ngit log -1 --format='{"a":1}' | jq .a >> log`),
      "a Stop gate with a bound": bash(
        `[ "$(jq -r .stop_hook_active)" = true ] && exit 0\nnpm test >&2 || exit 2`,
        "Stop",
      ),
      "a Python guard": python(`def main():
    try:
        data = json.load(sys.stdin)
    except json.JSONDecodeError as error:
        print(f"Cannot read the input: {error}", file=sys.stderr)
        sys.exit(1)
    tool_input = data.get("tool_input", {})
    # sys.exit(1) would not block
    if "rm -rf" in tool_input.get("command", ""):
        print("Blocked: rm -rf", file=sys.stderr)
        sys.exit(2)
    sys.exit(0)

if __name__ == "__main__":
    main()`),
      "Python that fills its answer in": python(`data = json.load(sys.stdin)
out = {"hookSpecificOutput": {}}
out["hookSpecificOutput"]["hookEventName"] = "PreToolUse"
print(json.dumps(out))`),
      "Python that also reads a transcript": python(
        `data = json.load(sys.stdin)
for line in open(data["transcript_path"]):
    entry = json.loads(line)
    entry.get("message", {}).get("role")`,
        "SessionEnd",
      ),
      "a Node guard": node(`let raw = "";
process.stdin.on("data", (chunk) => (raw += chunk));
process.stdin.on("end", () => {
  const { tool_input, cwd } = JSON.parse(raw);
  if (/["']rm -rf/.test(tool_input.command)) {
    const permissionDecisionReason = \`Not in \${cwd}\`;
    console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason } }));
  }
});`),
      "a formatter": afterEdit(`f=$(jq -r .tool_input.file_path); case "$f" in *.go) gofmt -w "$f";; esac`),
      "xargs that keeps a line whole": afterEdit("jq -r .tool_input.file_path | xargs -I{} prettier --write {}"),
      "a variable from read": afterEdit(
        `jq -r .tool_input.file_path | { read -r file_path; prettier --write "$file_path"; }`,
      ),
      "bash by name": beforeBash(`bash -c 'if [[ "$(cat)" == *deploy* ]]; then echo No >&2; exit 2; fi'`),
      "a path after cd": { ...beforeBash('cd "$CLAUDE_PROJECT_DIR" && ./guard.sh'), files: { "guard.sh": guard } },
      "a script that is looked for first": beforeBash(
        'if [ -x "$CLAUDE_PROJECT_DIR/mine.sh" ]; then "$CLAUDE_PROJECT_DIR/mine.sh"; fi',
      ),
      "the exec form": {
        ...beforeBash({ command: "sh", args: ["${CLAUDE_PROJECT_DIR}/guard.sh"] }),
        files: { "guard.sh": guard },
      },
      "a variable of the settings": {
        settings: { env: { CLAUDE_NOTES_PATH: "n" }, ...on("Stop", 'date >> "$CLAUDE_NOTES_PATH"').settings },
      },
      "a bell": on("Notification", "printf '\\a'", "permission_prompt|idle_prompt"),
      "a long wait that is meant": beforeBash({ command: guard, timeout: 3600 }),
      "tools of other versions beside today's": on("PreToolUse", guard, "Edit|MultiEdit|Write|Create"),
      "MCP tools": on("PreToolUse", guard, "mcp__github__.*|mcp__db__query"),
      "a regular expression": on("PreToolUse", guard, "^(Edit|Write|Notebook.*)$"),
      "a subagent's name": on("SubagentStop", "cat >> log", "code-reviewer"),
      "a judge on Stop": on("Stop", { type: "prompt", prompt: "Is the work done? $ARGUMENTS" }),
      "waking the model": on("Stop", {
        command: "grep -q stop_hook_active.:true || npm test >&2 || exit 2",
        asyncRewake: true,
      }),
      "a PowerShell hook": beforeBash({ command: "& $env:CLAUDE_PROJECT_DIR\\guard.ps1", shell: "powershell" }),
      "a plugin's manifest": alone({ settings: { name: "tidy", hooks: "./hooks/more.json" } }),
      "no hooks": { settings: { permissions: { allow: ["Bash(ls)"] } } },
      "a file alone, without its scripts": alone(beforeBash('"$CLAUDE_PROJECT_DIR"/.claude/hooks/guard.sh')),
      "a plugin's file alone": { ...beforeBash('bun "${CLAUDE_PLUGIN_ROOT}/guard.ts"'), path: "hooks/hooks.json" },
      "a user's file alone": alone(on("Stop", "~/.claude/hooks/notify.sh; osascript -e beep")),
      "Gemini's file with a comment": inGemini({
        settings: `// Ours\n${JSON.stringify(on("BeforeTool", { command: guard, timeout: 5000 }, "run_shell_command").settings)}`,
      }),
      "Codex's file": inCodex(on("PreToolUse", answering(denial), "Bash|Edit")),
      "Copilot's file": copilot({
        preToolUse: [{ type: "command", bash: answering({ permissionDecision: "deny" }), timeoutSec: 10 }],
      }),
      "Cursor's file": cursor({ beforeShellExecution: [{ command: answering({ permission: "deny" }), timeout: 10 }] }),
    }),
  )("%s", (_, example) => expect(findingsOf(example)).toEqual([]));
});

describe("a fault is found in each of its forms", () => {
  test.each([
    ["wrong-nesting", { settings: { hooks: { Stop: { hooks: [{ type: "command", command: "true" }] } } } }],
    ["wrong-nesting", { settings: { hooks: [{ event: "Stop", command: "true" }] } }],
    ["wrong-nesting", { settings: { hooks: { Stop: ["true"] } } }],
    ["wrong-nesting", { settings: beforeBash(guard).settings.hooks }],
    ["invalid-entry", on("PreToolUse", guard, ["Bash"])],
    ["invalid-entry", beforeBash({ type: "script", command: guard })],
    ["unknown-event", on("AfterToolUse", "true")],
    ["unknown-event", inGemini(beforeBash(guard))],
    ["unknown-event", cursor({ PreToolUse: [{ command: guard }] })],
    ["matcher-never-matches", on("PreToolUse", guard, "Bash(git commit:*)")],
    ["matcher-never-matches", on("PreToolUse", guard, "Write(*.py)")],
    ["matcher-never-matches", on("PreToolUse", guard, "Edit Write")],
    ["matcher-never-matches", on("PreToolUse", guard, "Edit|write")],
    ["matcher-never-matches", on("PreToolUse", guard, "mcp__github")],
    ["matcher-never-matches", on("PreToolUse", guard, 'tool == "Bash" && command matches "git"')],
    ["matcher-never-matches", on("PostToolUse", "true", "Edit:*.ts|Write:*.ts")],
    ["matcher-never-matches", on("SessionStart", "true", "start")],
    ["matcher-never-matches", inGemini(on("BeforeTool", guard, "Bash"))],
    ["if-never-matches", on("Stop", { command: "true", if: "Bash(git *)" })],
    ["if-never-matches", beforeBash({ command: guard, if: "Edit(*.ts)" })],
    ["if-never-matches", beforeBash({ command: guard, if: "tool_input.command contains 'git'" })],
    ["ignored-field", on("PreToolUse", { command: guard, matcher: "Bash" })],
    ["ignored-field", inCodex(beforeBash({ command: guard, if: "Bash(git *)" }))],
    ["timeout-too-short", beforeBash({ command: "sleep 3; exit 2", timeout: 1 })],
    ["timeout-missing", on("SessionEnd", "git push")],
    ["timeout-missing", on("SessionEnd", "flock -w 5 .lock stdbuf -o L git push")],
    ["program-missing", on("Stop", "torsocks true")],
    ["relative-path", alone(beforeBash("uv run --with rich .claude/hooks/check.py"))],
    ["relative-path", alone(beforeBash("bash -c 'node scripts/check.js'"))],
    ["machine-path", alone(on("Stop", 'node "C:/Users/dana/gate.js"'))],
    ["machine-path", alone(on("Stop", "/opt/homebrew/Cellar/node/22.1.0/bin/node -e 0"))],
    ["windows-syntax", alone(on("Stop", "node D:\\tools\\gate.js"))],
    ["not-expanded", alone(beforeBash({ command: "node guard.js", args: [] }))],
    ["not-expanded", alone(beforeBash({ command: "sh", args: ["$HOME/guard.sh"] }))],
    ["not-expanded", alone(beforeBash('"~/guard.sh"'))],
    ["bash-syntax", script("hook.sh", '#!/bin/sh\njq -r .cwd <<< "$(cat)" >> log\n')],
    ["shell-syntax", afterEdit("prettier --write ${tool_input.file_path}")],
    ["program-missing", script("hook.py", "#!/usr/bin/env python2.1\n")],
    ["unset-variable", afterEdit('prettier --write "$FILE"')],
    ["unset-variable", afterEdit("prettier --write {{file_path}}")],
    ["unset-variable", beforeBash('node "${CLAUDE_PLUGIN_ROOT}/guard.js"')],
    ["unset-variable", bash('COMMAND="${CLAUDE_TOOL_INPUT:-}"\necho "$COMMAND" >> log')],
    ["unset-variable", bash('FILE="$1"\nprettier --write "$FILE"', "PostToolUse")],
    ["unset-variable", python('path = os.environ.get("CLAUDE_FILE_PATH", "")')],
    ["unset-variable", node("const input = process.env.TOOL_INPUT;")],
    ["unset-variable", inCodex(beforeBash('"$CLAUDE_PROJECT_DIR"/guard.sh'))],
    [
      "unknown-input-field",
      bash(`INPUT=$(cat)\nFILE=$(echo "$INPUT" | jq -r '.file_path // empty')`, "PreToolUse", "Edit|Write"),
    ],
    ["unknown-input-field", bash("jq -r .tool_input.path >> log", "PreToolUse", "Edit|Write")],
    ["unknown-input-field", bash("jq -r .tool_response.exit_code >> log", "PostToolUse")],
    [
      "unknown-input-field",
      python('data = json.loads(sys.stdin.read())\ntext = data.get("user_prompt", "")', "UserPromptSubmit"),
    ],
    ["unknown-input-field", node('const { toolName } = JSON.parse(require("fs").readFileSync(0, "utf8"));')],
    ["unknown-input-field", inCodex(afterEdit("jq -r .tool_input.file_path >> log"))],
    ["stdin-read-twice", bash("input=$(cat)\ngrep -m 1 -e sudo && exit 2\nexit 0")],
    ["stdin-read-twice", bash("tool=$(jq -r .tool_name)\ncmd=$(jq -r .tool_input.command)")],
    ["guard-exits-1", beforeBash('grep -q "push --force" && { echo refused >&2; exit 1; }; exit 0')],
    ["guard-exits-1", bash('die() { echo "$1" >&2; exit 1; }\nif grep -q sudo; then die "sudo is not allowed"; fi')],
    ["guard-exits-1", python('if "sudo" in sys.stdin.read():\n    print("BLOCKED", file=sys.stderr)\n    sys.exit(1)')],
    ["guard-exits-1", node('if (process.cwd() === "/") {\n  console.error("Blocked");\n  process.exit(1);\n}')],
    ["answer-dropped", python('print(json.dumps({"hookSpecificOutput": {"permissionDecision": "ask"}}))')],
    ["answer-dropped", python('out = {"decision": "allow"}\nprint(json.dumps(out))')],
    ["answer-dropped", node('console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: "Stop" } }));')],
    ["answer-dropped", beforeBash('echo {"decision":"block"}')],
    ["answer-ignored", on("UserPromptSubmit", `echo '{"additionalContext": "Use pnpm"}'`)],
    ["answer-ignored", on("Setup", `echo '{"hookSpecificOutput":{"hookEventName":"Setup","additionalContext":"Hi"}}'`)],
    [
      "stdout-noise",
      python(`print("checking")\nif sys.stdin.read():\n    print(json.dumps({"decision": "block", "reason": "No"}))`),
    ],
    [
      "blanket-allow",
      python(
        `if "rm" in sys.stdin.read():\n    print(json.dumps({"decision": "block", "reason": "No"}))\nelse:\n    print(json.dumps({"decision": "approve"}))`,
      ),
    ],
    [
      "blanket-allow",
      on(
        "PermissionRequest",
        `echo '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}'`,
      ),
    ],
    ["output-unread", afterEdit("cargo check 2>&1 | tail -20")],
    ["output-unread", beforeBash("if grep -q push; then echo 'Warning: review first' >&2; fi")],
    ["output-unread", on("Stop", "git status --short")],
    ["stop-unbounded", on("Stop", "echo still red >&2; exit 2")],
    ["stop-unbounded", python('print(json.dumps({"decision": "block", "reason": "Go on"}))', "Stop")],
    ["passive-worktree-hook", on("WorktreeRemove", "cat >> log")],
    ["starts-host", python('import subprocess\nsubprocess.run(["claude", "-p", "Sum up"], timeout=9)', "Stop")],
    ["handler-not-run", inGemini(on("AfterAgent", { type: "prompt", prompt: "Done?" }))],
    ["codex-voids-file", inCodex(on("Stop", { type: "http", url: "https://example.com" }))],
    ["answer-for-other-host", inCodex(beforeBash(answering({ ...denial, suppressOutput: true })))],
    ["answer-for-other-host", copilot({ preToolUse: [{ type: "command", command: answering(denial) }] })],
    ["answer-for-other-host", cursor({ preToolUse: [{ command: answering({ permission: "ask" }) }] })],
  ])("%s %#", (rule, example) => expect(rulesFound(example)).toEqual([rule]));
});

test("a finding in a script has that script's line", () => {
  const [finding] = findingsOf(bash('\n# A guard\nif grep -q sudo; then\n  echo "Blocked" >&2\n  exit 1\nfi'));
  expect(finding).toMatchObject({
    file: expect.stringMatching(/hook\.sh$/),
    line: 6,
    column: 3,
    path: "hooks.PreToolUse[0].hooks[0]",
  });
});

test.each([
  ["a comment in the command", beforeBash("npx guard # tenterhook-ignore package-runner-per-tool")],
  ["a comment in the script", bash("# tenterhook-ignore package-runner-per-tool\nnpx guard")],
  ["a key on the handler", beforeBash({ command: "npx guard", lintIgnore: ["package-runner-per-tool"] })],
  ["a key on the file", { settings: { lintIgnore: ["package-runner-per-tool"], ...beforeBash("npx guard").settings } }],
])("%s silences a rule", (_, example) => expect(rulesFound(example)).toEqual([]));
