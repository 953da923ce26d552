import { resolve } from "node:path";
import gates from "../../src/features/gates/index.ts";
import { gateStateOf, receiptTables } from "../../src/features/gates/table.ts";
import { answer } from "../../src/runtime/answer.ts";
import { openTables } from "../../src/store/tables.ts";
import { sandbox } from "./box.ts";

/** Passes while the file `status` starts with "ok", prints that file, and counts its runs outside the project. */
const check = '#!/bin/sh\necho run >> "$HOME/runs"\ncat status\nhead -n 1 status | grep -q ^ok\n';

/** An agent whose calls are announced as a host would, and then really made. */
function agentIn(box, base, env) {
  const send = async (event) => {
    const request = { route: "claude", body: box.eventText({ ...base, ...event }), env };
    const { text, watch } = await answer(request, { resident: false, features: [gates] });
    await watch?.();
    return text ? JSON.parse(text) : {};
  };
  const announce = (tool_name, tool_input) => send({ hook_event_name: "PreToolUse", tool_name, tool_input });
  return {
    send,
    prompt: (prompt = "Do the work") => send({ hook_event_name: "UserPromptSubmit", prompt }),
    stop: (fields = {}) => send({ hook_event_name: base.agent_id ? "SubagentStop" : "Stop", ...fields }),
    async write(path, content) {
      await announce("Write", { file_path: resolve(box.project, path), content });
      box.write(path, content);
    },
    async shell(command, input = {}) {
      await announce("Bash", { command, ...input });
      return box.exec(command);
    },
    as: (type, id = `agent-${type}`) => agentIn(box, { ...base, agent_id: id, agent_type: type }, env),
    state: async () => gateStateOf(await openTables(box.dirs, receiptTables), base.session_id),
  };
}

/** A committed, trusted, green project with one gate, `tests`. `gate` adds to it, and `more` to the config. */
export async function gatedProject({ run = "./check.sh", gate = {}, more = "", files = {}, config = "" } = {}) {
  const box = sandbox();
  box.write("check.sh", check, 0o755);
  for (const [path, text] of Object.entries({ status: "ok\n", ...files })) box.write(path, text);
  await box.trust(config || `gates: [${JSON.stringify({ name: "tests", run, ...gate })}]\n${more}\n`);
  await box.exec("git add -A && git commit -qm Gate");
  return {
    box,
    runs: () => (box.exists("../runs") ? box.read("../runs").split("\n").length - 1 : 0),
    /** A session that has started and been given a prompt. A `live` one names its process, as real hosts do. */
    async session(id = "s1", { live = true, env = {} } = {}) {
      const agent = agentIn(box, { session_id: id }, { ...box.env, ...(live && { CLAUDE_PID: "1" }), ...env });
      await agent.send({ hook_event_name: "SessionStart", source: "startup" });
      await agent.prompt();
      return agent;
    },
  };
}
