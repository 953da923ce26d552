import { readFileSync, statSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { sandbox } from "../../test/support/box.ts";
import { patiently } from "../../test/support/held.ts";
import { addToken, clientOf, startServing } from "../../test/support/hub.ts";
import { hasPostgres, onPostgres, startPostgres } from "../../test/support/postgres.ts";
import { decisionRow, newCall, receiptRow, resultRow, scoreRow, sessionRow } from "../../test/support/rows.ts";
import { createSandbox } from "../../test/support/sandbox.ts";
import { signLink } from "../features/approvals/links.ts";
import { openHubStore } from "./db/hub.ts";
import { rateLimit } from "./rate.ts";

const statusWith = (url, headers) =>
  new Promise((resolve, reject) => {
    request(url, { headers }, (response) => resolve(response.resume().statusCode))
      .on("error", reject)
      .end();
  });

async function serving(box, args, env = {}) {
  const server = await startServing(box, args, env);
  onTestFinished(() => server.stop());
  return server;
}

for (const engine of ["SQLite", onPostgres]) {
  describe.skipIf(engine !== "SQLite" && !hasPostgres)(`the API on ${engine}`, () => {
    const as = {};
    const tokens = {};
    let [box, postgres, database, hub] = [];

    beforeAll(async () => {
      box = createSandbox();
      postgres = engine === "SQLite" ? undefined : await startPostgres();
      database = await postgres?.database();
      const flags = ["--url", "https://hub.example.com", "--rate", "1000"];
      hub = await startServing(box, ["serve", ...flags], { TENTERHOOK_DATABASE: database });
      for (const [name, role] of Object.entries({
        ci: "machine",
        laptop: "machine",
        ana: "approver",
        wall: "observer",
      })) {
        tokens[name] = await addToken(box, name, role, database);
        as[name] = clientOf(hub.url, tokens[name]);
      }
    });
    afterAll(async () => {
      await hub?.stop();
      await postgres?.remove();
      await box.remove();
    });

    const hold = async (fields = {}) => (await as.ci("/api/approvals", newCall(fields))).body;
    async function denyLink(held) {
      const db = await openHubStore(box.dirs, database);
      const link = await signLink(db, held, { approve: false });
      if (database) await db.destroy();
      return `/link/${link}`;
    }

    test("every operation that it describes answers 401 with no token, and 403 to each role that it does not name", async () => {
      const { openapi, paths } = (await as.wall("/api/openapi.json")).body;
      const { "/healthz": _, ...guarded } = paths;
      expect(openapi).toBe("3.1.0");
      expect(Object.keys(guarded)).toEqual(expect.arrayContaining(["/api/approvals", "/api/approvals/{id}/approve"]));
      for (const [path, operations] of Object.entries(guarded)) {
        for (const [method, { description }] of Object.entries(operations)) {
          const asked = [path.replace("{id}", "0123456789ab"), method === "post" ? {} : undefined];
          for (const token of [undefined, "thk_wrong"])
            expect((await clientOf(hub.url, token)(...asked)).status, path).toBe(401);
          for (const [role, client] of Object.entries({ machine: as.ci, approver: as.ana, observer: as.wall })) {
            if (!description.includes(role)) expect((await client(...asked)).status, `${role} ${path}`).toBe(403);
          }
        }
      }
      const stranger = clientOf(hub.url, undefined);
      expect(await stranger("/healthz")).toMatchObject({ status: 200, body: { ok: true } });
      expect((await stranger("/api/unheard-of")).status).toBe(401);
      expect((await stranger(`/api/approvals?token=${tokens.ana}`)).status).toBe(401);
    });

    test("pages, answers and refusals carry the security headers, and a body needs no JSON label", async () => {
      const { id } = await hold();
      const headers = { authorization: `Bearer ${tokens.ana}`, "content-type": "application/x-www-form-urlencoded" };
      const denied = await fetch(`${hub.url}/api/approvals/${id}/deny`, {
        method: "POST",
        headers,
        body: '{"note": "No"}',
      });
      expect(await denied.json()).toMatchObject({ state: "denied", note: "No" });
      const others = ["/", "/api/me", "/link/wrong", "/nothing"].map((path) => fetch(hub.url + path));
      const exported = await fetch(`${hub.url}/api/audit`, { headers });
      for (const response of [denied, exported, ...(await Promise.all(others))]) {
        expect(Object.fromEntries(response.headers)).toMatchObject({
          "content-security-policy":
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
          "x-content-type-options": "nosniff",
          "referrer-policy": "no-referrer",
          "cache-control": "no-store",
        });
        expect(response.headers.has("strict-transport-security")).toBe(false);
      }
      const { body } = await as.wall("/metrics");
      expect(body).toContain('tenterhook_http_requests_total{route="/api/approvals/:id/deny",status="200"} 1');
      expect(body).toMatch(/^tenterhook_http_request_seconds_bucket\{le="\+Inf",route="\/api\/audit"\} \d+$/m);
    });

    test("a machine cannot approve its own call, and another machine cannot see or spend it", async () => {
      const { id } = await hold();
      const path = `/api/approvals/${id}`;
      for (const client of [as.ci, as.wall]) expect((await client(`${path}/approve`, {})).status).toBe(403);
      expect((await as.ana(`${path}/approve`)).status).toBe(404);
      expect((await as.ci(`${path}/use`, { nonce: "early" })).body).toEqual({ granted: false });

      const waiting = as.ci(`${path}?wait=50`);
      expect((await as.ana(`${path}/approve`, "")).body).toMatchObject({ state: "approved", decidedBy: "ana" });
      expect((await waiting).body.state).toBe("approved");
      expect(await as.ana(`${path}/deny`, {})).toMatchObject({
        status: 409,
        body: { error: expect.stringContaining("approved by ana") },
      });

      expect((await as.laptop("/api/approvals?all=true")).body).toEqual([]);
      for (const asked of [[path], [`${path}/use`, { nonce: "x" }], [`${path}/withdraw`, {}]])
        expect((await as.laptop(...asked)).status).toBe(404);
      const uses = [];
      for (const nonce of ["a", "a", "b"]) uses.push((await as.ci(`${path}/use`, { nonce })).body.granted);
      expect(uses).toEqual([true, true, false]);
    });

    test("a batch that is sent twice is stored once, under its token's name, and no other machine sees it", async () => {
      const rows = {
        session: sessionRow,
        decision: decisionRow,
        score: scoreRow,
        receipt: receiptRow,
        result: resultRow,
      };
      const events = Object.entries(rows).map(([kind, row]) => ({ kind, data: row({ machine: "ci" }) }));
      for (const _ of [1, 2])
        expect((await as.laptop("/api/events", { events })).body).toEqual({ stored: 5, refused: [] });
      for (const list of ["sessions", "decisions", "receipts", "inbox"]) {
        expect((await as.ana(`/api/${list}`)).body, list).toMatchObject([{ machine: "laptop" }]);
        expect((await as.laptop(`/api/${list}`)).body, list).toHaveLength(1);
        expect((await as.ci(`/api/${list}?machine=laptop`)).body, list).toEqual([]);
      }
      const peak = async (client) => Math.max(...(await client("/api/load")).body.map(({ load }) => load));
      expect([await peak(as.ana), await peak(as.ci)]).toEqual([40, 0]);

      const trail = (await as.wall("/api/audit?since=2020-01-01")).body;
      const kinds = trail
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).kind);
      expect(kinds).toEqual(expect.arrayContaining(["token", "decision", "result", "receipt"]));
      expect(trail).not.toMatch(/thk_|"hash"/);
      expect((await as.wall("/metrics")).body).toMatch(/^tenterhook_sessions\{state="working"\} 1$/m);
    });

    test("an event that cannot be read or stored as it is does not hold up its batch", async () => {
      const project = Array.from({ length: 3000 }, (_, n) => String.fromCharCode(0x4e00 + ((n * 7919) % 20_000))).join(
        "",
      );
      const events = [
        { kind: "from-the-future", data: {} },
        { kind: "decision", data: decisionRow({ trace: "{" }) },
        { kind: "session", data: sessionRow({ load: 2 ** 40 }) },
        { kind: "decision", data: decisionRow({ session: "odd", summary: "a\0b \ud800" }) },
        { kind: "receipt", data: receiptRow({ project }) },
      ];
      expect((await as.ci("/api/events", { events })).body).toEqual({ stored: 2, refused: [0, 1, 2] });
      expect((await as.ana("/api/decisions?session=odd&search=%00")).body[0].summary).toContain("a\\u0000b");
    });

    test("a bad request is told what is wrong with it", async () => {
      expect(await as.ci("/api/events", "{cut")).toMatchObject({
        status: 400,
        body: { error: expect.stringContaining("not a JSON") },
      });
      expect((await as.ci("/api/approvals", newCall({ waitMs: "soon" }))).body.error).toMatch(/^waitMs: /);
      expect((await as.ana("/api/decisions?limit=-1")).body.error).toMatch(/^limit: /);
      expect((await as.ana("/api/audit?since=yesterday")).body.error).toMatch(/^since: write it like/);
      expect((await as.ana("/api/approvals/%00/approve", {})).status).toBe(404);
      expect((await as.ci("/api/events", " ".repeat(5 * 2 ** 20))).status).toBe(413);
    });

    test("another site's name or page gets nothing, even with a token", async () => {
      const asked = (headers) =>
        statusWith(`${hub.url}/api/approvals`, { authorization: `Bearer ${tokens.ana}`, ...headers });
      for (const host of ["other.example", "localhost.other.example", "hub.example.com.other.example"])
        expect(await asked({ host }), host).toBe(403);
      for (const origin of ["https://other.example", "http://127.0.0.1:1", "http://hub.example.com", "null"])
        expect(await asked({ origin }), origin).toBe(403);
      expect(await statusWith(hub.url, { host: "other.example" })).toBe(403);
      expect(await asked({ origin: hub.url })).toBe(200);
      expect(await asked({ host: "hub.example.com", origin: "https://hub.example.com" })).toBe(200);
    });

    test("a link shows its call on a GET, decides on a POST, and does neither twice or when altered", async () => {
      const held = await hold({ summary: "echo <b>hi</b> \u202e" });
      const path = await denyLink(held);
      const anyone = clientOf(hub.url, undefined);
      expect((await anyone(path)).body).toContain("echo &lt;b&gt;hi&lt;/b&gt; \\u202e");
      expect((await anyone(path.replace("deny", "approve"), "")).status).toBe(404);
      expect((await as.ana(`/api/approvals/${held.id}`)).body.state).toBe("pending");
      expect((await anyone(path, "")).status).toBe(200);
      expect((await as.ana(`/api/approvals/${held.id}`)).body.state).toBe("denied");
      expect((await anyone(path, "")).status).toBe(410);
      expect((await as.wall("/metrics")).body).not.toContain(held.id);
    });

    test("a link or a command whose answer the machine does not take says so", async () => {
      const [linked, told] = [await hold({ facts: { prompted: true } }), await hold()];
      const env = { TENTERHOOK_HUB_URL: hub.url, TENTERHOOK_HUB_TOKEN: tokens.ana };
      const [page, { stderr }] = await Promise.all([
        fetch(hub.url + (await denyLink(linked)), { method: "POST" }).then((response) => response.text()),
        sandbox().cli(["approve", told.id], { env }),
      ]);
      expect(page).toMatch(/Denied, but not yet taken.*ci has not taken this answer.*at its terminal/s);
      expect(stderr).toContain("ci has not taken this answer");
    });

    test("a run whose session has ended is lost, unless it has a result since or is parked", async () => {
      const at = Date.now() - 600_000;
      const ended = (run, endedAt = at) => sessionRow({ run, session: run, seenAt: endedAt, endedAt });
      const sessions = [
        ...["lost", "lostagain", "finished", "parked"].map((run) => ended(run)),
        ended("ending", Date.now()),
      ];
      const results = [resultRow({ id: "finished", at: at + 1000 }), resultRow({ id: "lostagain", at: at - 60_000 })];
      await hold({ run: "parked", session: "parked" });
      const events = [
        ...sessions.map((data) => ({ kind: "session", data })),
        ...results.map((data) => ({ kind: "result", data })),
      ];
      await as.ci("/api/events", { events });
      const runs = (await as.wall("/api/runs")).body.map(({ id, machine, phase }) => `${id} ${machine} ${phase}`);
      expect(runs.sort()).toEqual(["lost ci abandoned", "lostagain ci abandoned"]);
    });

    test("a revoked token stops at once, and so does its stream", async () => {
      const token = await addToken(box, "leaver", "approver", database);
      const stream = await fetch(`${hub.url}/api/changes`, { headers: { authorization: `Bearer ${token}` } });
      await box.cli(["token", "revoke", "leaver"], { env: { TENTERHOOK_DATABASE: database } });
      expect((await clientOf(hub.url, token)("/api/me")).status).toBe(401);
      await hold();
      expect(await stream.text()).not.toContain("held");
    });
  });
}

