import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { cliPath } from "./sandbox.ts";

/** Runs `ui` or `serve` on a free port of loopback, until `stop()`. */
export async function startServing(box, args, env = {}) {
  const flags = args.includes("--port") ? args : [...args, "--port", "0"];
  const child = spawn(process.execPath, [cliPath, ...flags], { cwd: box.project, env: { ...box.env, ...env } });
  let log = "";
  child.stderr.on("data", (chunk) => (log += chunk));
  const ended = once(child, "close").then(([code]) => code);
  const [printed] = await Promise.race([once(createInterface(child.stdout), "line"), ended.then(() => [])]);
  if (!printed) throw new Error(`tenterhook ${args[0]} did not start: ${log}`);
  const { origin, hash } = new URL(printed);
  return {
    printed,
    url: origin,
    pid: child.pid,
    /** The page's own, under `ui`. */
    token: hash.replace("#token=", ""),
    log: () => log,
    /** Resolves to the exit code. */
    stop(signal = "SIGTERM") {
      child.kill(signal);
      return ended;
    },
  };
}

export async function addToken(box, name, role, database = undefined) {
  const { stdout, stderr } = await box.cli([
    "token",
    "add",
    name,
    "--role",
    role,
    ...(database ? ["--database", database] : []),
  ]);
  if (!stdout) throw new Error(stderr);
  return stdout.trim();
}

/** A GET, or with a body a POST, as the holder of a token. */
export const clientOf =
  (url, token) =>
  async (path, body = undefined) => {
    const response = await fetch(`${url}${path}`, {
      method: body === undefined ? "GET" : "POST",
      headers: token ? { authorization: `Bearer ${token}` } : {},
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    const text = await response.text();
    const isJson = response.headers.get("content-type")?.startsWith("application/json");
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
  };
