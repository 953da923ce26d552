import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { shellEvent } from "../../../test/support/box.ts";
import { hasChromium, launchChromium, screens } from "../../../test/support/browser.ts";
import { fillBusyDay } from "../../../test/support/busy-day.ts";
import { bash } from "../../../test/support/claude.ts";
import { modelFor, patiently, publishingBox, start } from "../../../test/support/held.ts";
import { addToken, startServing } from "../../../test/support/hub.ts";
import { freePort } from "../../../test/support/ports.ts";
import { decisionRow, newCall, receiptRow, resultRow, sessionRow } from "../../../test/support/rows.ts";
import { getHeld } from "../../features/approvals/table.ts";
import { decideHeld, holdCall } from "../../features/approvals/transitions.ts";
import { upsertSessions } from "../../features/status/table.ts";
import { unfinishedRuns } from "../../runs/record.ts";
import { addToInbox } from "../../runs/table.ts";
import { openHubStore } from "../db/hub.ts";

/** SCREENSHOTS=folder keeps them. docs/images/dashboard.png is the desktop's. */
const shoot = (page, name) =>
  process.env.SCREENSHOTS &&
  page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`), fullPage: name === "review" });

describe.skipIf(!hasChromium)(`the page in Chromium${hasChromium ? "" : " (skipped: it is not on the PATH)"}`, () => {
  let browser = null;
  beforeAll(async () => {
    browser = await launchChromium(process.env.HOME);
  });
  afterAll(() => browser.close());

  /** A running `ui`, and a tab that fails the test on a script error or a request to anywhere else. */
  async function dashboard(screen, { colorScheme = "light", port = 0, env = {} } = {}) {
    const box = publishingBox("approvals: { hold: [npm publish] }");
    const db = await openHubStore(box.dirs);
    const serve = async () => {
      const ui = await startServing(box, ["ui", "--port", String(port)], env);
      onTestFinished(() => ui.stop());
      return ui;
    };
    const ui = await serve();
    const page = await browser.newPage({ ...screens[screen], colorScheme });
    page.setDefaultTimeout(patiently.timeout);
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => /Content Security/.test(message.text()) && faults.push(message.text()));
    page.on("request", (asked) => asked.url().startsWith(ui.url) || faults.push(asked.url()));
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    return {
      ...{ box, db, ui, page, serve },
      sees: (text) => page.getByText(text).filter({ visible: true }).first().waitFor(),
      button: (name) => page.getByRole("button", { name, exact: true }),
      goTo: (name) => page.getByRole("navigation").getByRole("link", { name }).click(),
      fits: async () =>
        expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(screens[screen].viewport.width),
    };
  }

  test("on a phone, a call appears by itself and one tap releases the hook that waits", async () => {
    const { box, ui, page, sees, button } = await dashboard("phone");
    await page.goto(ui.printed);
    await sees("Nothing waits for you");
    expect(page.url()).not.toContain(ui.token);

    await box.hook({ hook_event_name: "UserPromptSubmit", prompt: "go" });
    await sees("1 working");
    const waiting = box.hook(shellEvent("npm publish"));
    await sees("npm publish");
    await vi.waitFor(async () => expect(await page.title()).toMatch(/^\(1\)/), patiently);
    expect((await button("Approve").boundingBox()).height).toBeGreaterThanOrEqual(44);
    await button("Approve").tap();
    expect((await waiting).verdict).toBe("allow");
    await sees(/approved by .*\(page\)/);
    await page.reload();
    await sees("Nothing waits for you");
  });

  test("the keyboard alone signs in, denies with a reason for the model, and opens the decision", async () => {
    const { box, ui, page, sees } = await dashboard("desktop");
    const tabTo = async (selector) => {
      await page.locator(selector).first().waitFor();
      const arrived = () => page.evaluate((wanted) => document.activeElement.matches(wanted), selector);
      for (let tabs = 0; tabs < 30 && !(await arrived()); tabs++) await page.keyboard.press("Tab");
    };
    const waiting = box.hook(shellEvent("npm publish"));
    await page.goto(ui.url);
    await tabTo("input");
    await page.keyboard.type("wrong\n");
    await sees("unknown or was revoked");
    await page.keyboard.press("Control+A");
    await page.keyboard.type(`${ui.printed}\n`);
    await tabTo(".held input");
    await page.keyboard.type("Bump the version first\n");
    expect(await waiting).toMatchObject({ verdict: "deny", stdout: expect.stringContaining("Bump the version first") });

    await tabTo('nav [href="#/decisions"]');
    await page.keyboard.press("Enter");
    await tabTo(".decisions summary");
    await page.keyboard.press("Enter");
    await sees("approvals: deny");
    await sees("(page); it did not run");
  });

  test("no card moves when another is answered elsewhere or a new one comes", async () => {
    const { db, ui, page, sees, button } = await dashboard("phone");
    const hold = async (summary) => (await holdCall(db, newCall({ summary }))).held;
    await page.goto(ui.printed);
    const first = await hold("first");
    await sees("first");
    const second = await hold("second");
    await sees("second");
    const place = await button("Approve").nth(1).boundingBox();

    await decideHeld(db, first.id, { approve: false, by: "ana" });
    await hold("third");
    await Promise.all([sees("denied by ana"), sees("third")]);
    expect(await button("Approve").nth(1).boundingBox()).toEqual(place);
    await page.touchscreen.tap(place.x + 20, place.y + 20);
    await vi.waitFor(async () => expect((await getHeld(db, second.id)).state).toBe("approved"), patiently);
  });

  test("markup stays text, hidden characters are shown, and nothing is wider than a phone", async () => {
    const { db, ui, page, sees, goTo, fits } = await dashboard("phone");
    const odd = `<img src=x class=injected>\u202e\u001b[2J\u200b${"w".repeat(200)}`;
    const where = { project: `/srv/${odd}`, machine: odd };
    await holdCall(db, newCall({ project: odd, cwd: odd, summary: odd, reason: odd }), odd);
    await upsertSessions(db, [sessionRow({ ...where, branch: odd, detail: odd })]);
    await addToInbox(db, resultRow({ ...where, result: odd, files: [odd], refused: [{ summary: odd, reason: odd }] }));
    const decision = decisionRow({ ...where, summary: odd, reason: odd, verdict: odd, trace: '[null,{"answers":7}]' });
    await db.insertInto("decisions").values(decision).execute();
    await db
      .insertInto("receipts")
      .values(receiptRow({ ...where, gate: odd, excerpt: odd }))
      .execute();
    await page.goto(ui.printed);
    for (const view of ["Now", "Inbox", "Decisions", "Gates"]) {
      await goTo(view);
      await page.locator(`.${view.toLowerCase()} summary`).first().click();
      await page.locator(".more").waitFor();
      await sees("<img src=x class=injected>\\u202e\\u001b[2J\\u200b");
      expect(await page.locator("body").textContent()).not.toMatch(/[\u202e\u001b\u200b]/);
      expect(await page.locator(".injected").count()).toBe(0);
      await fits();
    }
  });

  for (const [screen, colorScheme, background] of [
    ["phone", "dark", "rgb(16, 20, 19)"],
    ["desktop", "light", "rgb(244, 245, 243)"],
  ]) {
    test(`each view says what to do while empty, then fills by itself: ${screen}, ${colorScheme}`, async () => {
      const { box, db, ui, page, sees, goTo, fits } = await dashboard(screen, { colorScheme });
      box.settings({ hooks: { Stop: [{ hooks: [{ type: "command", command: "say-done --token=hunter2" }] }] } });
      const views = [
        ["Map", "say-done --token=***", "PreToolUse"],
        ["Gates", "No gate has run", "npm test"],
        ["Decisions", "No decisions yet", "git reset --hard would discard"],
        ["Inbox", "No results yet", "not verified"],
        ["Now", "No sessions are running", "fix-checkout"],
      ];
      await page.goto(`${ui.url}/#token=${await addToken(box, "on-call", "approver")}`);
      for (const [view, empty] of views) {
        await goTo(view);
        await sees(empty);
      }
      await fillBusyDay(db);
      await sees("fix-checkout");
      for (const [view, , full] of views) {
        await goTo(view);
        await sees(full);
        await fits();
      }
      await page.getByRole("img", { name: /peaked at 74/ }).waitFor();
      expect(await page.evaluate("getComputedStyle(document.body).backgroundColor")).toBe(background);
      await page.mouse.move(0, 0);
      await shoot(page, screen);
    });
  }

  test("decisions come a page at a time, and can be searched", async () => {
    const { db, ui, page, sees, goTo, button } = await dashboard("desktop");
    const rows = Array.from({ length: 120 }, (_, n) => decisionRow({ at: 1000 - n, summary: `rm file-${n}.txt` }));
    await db.insertInto("decisions").values(rows).execute();
    await page.goto(ui.printed);
    await goTo("Decisions");
    await button("Older").click();
    await sees("file-50.txt");
    expect(await page.locator("summary").count()).toBe(50);
    await page.getByRole("searchbox").fill("FILE-117");
    await sees("file-117.txt");
    await page.getByLabel("Any verdict").selectOption("ask");
    await sees("No decision matches");
  });

  test("a search takes words in any order, stays live, is kept in the address, and finds who approved", async () => {
    const { box, db, ui, page, sees, goTo, button } = await dashboard("phone");
    const add = (fields) => db.insertInto("decisions").values(decisionRow(fields)).execute();
    await add({ summary: "git push --force old", machine: "ci", at: 1000 });
    await page.goto(`${ui.url}/#token=${await addToken(box, "ana", "approver")}`);
    const waiting = box.hook(shellEvent("npm publish"));
    await goTo("Decisions");
    await page.getByRole("searchbox").fill("force push");
    await page.waitForURL(/search=force\+push/);
    await add({ summary: "git push --force new", verdict: "endTurn" });
    await page.reload();
    await add({ summary: "git push --force live" });
    await Promise.all([sees("--force old"), sees("--force live")]);
    for (const [label, value, left] of [
      ["Any verdict", "endTurn", ["new"]],
      ["Any time", "1h", ["live", "new"]],
      ["Any machine", "ci", ["old"]],
    ]) {
      await page.getByLabel(label).selectOption(value);
      await expect
        .poll(() => page.locator(".what").allTextContents(), patiently)
        .toEqual(left.map((word) => `git push --force ${word}`));
      await page.getByLabel(label).selectOption("");
    }

    await goTo("Now");
    await page.getByLabel("Reason for a denial").fill("Half typed");
    await goTo("Gates");
    await goTo("Now");
    expect(await page.getByLabel("Reason for a denial").inputValue()).toBe("Half typed");
    await button("Approve").tap();
    await waiting;
    await page.goto(`${ui.url}/#/decisions?search=ana+publish`);
    await page.reload();
    await sees("approved by ana on the page");
  });

  test("whatever needs the person comes first and is counted, and an answer brings the next buttons into view", async () => {
    const { box, db, ui, page, sees, button } = await dashboard("phone");
    await upsertSessions(db, [
      sessionRow({ machine: "ci", session: "a", state: "waiting", detail: "permission for Bash" }),
      sessionRow({ machine: "ci", session: "b", state: "idle", gates: "not verified (tests)" }),
      sessionRow({ machine: "ci", session: "c", state: "idle", gates: "verified" }),
    ]);
    const log = box.write(join(box.root, "gate.log"), "The whole of it.");
    await db
      .insertInto("receipts")
      .values(receiptRow({ session: "b", status: "fail", excerpt: "1 failed", log }))
      .execute();
    const findings = [{ path: "a.test.js", text: "A test changed.", before: "toBe(3)", after: "toBe(4)" }];
    await addToInbox(
      db,
      resultRow({ status: "needs review", verified: false, findings, title: "Fix the sum", costUsd: 0.0031 }),
    );
    await page.goto(ui.printed);
    const needs = page.getByRole("region", { name: "Needs you" });
    await expect
      .poll(() => needs.locator(".badge").allTextContents(), patiently)
      .toEqual(["waiting", "not verified", "needs review"]);
    expect(await page.title()).toMatch(/^\(3\)/);
    await sees("$0.0031");
    await shoot(page, "needs-you");
    await needs.getByText("Fix the sum").click();
    await sees("+toBe(4)");
    await button("Mark as read").click();
    await expect.poll(() => page.title(), patiently).toMatch(/^\(2\)/);
    await page.goBack();
    await needs.getByText("not verified", { exact: true }).click();
    await page.getByRole("link", { name: "This session's gates" }).click();
    await page.locator(".gates summary").click();
    await button("Show the full output").click();
    await sees("The whole of it.");

    const files = [{ path: "package.json", added: 1, removed: 1, binary: false }];
    for (const summary of ["first", "second"])
      await holdCall(db, newCall({ summary, facts: { gates: "verified", files } }));
    await page.goBack();
    await Promise.all([sees("second"), sees("1 file changed, +1 -1")]);
    await shoot(page, "held");
    await button("Approve").first().tap();
    const bottom = (locator) => locator.boundingBox().then(({ y, height }) => y + height);
    const barTop = (await page.getByRole("navigation").boundingBox()).y;
    await expect.poll(() => bottom(button("Approve").nth(1)), patiently).toBeLessThan(barTop);
  });

  test("an old link leaves a good token alone, a machine's token is refused, and signing out reaches every tab", async () => {
    const { box, ui } = await dashboard("desktop");
    const context = await browser.newContext();
    onTestFinished(() => context.close());
    context.setDefaultTimeout(patiently.timeout);
    const [one, other] = [await context.newPage(), await context.newPage()];
    await one.goto(`${ui.url}/#token=${await addToken(box, "ci", "machine")}`);
    await one.getByText("is a machine's token").waitFor();
    await one.goto(ui.printed);
    await one.getByText("Nothing waits for you").waitFor();
    await other.goto(`${ui.url}/#token=thk_old`);
    await other.getByText("you stay signed in").waitFor();
    await one.getByRole("button", { name: "Sign out" }).click();
    await other.getByRole("button", { name: "Sign in" }).waitFor();
  });

  test("a real run that lost its process is resumed, reviewed, answered and partly undone", {
    timeout: 300_000,
  }, async () => {
    const edit = "echo 'A cache.' >> README.md; echo 'export const size = 10;' > cache.js";
    const model = await modelFor([
      [bash(edit)],
      [bash("npm publish")],
      "## Summary\n\nAdded a **cache** in `cache.js`.\n\nIs ten enough?",
      "Left it at ten.",
    ]);
    const { box, ui, page, sees, button, fits } = await dashboard("phone", { env: model.env });
    const run = start(box, ["run", "Add a cache", "--", "--allowedTools", "Bash"], model.env);
    await vi.waitUntil(() => unfinishedRuns(box.dirs)[0]?.parkedOn, patiently);
    await run.kill("SIGKILL");
    await page.goto(ui.printed);
    await button("Approve").tap();
    await Promise.all([sees("has yet to take that"), sees("tenterhook run --resume")]);
    await shoot(page, "abandoned");
    await button("Resume the run").tap();
    await page.getByRole("link", { name: /Is ten enough/ }).tap();
    await Promise.all([sees("+export const size = 10;"), sees("it ran")]);
    expect(await page.locator(".prose :is(strong, code)").allTextContents()).toEqual(["Summary", "cache", "cache.js"]);
    expect(box.published()).toEqual(["publish"]);
    await fits();
    await shoot(page, "review");

    await vi.waitUntil(() => !unfinishedRuns(box.dirs).length, patiently);
    await page.getByLabel("Your reply").fill("Ten is fine");
    await button("Reply").tap();
    await sees("Left it at ten.");
    expect(model.sent()).toContain("Ten is fine");
    await button("Undo").tap();
    await sees("undone");
    expect([box.exists("cache.js"), box.read("README.md")]).toEqual([false, "# app\n"]);
  });

  test("a real run is stopped from its session's row", { timeout: 300_000 }, async () => {
    const model = await modelFor([[bash("touch begun; sleep 600")]]);
    const { box, ui, page, sees, button } = await dashboard("desktop");
    const run = start(box, ["run", "Wait", "--json", "--", "--allowedTools", "Bash"], model.env);
    await vi.waitUntil(() => box.exists("begun"), patiently);
    await page.goto(ui.printed);
    await page.getByRole("region", { name: "Sessions" }).locator("summary").click();
    await button("Stop the run").click();
    expect(JSON.parse((await run.ended).stdout).status).toBe("stopped");
    await sees("The run was told to stop.");
  });

  test("a tap that does not arrive says so, and works once the server is back", async () => {
    const { db, ui, page, serve, sees, button } = await dashboard("phone", { port: await freePort() });
    await holdCall(db, newCall());
    await page.goto(ui.printed);
    await sees("npm publish");
    await ui.stop();
    await button("Approve").tap();
    await Promise.all([page.getByRole("alert").getByText("cannot be reached").waitFor(), sees("Offline")]);
    await serve();
    await page.getByText("cannot be reached").first().waitFor({ state: "detached" });
    await button("Approve").tap();
    await sees("approved by");
  });

  test("an observer gets no buttons, and is signed out when the token is revoked", async () => {
    const { box, db, ui, page, sees, button } = await dashboard("desktop");
    await holdCall(db, newCall());
    await page.goto(`${ui.url}/#token=${await addToken(box, "wall", "observer")}`);
    await Promise.all([sees("npm publish"), sees("wall, observer")]);
    expect(await button("Approve").count()).toBe(0);
    await box.cli(["token", "revoke", "wall"]);
    await Promise.all([button("Sign in").waitFor(), sees('The token "wall" was revoked')]);
  });
});
