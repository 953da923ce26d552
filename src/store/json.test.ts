import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { sandbox } from "../../test/support/box.ts";
import { decisionRow, resultRow } from "../../test/support/rows.ts";
import { findProject } from "../config/project.ts";
import { pinFile, readPin, writePin } from "../config/trust.ts";
import { sendRoute } from "../features/hub/sync.ts";
import { addRoute, countWaiting, openSyncQueue } from "../features/hub/sync-queue.ts";
import { registry } from "../features/tables.ts";
import { addToInbox, inboxTables, listInbox } from "../runs/table.ts";
import { openTables } from "./tables.ts";

test("a file of the wrong shape counts as damaged, and one with a key from a later version does not", () => {
  const box = sandbox();
  const project = findProject(box.project);
  const file = pinFile(box.dirs, project);
  writePin(box.dirs, project, { "config.yaml": "" });
  const pin = JSON.parse(box.read(file));
  for (const wrong of [null, [], 7, {}, { ...pin, files: null }, { ...pin, files: { "config.yaml": 1 } }]) {
    box.write(file, JSON.stringify(wrong));
    expect(readPin(box.dirs, project)).toBeUndefined();
  }
  box.write(file, JSON.stringify({ ...pin, later: true }));
  expect(readPin(box.dirs, project)).toMatchObject({ files: pin.files, later: true });
});

test("a result whose facts are damaged says so, and hides no other", async () => {
  const db = await openTables(sandbox().dirs, inboxTables);
  for (const at of [1, 2]) await addToInbox(db, resultRow({ at }));
  await db.updateTable("inbox").set({ facts: '{"gates":null}' }).where("at", "=", 2).execute();
  expect(await listInbox(db, { limit: 5 })).toMatchObject([
    { result: "Released 1.2.3.", detail: expect.stringContaining("damaged"), gates: [] },
    { status: "verified" },
  ]);
});

test("rows stay queued when a server that is no hub answers 200 with other JSON", async () => {
  const server = createServer((_, response) => response.end('{"ok":true}')).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, "listening");
  const queue = await openSyncQueue(sandbox().dirs, registry);
  await addRoute(queue, "", "hub");
  await queue.db.insertInto("decisions").values(decisionRow()).execute();
  const hub = { url: `http://127.0.0.1:${server.address().port}`, token: "any" };
  await expect(sendRoute(queue, "hub", hub)).rejects.toThrow("not as a Tenterhook hub does");
  expect(await countWaiting(queue, "hub")).toBe(1);
});