test("a flood is refused for its own token only, and shutting down answers those who wait", async () => {
  const box = sandbox();
  const hub = await serving(box, ["serve", "--rate", "2"]);
  const noisy = clientOf(hub.url, await addToken(box, "noisy", "machine"));
  const calm = clientOf(hub.url, await addToken(box, "calm", "machine"));
  for (const client of [noisy, clientOf(hub.url, "thk_guess")]) {
    const answers = await Promise.all(Array.from({ length: 60 }, () => client("/api/me")));
    expect(answers.find(({ status }) => status === 429).headers.get("retry-after")).toBe("1");
  }

  const { id } = (await calm("/api/approvals", newCall())).body;
  const waiting = calm(`/api/approvals/${id}?wait=50`);
  await calm("/api/me");
  expect(await hub.stop()).toBe(0);
  expect(await waiting).toMatchObject({ status: 200, body: { state: "pending" } });
});

test("an allowance fills again at its rate, and no further than a burst", () => {
  let now = 0;
  const allowed = rateLimit(10, () => now);
  const passing = () => Array.from({ length: 100 }, () => allowed("ci")).filter(Boolean).length;
  expect(passing()).toBe(30);
  now += 500;
  expect(passing()).toBe(5);
  now += 60_000;
  expect(passing()).toBe(30);
});

