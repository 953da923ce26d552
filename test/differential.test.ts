import { once } from "node:events";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { shellQuote } from "../src/lib/text/text.ts";
import { sandbox } from "./support/box.ts";
import { claude, hostEnv, tool } from "./support/claude.ts";
import { generateScenarios, isStopEvent } from "./support/generate.ts";
import { scriptedModel } from "./support/model.ts";
import { playCase } from "./support/play.ts";

const seed = Number(process.env.DIFFERENTIAL_SEED ?? 1);
const count = Number(process.env.DIFFERENTIAL_CASES ?? 8);

const secondStop = '"stop_hook_active":true';

function withMarks(scenario) {
  let marks = 0;
  return JSON.parse(JSON.stringify(scenario).replaceAll("<mark>", () => `MARK_${++marks}_`));
}

/** Hooks finish in their order, `gap` seconds apart. They read their texts from files, since the host quotes commands. */
function handlerFor({ event, handler }, index, { box, gap, url }) {
  if (handler.type === "http") return { type: "http", url: `${url}/${index}`, ...handler.fields };
  if (handler.type !== "command") return { type: handler.type, prompt: `JUDGE ${index} $ARGUMENTS`, ...handler.fields };
  const script = [
    isStopEvent(event) ? `grep -q '${secondStop}' && exit 0` : "",
    `echo x >> hook-${index}`,
    `sleep ${handler.fields.async ? 0 : index * gap}`,
    `printf %s ${shellQuote(handler.stdout)}`,
    `printf %s ${shellQuote(handler.stderr)} >&2`,
    `exit ${handler.code}`,
  ];
  const file = box.write(join(box.root, `hook-${index}.sh`), script.join("\n"));
  const form = handler.execForm ? { command: "sh", args: [file] } : { command: `sh ${shellQuote(file)}` };
  return { type: "command", ...form, ...handler.fields };
}

function writeSettings({ hooks, permissions }, place) {
  const { box, gap } = place;
  const files = { user: { hooks: {} }, project: { hooks: {}, permissions }, local: { hooks: {} } };
  const add = (file, event, group) => {
    files[file].hooks[event] = [...(files[file].hooks[event] ?? []), group];
  };
  hooks.forEach((hook, index) => {
    const group = { matcher: hook.matcher, hooks: [handlerFor(hook, index, place)] };
    add(hook.file, hook.event, group);
    if (hook.handler.twice) add("user", hook.event, group);
    // Background hooks get the time to finish before the next model call.
    if (hook.handler.fields.async)
      for (const file of Object.keys(files))
        add(file, "PostToolBatch", { hooks: [{ type: "command", command: `sleep ${2 * gap}` }] });
  });
  box.write(box.userSettings, JSON.stringify(files.user));
  box.settings(files.project);
  box.write(".claude/settings.local.json", JSON.stringify(files.local));
}

async function hookServer(hooks, gap) {
  const server = createServer(async (request, response) => {
    const index = Number(request.url.slice(1));
    const again = (await text(request)).includes(secondStop);
    await sleep(index * gap * 1000);
    const { status, stdout } = hooks[index].handler;
    response.writeHead(again ? 200 : status).end(again ? "" : stdout);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

const judgeAsked = ({ messages }) =>
  JSON.stringify(messages.findLast(({ role }) => role === "user")).match(/JUDGE (\d+) \{.*/);

function modelFor({ hooks, call }, gap) {
  let called = false;
  return async (body) => {
    const [question, index] = judgeAsked(body) ?? [];
    if (!question) {
      const reply = called ? "done" : [tool(call.tool, call.input)];
      called = true;
      return reply;
    }
    await sleep(index * gap * 1000);
    const { type, ok } = hooks[index].handler;
    const verdict = { ok: ok || question.replaceAll("\\", "").includes(secondStop), reason: `MARK_judge${index}_` };
    return type === "agent" ? [tool("StructuredOutput", verdict)] : JSON.stringify(verdict);
  };
}

/** What the turn left in the project, which is then cleared for the next player. */
function takeFiles({ project }) {
  const made = readdirSync(project).filter((name) => /^(hook-|ran|src)/.test(name));
  const files = made.map((name) =>
    name === "src" ? name : `${name} ${readFileSync(join(project, name), "utf8").length}`,
  );
  for (const name of made) rmSync(join(project, name), { recursive: true });
  return files;
}

const marksIn = (sent) => [...new Set(sent.match(/MARK_\w+?_/g))].sort();

async function playBoth(generated, gap) {
  const box = sandbox();
  const scenario = JSON.parse(JSON.stringify(generated).replaceAll("$PROJECT", box.project));
  const { hooks, call, preApproved, mode } = scenario;
  writeSettings(scenario, { box, gap, url: await hookServer(hooks, gap) });

  const run = await claude(box, { reply: modelFor(scenario, gap), mode, ...(!preApproved && { allow: "" }) });
  const requests = run.requests.map(({ body }) => body).filter((body) => !judgeAsked(body));
  const host = {
    files: takeFiles(box),
    marks: marksIn(JSON.stringify(requests)),
    modelRequests: requests.length,
    turnEnded: run.events.findLast(({ type }) => type === "result").terminal_reason !== "completed",
  };

  const model = await scriptedModel(modelFor(scenario, gap));
  onTestFinished(model.close);
  const { sent, modelRequests, turnEnded } = await playCase(
    { action: { prompt: "go", ...call }, given: { preApproved, mode } },
    { project: box.project, env: { ...box.env, ...hostEnv(model) } },
  );
  return { host, engine: { files: takeFiles(box), marks: marksIn(sent), modelRequests, turnEnded } };
}

test.for(generateScenarios(seed, count).map((scenario, index) => [index, withMarks(scenario)]))(
  `the engine and Claude Code agree on generated hooks: seed ${seed}, case %i`,
  { timeout: 300_000 },
  async ([, scenario]) => {
    let played = await playBoth(scenario, 0.15);
    // On a busy machine hooks can finish out of order. A real disagreement outlasts wider gaps.
    if (JSON.stringify(played.engine) !== JSON.stringify(played.host)) played = await playBoth(scenario, 1);
    expect(played.engine, JSON.stringify(scenario)).toEqual(played.host);
  },
);
