import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { SMTPServer } from "smtp-server";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { sandbox } from "../../../test/support/box.ts";
import { ntfyServer, ntfyTest, tap } from "../../../test/support/ntfy.ts";
import { receiver } from "../../../test/support/receiver.ts";
import { openTables } from "../../store/tables.ts";
import { destinationsOf } from "./channel.ts";
import { flush, notify } from "./queue.ts";
import { isQuiet, parseHours } from "./quiet.ts";
import { outboxTables, withdraw } from "./table.ts";

const held = { key: "call-1", kind: "held", title: "Held in café", body: "npm publish --otp 123456" };
const queue = (box, channel, notice = {}, env = {}) =>
  notify({ dirs: box.dirs, env: { ...box.env, ...env }, config: { notify: [channel] } }, { ...held, ...notice });

function travelTo(time) {
  vi.useFakeTimers({ toFake: ["Date"] });
  vi.setSystemTime(time);
}

afterEach(() => vi.useRealTimers());

ntfyTest("ntfy shows the call without its secret, and its button posts to the link", async () => {
  const [box, ntfy, page] = [sandbox(), await ntfyServer({ locked: true }), await receiver()];
  const actions = [{ label: "Approve", url: `${page.url}?token=a,b;c` }];
  await queue(box, { ntfy: ntfy.url, token: "$NTFY_TOKEN" }, { actions }, { NTFY_TOKEN: ntfy.token });
  await flush(box.dirs);

  const message = await ntfy.message();
  expect(message).toMatchObject({ title: "Held in café", message: "npm publish --otp ***", priority: 4 });
  await tap(message, "Approve");
  expect(page.requests).toMatchObject([{ method: "POST", url: "/hook?token=a,b;c" }]);

  travelTo(Date.now() + 60_000);
  await flush(box.dirs);
  const files = readdirSync(box.dirs.state, { recursive: true, withFileTypes: true }).filter((file) => file.isFile());
  const stored = files.map((file) => readFileSync(join(file.parentPath, file.name), "latin1")).join();
  for (const secret of [ntfy.token, ntfy.url, "123456"]) expect(stored).not.toContain(secret);
});

ntfyTest("a long result reaches ntfy as a message, with its start and its end", async () => {
  const [box, ntfy] = [sandbox(), await ntfyServer()];
  await queue(box, { ntfy: `${ntfy.url}/` }, { body: `First. ${'🙂 "é"\n'.repeat(2000)} Verified.` });
  await flush(box.dirs);

  expect((await ntfy.message()).message).toMatch(/^First\..*….*Verified\.$/s);
});

ntfyTest("routine notices leave the rest of a day's allowance to results and held calls", async () => {
  const [box, ntfy] = [sandbox(), await ntfyServer({ dailyLimit: 10 })];
  for (const [kind, count] of Object.entries({ done: 12, result: 3, held: 2 })) {
    for (let index = 0; index < count; index++)
      await queue(box, { ntfy: ntfy.url }, { kind, key: `${kind} ${index}`, title: kind });
    await flush(box.dirs);
  }
  const titles = (await ntfy.messages()).map(({ title }) => title);
  expect(titles.join(" ")).toBe("done done done done done done result result held held");
});

test("a 403 from ntfy counts only if it stays", async () => {
  const [box, mixedUp, locked] = [sandbox(), await receiver((n) => (n < 4 ? 403 : 200)), await receiver(() => 403)];
  for (const { url } of [mixedUp, locked]) await queue(box, { ntfy: url });
  await flush(box.dirs);
  const rows = await (await openTables(box.dirs, outboxTables))
    .selectFrom("outbox")
    .select(["state", "error"])
    .execute();
  expect(rows).toEqual([
    { state: "sent", error: "" },
    { state: "pending", error: "it answered 403 Forbidden" },
  ]);
});

test("a failed delivery is tried again later, under the same id, until it arrives", async () => {
  const [box, hook] = [sandbox(), await receiver((count) => (count < 3 ? 503 : 200))];
  await queue(box, { webhook: hook.url, headers: { Authorization: "Bearer $KEY" } }, {}, { KEY: "k$1" });

  travelTo(Date.now());
  expect([await flush(box.dirs), await flush(box.dirs), hook.requests.length]).toEqual([true, true, 1]);
  for (let hours = 0; hours < 4; hours++) {
    travelTo(Date.now() + 3_600_000);
    await flush(box.dirs);
  }
  expect(hook.requests).toHaveLength(3);
  expect(new Set(hook.requests.map(({ headers }) => headers["idempotency-key"])).size).toBe(1);
  expect(hook.requests[2]).toMatchObject({ headers: { authorization: "Bearer k$1" }, body: { kind: "held" } });
});

test("each notice goes out once, however often it is queued and however many send", async () => {
  const [box, hook] = [sandbox(), await receiver()];
  for (let index = 0; index < 20; index++) await queue(box, { webhook: hook.url }, { key: `${index % 10}` });
  await Promise.all([flush(box.dirs), flush(box.dirs), flush(box.dirs)]);
  await queue(box, { webhook: hook.url }, { key: "0" });
  await flush(box.dirs);

  expect(hook.requests).toHaveLength(10);
});