test("the hub forgets what is older than --retain", async () => {
  const box = sandbox();
  const db = await openHubStore(box.dirs);
  const [old, recent] = [3, 1].map((days) => decisionRow({ machine: "ci", at: Date.now() - days * 86_400_000 }));
  await db.insertInto("decisions").values([old, recent]).execute();
  await serving(box, ["serve", "--retain", "2d"]);
  await vi.waitFor(
    async () => expect(await db.selectFrom("decisions").selectAll().execute()).toEqual([recent]),
    patiently,
  );
});

test("the page's token is kept in the state folder alone, lasts until renewed, and is not given to an agent", async () => {
  const box = sandbox();
  const first = await serving(box, ["ui"]);
  expect(first.printed).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#token=thk_\w{64}$/);
  expect(statSync(join(box.dirs.state, "ui-token")).mode & 0o777).toBe(0o600);
  expect(readFileSync(join(box.dirs.state, "tenterhook.db-wal"), "latin1")).not.toContain(first.token);
  expect((await clientOf(first.url, undefined)("/")).body).not.toContain(first.token);
  expect((await box.cli(["ui", "--port", new URL(first.url).port])).stderr).toContain("it is in use");
  expect((await serving(box, ["ui"])).token).toBe(first.token);

  const renewed = await serving(box, ["ui", "--new-token"]);
  expect((await clientOf(renewed.url, first.token)("/api/me")).status).toBe(401);
  for (const args of [["ui"], ["token", "add", "me", "--role", "approver"], ["connect", "--leave"]]) {
    const byAgent = await box.cli(args, { env: { CLAUDE_CODE_SESSION_ID: "s1" } });
    expect(byAgent).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("for a person") });
  }
});

test("wrong usage of token and serve is named, and a database's password is never repeated", async () => {
  const box = sandbox();
  for (const [args, said] of [
    [["token", "add", "ci"], "--role"],
    [["token", "add", "ci", "--role", "admin"], "machine, approver"],
    [["token", "add", "", "--role", "machine"], "letters"],
    [["serve", "--port", "70000"], "65535"],
    [["serve", "--url", "http://hub.example.com"], "HTTPS"],
    [["serve", "--database", "mysql://hub:hunter22@db/hub"], "postgres://"],
  ]) {
    const { code, stderr } = await box.cli(args);
    expect([code, stderr.includes(said), stderr.includes("hunter22")], stderr).toEqual([2, true, false]);
  }
  expect(await box.json(["token", "list"])).toEqual([]);
});
