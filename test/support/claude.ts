import { join } from "node:path";
import { packageDir } from "../../src/lib/self.ts";
import { inTurn, scriptedModel } from "./model.ts";

export { bash, tool } from "./model.ts";

/** Where the real hosts and the peers are installed. */
export const hostModules = join(packageDir, "test/hosts/node_modules");

const binary = process.platform === "win32" ? "claude.exe" : "claude";
export const claudeBin = join(hostModules, `@anthropic-ai/claude-code-${process.platform}-${process.arch}`, binary);

/** The variables that point the binary at a scripted model and turn its other traffic off. */
export const hostEnv = (model) => ({
  ANTHROPIC_BASE_URL: model.url,
  ANTHROPIC_API_KEY: "scripted-model-needs-no-key",
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  DISABLE_AUTOUPDATER: "1",
});

/**
 * One headless run of the real Claude Code in a sandbox. `turns` are the model's replies in order; pass `reply(body)`
 * instead to answer subagents and prompt hooks apart from the main loop.
 */
export async function claude(box, options = {}) {
  const { prompt = "go", turns = [], reply = inTurn(turns), args = [], env = {}, cwd = box.project } = options;
  const {
    allow = "Bash,Read,Write,Edit,Agent",
    mode = "default",
    timeoutMs = 100_000,
    wrapper = [],
    bin = claudeBin,
  } = options;
  const model = await scriptedModel(reply);
  const flags = ["-p", prompt, "--output-format", "stream-json", "--verbose", "--permission-mode", mode];
  const command = [...wrapper, bin, ...flags, ...(allow ? ["--allowedTools", allow] : []), ...args];
  const { code, stdout, stderr, error } = await box.exec(command, {
    cwd,
    env: { ...hostEnv(model), ...env },
    timeoutMs,
    maxBytes: 2 ** 28,
  });
  model.close();
  if (error) throw new Error(`Claude Code did not start (${error}). \`npm test\` installs it.`);
  const events = stdout
    .split("\n")
    .filter((line) => line.startsWith("{"))
    .map((line) => JSON.parse(line));
  const toolResults = events
    .filter((event) => event.type === "user" && Array.isArray(event.message?.content))
    .flatMap((event) => event.message.content.filter((block) => block.type === "tool_result"));
  return {
    code,
    stdout,
    stderr,
    events,
    toolResults,
    requests: model.requests,
    /** All that the model was sent, as JSON. */
    get sent() {
      return JSON.stringify(model.requests.map(({ body }) => body));
    },
  };
}
