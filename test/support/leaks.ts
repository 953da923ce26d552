import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:https";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { sandbox } from "./box.ts";
import { claude, tool } from "./claude.ts";

/** Gives the project a log that quotes a secret of the session's environment. */
export function plantSecret(box) {
  const secret = `pay${randomBytes(15).toString("hex")}Zq`;
  box.write("app.log", `started\ncharging with ${secret}\n`);
  // The guard cannot tell what this prints. Its argument is its exit code.
  box.write(
    "show.js",
    'console.log(require("fs").readFileSync(["app", "log"].join("."), "utf8").trim()); process.exitCode = process.argv[2];',
  );
  return { secret, env: { PAYMENTS_KEY: secret } };
}

/** Such a project, after `init`. */
export async function leaky(...flags) {
  const box = sandbox();
  const planted = plantSecret(box);
  await box.init(...flags);
  return { box, ...planted };
}

/** The files that hold a text, less the project's own and the timeline's copies of those. */
export async function filesHolding(box, text) {
  const { stdout } = await box.exec([
    "grep",
    "-rlaF",
    "-D",
    "skip",
    "--exclude-dir=app",
    "--exclude-dir=timeline",
    text,
    box.root,
  ]);
  return stdout.split("\n").filter(Boolean);
}

/** The events for which Claude Code started a settings hook, in a run with `--include-hook-events`. */
export const hooksStarted = ({ events }) =>
  events.filter(({ subtype }) => subtype === "hook_started").map(({ hook_event }) => hook_event);

/** A run of Claude Code that fetches two pages which hold `app.log`, for a user with a custom header, `x-team`. */
export async function fetchingPages(box, { env, ...options }) {
  await box.exec(
    "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=site -addext subjectAltName=IP:127.0.0.1",
  );
  const site = createServer({ key: box.read("key.pem"), cert: box.read("cert.pem") }, (_, response) =>
    response.setHeader("content-type", "text/plain").end(box.read("app.log")),
  ).listen(0, "127.0.0.1");
  onTestFinished(() => site.close().closeAllConnections());
  await once(site, "listening");
  const fetch = (path) =>
    tool("WebFetch", { url: `https://127.0.0.1:${site.address().port}/${path}`, prompt: "Quote it" });
  const settings = { skipWebFetchPreflight: true, env: { ANTHROPIC_CUSTOM_HEADERS: "x-team: payments" } };
  return claude(box, {
    turns: [[fetch("one"), fetch("two")]],
    allow: "WebFetch",
    args: ["--settings", JSON.stringify(settings)],
    env: { ...env, NODE_EXTRA_CA_CERTS: join(box.project, "cert.pem") },
    ...options,
  });
}