test("quiet hours keep what still matters for the morning", async () => {
  const [box, hook] = [sandbox(), await receiver()];
  const channel = { webhook: hook.url, quiet: "22:00-07:00", timezone: "Asia/Tokyo", on: ["held", "done"] };
  travelTo(new Date("2027-01-01T23:00+09:00"));
  await queue(box, channel, { key: "a", title: "superseded", topic: "session" });
  await queue(box, channel, { key: "b", title: "latest", topic: "session" });
  await queue(box, channel, { key: "c", title: "expired", expires: Date.now() + 3_600_000 });
  await queue(box, channel, { key: "d", title: "answered meanwhile" });
  await queue(box, channel, { key: "e", title: "not wanted", kind: "waiting" });
  await withdraw(await openTables(box.dirs, outboxTables), "d");
  expect([await flush(box.dirs), hook.requests]).toEqual([true, []]);

  travelTo(new Date("2027-01-02T07:00+09:00"));
  expect(await flush(box.dirs)).toBe(false);
  expect(hook.requests.map(({ body }) => body.title)).toEqual(["latest"]);
});

test("quiet hours are read as people write them", () => {
  expect(["22-7", "22:00 – 07:00", "22:00 to 7:00"].map(parseHours)).toEqual(Array(3).fill([1320, 420]));
  expect(["10pm-7am", "22:00", "7-7", "25-3", "1-2-3"].map(parseHours)).toEqual(Array(5).fill(undefined));
  const at = (time) => isQuiet({ quiet: "0:00-13:30", timezone: "UTC" }, Date.parse(`2027-06-01T${time}Z`));
  expect(["23:59", "00:00", "13:29", "13:30"].map(at)).toEqual([false, true, true, false]);
});

test("Slack gets the text as text, so that it pings nobody", async () => {
  const [box, hook] = [sandbox(), await receiver()];
  await queue(box, { slack: hook.url }, { body: "<!channel> *done*\u001b[2J", link: "https://example.com/?a&b" });
  await flush(box.dirs);

  const { text, blocks } = hook.requests[0].body;
  expect(text).toBe("Held in café\n&lt;!channel&gt; *done*\\u001b[2J");
  expect(blocks.map((block) => block.text.type)).toEqual(["plain_text", "plain_text", "mrkdwn"]);
  expect(blocks[2].text.text).toBe("<https://example.com/?a&amp;b|Open>");
});

test("email goes through an SMTP server, and a title cannot add a recipient", async () => {
  const box = sandbox();
  const mails = [];
  const server = new SMTPServer({
    allowInsecureAuth: true,
    disabledCommands: ["STARTTLS"],
    onAuth: ({ username, password }, _, done) =>
      done(password === "p@ss/1" ? null : new Error("no"), { user: username }),
    async onData(stream, { envelope }, done) {
      mails.push({ to: envelope.rcptTo.map(({ address }) => address), raw: await text(stream) });
      done();
    },
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  const smtp = `smtp://127.0.0.1:${server.server.address().port}`;
  const notice = { title: "Done\r\nBcc: eve@example.com", actions: [{ label: "Deny", url: "https://example.com/d" }] };
  await queue(box, { email: "dev@example.com", smtp, user: "dev", password: "$PASS" }, notice, { PASS: "p@ss/1" });
  await flush(box.dirs);

  expect(mails).toMatchObject([{ to: ["dev@example.com"] }]);
  expect(mails[0].raw).toMatch(
    /^Subject: Done Bcc: eve@example.com\r$.*--otp \*\*\*.*Deny: https:\/\/example.com\/d/ms,
  );
});

test.runIf(process.platform === "linux")("the desktop's notifier runs with the session's display", async () => {
  const box = sandbox();
  const script = '#!/bin/sh\nprintf "%s\\n" "$DISPLAY" "key=$API_KEY" "$@" > "$HOME/shown"\n';
  box.write(join(box.root, "bin/notify-send"), script, 0o755);
  await queue(box, { desktop: true }, { title: "-x", body: "<b>$(id)\\n" }, { DISPLAY: ":7", API_KEY: "k" });
  await flush(box.dirs);

  expect(box.read("../shown")).toBe(":7\nkey=\n--app-name=Tenterhook\n--\n-x\n&lt;b&gt;$(id)\\\\n\n");
});

test("a channel whose variable is missing or wrong is named, and the others still work", () => {
  const channels = [{ slack: "$UNSET" }, { ntfy: "$TOPIC" }, { webhook: "https://example.com/$$A/$b" }];
  const { destinations, problems } = destinationsOf(channels, { TOPIC: "only-a-topic" });

  expect(destinations).toMatchObject([{ channel: { webhook: "https://example.com/$A/$b" } }]);
  expect(problems).toEqual([expect.stringContaining("$UNSET is not set"), expect.stringContaining("a whole URL")]);
});
