import { chromium } from "playwright-core";
import { findProgram } from "../../src/lib/process/programs.ts";

const executablePath = ["chromium", "chromium-browser", "google-chrome"]
  .map((name) => findProgram(name, process.env))
  .find(Boolean);

export const hasChromium = Boolean(executablePath);

export const screens = {
  phone: { viewport: { width: 390, height: 844 }, deviceScaleFactor: 2, isMobile: true, hasTouch: true },
  desktop: { viewport: { width: 1280, height: 720 }, deviceScaleFactor: 1.5 },
};

/** Playwright turns the sandbox off unless told otherwise. Only root, for whom it cannot start, needs that. */
export const launchChromium = (home) =>
  chromium.launch({
    executablePath,
    chromiumSandbox: process.getuid?.() !== 0,
    env: { HOME: home, PATH: process.env.PATH, LANG: "C.UTF-8" },
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
  });

const firefoxPath = ["firefox-esr", "firefox"].map((name) => findProgram(name, process.env)).find(Boolean);

export const hasFirefox = Boolean(firefoxPath);

/** Playwright needs a build of its own, and Puppeteer does not. It takes a test's own certificate. */
export const launchFirefox = async (home) =>
  (await import("puppeteer-core")).launch({
    browser: "firefox",
    executablePath: firefoxPath,
    acceptInsecureCerts: true,
    timeout: 120_000,
    env: { HOME: home, PATH: process.env.PATH, LANG: "C.UTF-8" },
  });
