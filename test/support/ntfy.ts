import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, test, vi } from "vitest";
import { findProgram } from "../../src/lib/process/programs.ts";
import { run } from "../../src/lib/process/run.ts";
import { freePort } from "./ports.ts";

const program = findProgram("ntfy", process.env);

/** ntfy mixes up the users of requests that overlap and come from one address, so the phone has an address of its own. */
const phone = "192.0.2.1";
const fromPhone = { "x-forwarded-for": phone };

/** A test that needs the ntfy server. Where that is missing, it is skipped and says so. */
export const ntfyTest = (name, body) =>
  test(name, (context) => (program ? body() : context.skip("the ntfy server is not installed (.ci/run installs it)")));

/** A real ntfy server on loopback, until the current test ends. With `locked`, only `token` opens it. */
export async function ntfyServer({ locked = false, dailyLimit = 0 } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "th-ntfy-"));
  const listen = `127.0.0.1:${await freePort()}`;
  const config = join(folder, "server.yml");
  const access = locked && { "auth-file": join(folder, "auth.db"), "auth-default-access": "deny-all" };
  const settings = { "listen-http": listen, "cache-file": join(folder, "cache.db"), "behind-proxy": true, ...access };
  const limits = dailyLimit
    ? { "visitor-message-daily-limit": dailyLimit, "visitor-request-limit-burst": 1000 }
    : { "visitor-request-limit-exempt-hosts": `127.0.0.1,${phone}` };
  writeFileSync(config, JSON.stringify({ ...settings, ...limits }));
  const env = { HOME: folder, NTFY_CONFIG_FILE: config, NTFY_PASSWORD: "only-for-this-test" };
  let child: ChildProcess;

  const start = async () => {
    child = spawn(program, ["serve"], { env, stdio: "ignore" });
    await vi.waitFor(() => fetch(`http://${listen}/v1/health`), { timeout: 60_000, interval: 50 });
  };
  const stop = async () => {
    if (child.exitCode === null && child.signalCode === null && child.kill("SIGKILL")) await once(child, "exit");
  };
  onTestFinished(async () => {
    await stop();
    rmSync(folder, { recursive: true, force: true });
  });
  await start();

  const admin = (...args) => run([program, ...args], { cwd: folder, env });
  if (locked) await admin("user", "add", "--role=admin", "dev");
  const added = locked ? await admin("token", "add", "dev") : undefined;
  const token = `${added?.stdout}${added?.stderr}`.match(/tk_\w+/)?.[0];
  const url = `http://${listen}/agents`;
  /** What a subscriber to the topic has been sent so far. */
  const messages = async () => {
    const headers = { ...fromPhone, ...(token && { authorization: `Bearer ${token}` }) };
    const response = await fetch(`${url}/json?poll=1`, { headers });
    const lines = (await response.text()).split("\n").filter(Boolean);
    return lines.map((line) => JSON.parse(line));
  };
  return {
    url,
    token,
    admin,
    start,
    stop,
    messages,
    /** Waits for the first message that fits. */
    message: (fits = (_message) => true) =>
      vi.waitUntil(async () => (await messages()).find(fits), { timeout: 60_000, interval: 100 }),
  };
}

/** Does what the phone's app does when a notification's button is tapped. */
export function tap(message, label) {
  const { url, method, headers, body } = message.actions.find((action) => action.label === label);
  return fetch(url, { method, headers: { ...fromPhone, ...headers }, body });
}
