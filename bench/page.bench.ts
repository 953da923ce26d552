import { openHubStore } from "../src/server/db/hub.ts";
import { hasChromium, launchChromium, screens } from "../test/support/browser.ts";
import { startServing } from "../test/support/hub.ts";
import { decisionRow } from "../test/support/rows.ts";
import { createSandbox, shellEvent } from "../test/support/sandbox.ts";
import { interleaved, median, quantile, report } from "./measure.ts";

const taps = 20;

async function dashboardWith(browser, decisions: number) {
  const box = createSandbox();
  box.write(`${box.dirs.config}/config.yaml`, "approvals: { hold: [npm publish] }");
  await box.init();
  const db = await openHubStore(box.dirs);
  for (let done = 0; done < decisions; done += 500) {
    const row = (_, n) => decisionRow({ at: Date.now() - (done + n) * 1000, summary: `rm -rf build-${done + n}/` });
    await db
      .insertInto("decisions")
      .values(Array.from({ length: 500 }, row))
      .execute();
  }
  const ui = await startServing(box, ["ui"]);
  const page = await browser.newPage(screens.phone);
  await page.goto(ui.printed);
  return { box, ui, page, oldest: `build-${decisions - 1}/` };
}

/** Resolves in the frame that shows `text`. Playwright's own waiting backs off, and would be what is measured. */
const shown = (page, text: string) =>
  page.waitForFunction((wanted) => document.querySelector(".decisions")?.textContent.includes(wanted), text);

async function open({ page, ui }): Promise<void> {
  await page.goto("about:blank");
  await page.goto(`${ui.url}/#/decisions`);
  await shown(page, "build-0/");
}

/** From the browser's own time of the touch to the exit of the hook that the host would be waiting for. */
async function tapToRelease({ box, page, ui }): Promise<number[]> {
  await page.goto(`${ui.url}/#/now`);
  await page.evaluate("addEventListener('touchend', () => { window.touchedAt = Date.now(); })");
  const times = [];
  while (times.length < taps) {
    const released = box.relay(shellEvent(`npm publish --tag v${times.length}`)).then(({ verdict }) => {
      if (verdict !== "allow") throw new Error(`The hook answered ${verdict}.`);
      return Date.now();
    });
    await page
      .locator(".held.open", { hasText: `--tag v${times.length}` })
      .getByText("Approve", { exact: true })
      .tap();
    times.push((await released) - (await page.evaluate("window.touchedAt")));
  }
  return times;
}

export default async function page(): Promise<void> {
  if (!hasChromium) return console.log("  Chromium is not on the PATH, so nothing was measured.");
  const home = createSandbox();
  const browser = await launchChromium(home.home);
  const opened = [];
  try {
    for (const decisions of [500, 100_000]) opened.push(await dashboardWith(browser, decisions));
    const [small, large] = opened;
    const loads = await interleaved({ small: () => open(small), large: () => open(large) }, 7, 1);
    report("loading the decisions page, 100,000 stored", loads.large, "ms");
    report("the same, against 500 stored", loads.large / loads.small, "x", { atMost: 1.5 });

    const after = (act: () => Promise<unknown>, text: string) => () => act().then(() => shown(large.page, text));
    const press = (name: string) => () => large.page.getByText(name, { exact: true }).dispatchEvent("click");
    const type = (text: string) => () => large.page.getByRole("searchbox").fill(text);
    const steps = {
      older: after(press("Older"), "build-50/"),
      newer: after(press("Newer"), "build-0/"),
      search: after(type(large.oldest), large.oldest),
      clear: after(type(""), "build-0/"),
    };
    const { older, search } = await interleaved(steps, 7, 1);
    report("turning a page", older, "ms", { atMost: 200 });
    report("searching all 100,000, with the 250 ms pause after typing", search, "ms", { atMost: 1000 });

    const times = await tapToRelease(large);
    report("from the tap to the waiting hook's release, median", median(times), "ms", { atMost: 200 });
    report(`the slowest of ${taps}`, quantile(times, 1), "ms", { atMost: 200 });
  } finally {
    await browser.close();
    for (const { ui } of opened) await ui.stop();
    for (const box of [home, ...opened.map(({ box }) => box)]) await box.remove();
  }
}
