import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { sandbox } from "./support/box.ts";
import { bash, claude } from "./support/claude.ts";
import { addToken, clientOf, startServing } from "./support/hub.ts";

test("the hub hears of each pause, trust, allow and uninstall, and shows where each machine stands", async () => {
  const [server, laptop] = [sandbox(), sandbox()];
  const database = join(server.root, "hub.db");
  const [own, reader] = [
    await addToken(server, "ada", "machine", database),
    await addToken(server, "lead", "observer", database),
  ];
  const hub = await startServing(server, ["serve", "--database", database]);
  onTestFinished(() => hub.stop());
  const read = async (path) => (await clientOf(hub.url, reader)(`/api/${path}`)).body;
  await laptop.init();
  await laptop.cli(["connect", hub.url], { stdin: own });
  const silent = { name: "claude", registered: true, firedAt: null };
  const version = expect.stringMatching(/^\d+\.\d+\.\d+-/);
  expect(await read("machines")).toMatchObject([{ machine: "ada", version, hosts: [silent], pausedUntil: null }]);

  const writes = async (file) => {
    await claude(laptop, { turns: [[bash(`echo changed > ${file}`)]] });
    return laptop.exists(file);
  };
  await laptop.trust("guard: { protect: ['*.sql'] }\n");
  expect(await writes("a.sql")).toBe(false);
  await expect.poll(async () => (await read("machines"))[0].hosts[0].firedAt, { timeout: 20_000 }).toBeGreaterThan(0);
  await laptop.cli(["allow", "--yes"]);
  expect(await writes("a.sql")).toBe(true);
  await laptop.cli(["pause", "8h"]);
  expect((await read("machines"))[0].pausedUntil).toBeGreaterThan(Date.now());
  expect(await writes("b.sql")).toBe(true);
  await laptop.cli(["uninstall"]);
  expect((await read("machines"))[0].hosts).toMatchObject([{ registered: false }]);

  const verdicts = ["uninstalled", "paused", "allowed once", "deny", "trusted"];
  const actions = (rows) => rows.filter(({ event, verdict }) => event === "Command" || verdict === "deny");
  expect(actions(await read("decisions"))).toMatchObject(verdicts.map((verdict) => ({ verdict, machine: "ada" })));
  expect(actions(await laptop.json(["log"]))).toMatchObject(verdicts.map((verdict) => ({ verdict })));
}, 300_000);
