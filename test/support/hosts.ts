import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { packageDir } from "../../src/lib/self.ts";
import { bash, claude, hostModules, tool } from "./claude.ts";
import { inTurn, scriptedModel } from "./model.ts";

// Each driver runs one real host headless against a scripted model. `turns` are the model's replies, made with the
// driver's own `shell`, `read` and `write`. A run gives `{ code, stdout, stderr, requests, sent }`.

export const hostBin = (name) => join(hostModules, ".bin", name);

/** A model API on loopback. `respond(url, body, response)` returns false for a request that is none of the model's. */
async function modelServer(respond) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => undefined);
    if (body && (await respond(request.url, body, response)) !== false) requests.push({ body });
    else response.writeHead(404).end("{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    close: () => server.close().closeAllConnections(),
  };
}

async function runAgainst(model, box, command, env) {
  const result = await box.exec(command, { env, maxBytes: 2 ** 28 });
  model.close();
  return { ...result, requests: model.requests, sent: JSON.stringify(model.requests.map(({ body }) => body)) };
}

function responsesApi(next) {
  let ids = 0;
  return modelServer(async (url, body, response) => {
    if (url !== "/v1/responses") return false;
    const said = await next(body);
    const id = `resp_${++ids}`;
    const output =
      typeof said === "string"
        ? [{ type: "message", id: `msg_${ids}`, role: "assistant", content: [{ type: "output_text", text: said }] }]
        : said.map((item) => ({ call_id: `call_${++ids}`, ...item }));
    const send = (type, data) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    send("response.created", { response: { id } });
    for (const item of output) send("response.output_item.done", { item });
    send("response.completed", {
      response: { id, status: "completed", output, usage: { input_tokens: 10, output_tokens: 10, total_tokens: 20 } },
    });
    response.end();
  });
}

export const patch = (body) => ({
  type: "custom_tool_call",
  name: "apply_patch",
  input: `*** Begin Patch\n${body}\n*** End Patch\n`,
});

const codexShell = (cmd) => ({ type: "function_call", name: "exec_command", arguments: JSON.stringify({ cmd }) });

export function configureCodex(box, url = "http://127.0.0.1:9") {
  const provider = `{ name = "scripted", base_url = "${url}/v1", wire_api = "responses", request_max_retries = 0, stream_max_retries = 0 }`;
  box.write(
    join(box.home, ".codex/config.toml"),
    `model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features = { plugins = false, apps = false, daemon_auto_start = false, unbounded_connection_retries = false }
model_providers.scripted = ${provider}
projects.${JSON.stringify(box.project)}.trust_level = "trusted"
`,
  );
}

const codex = {
  shell: codexShell,
  read: (path) => codexShell(`cat '${path}'`),
  write: (path, text) => patch(`*** Add File: ${path}\n${text.trimEnd().replace(/^/gm, "+")}`),
  async run(box, { prompt = "go", turns = [], env = {}, args = ["--dangerously-bypass-hook-trust"] }) {
    const model = await responsesApi(inTurn(turns));
    configureCodex(box, model.url);
    return runAgainst(
      model,
      box,
      [hostBin("codex"), "exec", "--json", "--sandbox", "danger-full-access", ...args, prompt],
      env,
    );
  },
};

export const geminiCall = (name, args) => ({ functionCall: { name, args } });

const gemini = {
  shell: (command) => geminiCall("run_shell_command", { command }),
  read: (file_path) => geminiCall("read_file", { file_path }),
  write: (file_path, content) => geminiCall("write_file", { file_path, content }),
  async run(box, { prompt = "go", turns = [], env = {} }) {
    const next = inTurn(turns);
    const model = await modelServer(async (url, body, response) => {
      const method = url.match(/:(streamGenerateContent|generateContent)\b/)?.[1];
      if (!method) return false;
      const said = body.tools?.length ? await next(body) : "{}";
      const content = { role: "model", parts: typeof said === "string" ? [{ text: said }] : said };
      const answer = JSON.stringify({
        candidates: [{ index: 0, content, finishReason: "STOP" }],
        usageMetadata: { totalTokenCount: 20 },
      });
      if (method === "generateContent") response.writeHead(200, { "content-type": "application/json" }).end(answer);
      else response.writeHead(200, { "content-type": "text/event-stream" }).end(`data: ${answer}\n\n`);
    });
    const settings = join(box.home, ".gemini/settings.json");
    const quiet = {
      security: { auth: { selectedType: "gemini-api-key" } },
      privacy: { usageStatisticsEnabled: false },
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    };
    box.write(
      settings,
      JSON.stringify({ ...quiet, ...(box.exists(settings) && JSON.parse(box.read(settings))) }, null, 2),
    );
    box.write(join(box.home, ".gemini/trustedFolders.json"), JSON.stringify({ [box.project]: "TRUST_FOLDER" }));
    const flags = [
      "-p",
      prompt,
      "--model",
      "gemini-2.5-pro",
      "--output-format",
      "stream-json",
      "--approval-mode",
      "yolo",
    ];
    const own = {
      GOOGLE_GEMINI_BASE_URL: model.url,
      GEMINI_API_KEY: "scripted-model-needs-no-key",
      GEMINI_CLI_NO_RELAUNCH: "true",
    };
    return runAgainst(model, box, [hostBin("gemini"), ...flags], { ...own, ...env });
  },
};

const copilot = {
  shell: (command) => tool("bash", { command, description: "Run a command" }),
  read: (path) => tool("view", { path }),
  write: (path, file_text) => tool("create", { path, file_text }),
  async run(box, { prompt = "go", turns = [], env = {} }) {
    const model = await scriptedModel(inTurn(turns));
    const bin = join(hostModules, `@github/copilot-${process.platform}-${process.arch}/copilot`);
    return runAgainst(
      model,
      box,
      [bin, "-p", prompt, "--output-format", "json", "--trust-folder", "--allow-all-tools"],
      {
        COPILOT_OFFLINE: "true",
        COPILOT_AUTO_UPDATE: "false",
        COPILOT_PROVIDER_TYPE: "anthropic",
        COPILOT_PROVIDER_BASE_URL: model.url,
        COPILOT_PROVIDER_API_KEY: "scripted-model-needs-no-key",
        COPILOT_MODEL: "claude-sonnet-4.5",
        // The binary unpacks itself into each new cache, which takes seconds.
        XDG_CACHE_HOME: join(packageDir, "node_modules/.cache"),
        ...env,
      },
    );
  },
};

export const drivers = {
  claude: {
    shell: bash,
    read: (file_path) => tool("Read", { file_path }),
    write: (file_path, content) => tool("Write", { file_path, content }),
    run: claude,
  },
  codex,
  gemini,
  copilot,
};
