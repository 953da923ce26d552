import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { closeStore } from "../../src/features/timeline/store/database.ts";
import { answer } from "../../src/runtime/answer.ts";
import { openWorkspace } from "../../src/runtime/workspace.ts";
import { sandbox } from "./box.ts";

/** By path, the kind, mode and bytes of all under a folder. `.git` folders are left out unless asked for. */
export function treeOf(top, { git = false } = {}) {
  const tree = {};
  const walk = (folder, prefix) => {
    for (const name of readdirSync(folder, "buffer")) {
      const [file, path] = [Buffer.concat([folder, Buffer.from("/"), name]), prefix + name.toString("latin1")];
      if (name.toString() === ".git" && !git) continue;
      const stats = lstatSync(file);
      const mode = (stats.mode & 0o7777).toString(8);
      if (stats.isSymbolicLink()) tree[path] = `link ${readlinkSync(file)}`;
      else tree[path] = stats.isDirectory() ? `folder ${mode}` : `file ${mode} ${readFileSync(file, "latin1")}`;
      if (stats.isDirectory()) walk(file, `${path}/`);
    }
  };
  walk(Buffer.from(top), "");
  return tree;
}

/** The branches, tags, stash and index of a repository. */
export const gitStateOf = async (box, cwd = box.project) =>
  (await box.exec("cat .git/HEAD; git for-each-ref; git stash list --format=%H; git ls-files --stage", { cwd })).stdout;

/**
 * A session whose calls really run. Its events are answered in this process: as in the daemon, with watches, or with
 * `resident: false` as in a hook's own process. `send` takes another way.
 */
export function sessionIn(box, { id = "s1", resident = true, send = undefined, ...fields } = {}) {
  let calls = 0;
  const fire = async (event) => {
    const whole = { session_id: id, ...fields, ...event };
    if (send) return (await send(whole)).answer ?? {};
    const { text } = await answer({ route: "claude", body: box.eventText(whole), env: box.env }, { resident });
    return JSON.parse(text || "{}");
  };
  /** Announces a call, and gives the function that ends it. */
  const begin = async (tool_name, tool_input) => {
    const call = { tool_name, tool_input, tool_use_id: `${id}-${fields.agent_id ?? ""}-${++calls}` };
    const before = await fire({ hook_event_name: "PreToolUse", ...call });
    const end = () => fire({ hook_event_name: "PostToolUse", ...call, tool_response: { stdout: "", stderr: "" } });
    return Object.assign(end, { before });
  };
  const shell = async (command, input = {}) => {
    const end = await begin("Bash", { command, ...input });
    await box.exec(["bash", "-c", command], { cwd: fields.cwd ?? box.project });
    return end();
  };
  return {
    who: { session: id, agent: fields.agent_id },
    fire,
    begin,
    shell,
    /** Runs a line inside a program that nobody can read beforehand. */
    async opaque(line) {
      const end = await begin("Bash", { command: "some-program" });
      await box.exec(["bash", "-c", line], { cwd: fields.cwd ?? box.project });
      return end();
    },
    async write(path, content) {
      const end = await begin("Write", { file_path: join(fields.cwd ?? box.project, path), content });
      box.write(join(fields.cwd ?? box.project, path), content);
      return end();
    },
    prompt: () => fire({ hook_event_name: "UserPromptSubmit", prompt: "go" }),
    stop: () => fire({ hook_event_name: "Stop", stop_hook_active: false }),
  };
}

/** A sandbox with an agent at work in it, and its workspace. */
export async function followed(options = {}) {
  const box = sandbox();
  onTestFinished(() => closeStore(box.dirs));
  const site = async (cwd = box.project) => openWorkspace(cwd, box.env);
  return { box, agent: sessionIn(box, options), site };
}
