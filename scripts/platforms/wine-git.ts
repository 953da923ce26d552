import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { buffer, json } from "node:stream/consumers";
import { randomHex } from "../../src/lib/hash.ts";

// No build of Git for Windows comes from Debian, npm or conda-forge, and MSYS2's programs cannot fork under Wine. So
// `git.cmd` hands each call to Linux's git, which works on the same files. It reads and prints paths as `C:/x`.

interface Call {
  args: string[];
  cwd: string;
  env: Record<string, string>;
  stdin: string;
}

const client = (url: string): string => `
const args = process.argv.slice(2);
const reads = args.some((arg) => /^--(stdin|batch|index-info|pathspec-from-file=-)|^-$/.test(arg));
const stdin = reads ? require("fs").readFileSync(0, "base64") : "";
require("http").request(${JSON.stringify(url)}, { method: "POST" }, async (response) => {
  const { code, stdout, stderr } = await require("stream/consumers").json(response);
  process.stdout.write(Buffer.from(stdout, "base64"));
  process.stderr.write(Buffer.from(stderr, "base64"));
  process.exitCode = code;
}).end(JSON.stringify({ args, cwd: process.cwd(), env: process.env, stdin }));
`;

async function runGit({ args, cwd, env, stdin }: Call, drive: string): Promise<object> {
  const toLinux = (word: string): string =>
    /^c:[\\/]/i.test(word) ? drive + word.slice(2).replaceAll("\\", "/") : word;
  const toWindows = (bytes: Buffer): string =>
    Buffer.from(bytes.toString("latin1").replaceAll(drive, "C:"), "latin1").toString("base64");
  const own = Object.entries(env).flatMap(([name, value]) => (name.startsWith("GIT_") ? [[name, toLinux(value)]] : []));
  const child = spawn("git", ["-c", "core.filemode=false", "-c", "core.symlinks=false", ...args.map(toLinux)], {
    cwd: toLinux(cwd),
    env: { ...Object.fromEntries(own), PATH: "/usr/bin:/bin", HOME: toLinux(env.USERPROFILE ?? "C:/") },
  });
  child.stdin.on("error", () => {}).end(Buffer.from(stdin, "base64"));
  const [[code], stdout, stderr] = await Promise.all([
    once(child, "close"),
    buffer(child.stdout),
    buffer(child.stderr),
  ]);
  return { code, stdout: toWindows(stdout), stderr: toWindows(stderr) };
}

/** Puts `git.cmd` into `C:\git`, and answers it. `drive` is the folder that is `C:`. */
export async function serveGit(drive: string): Promise<Server> {
  const path = `/${randomHex(16)}`;
  const server = createServer(async (request, response) => {
    if (request.url !== path) return void response.writeHead(404).end();
    const failed = (error: unknown): object => ({ code: 128, stdout: "", stderr: btoa(String(error)) });
    const answer = await json(request)
      .then((call) => runGit(call as Call, drive))
      .catch(failed);
    response.end(JSON.stringify(answer));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  mkdirSync(join(drive, "git"), { recursive: true });
  writeFileSync(
    join(drive, "git/git.cjs"),
    client(`http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`),
  );
  writeFileSync(join(drive, "git/git.cmd"), "@C:\\node\\node.exe C:\\git\\git.cjs %*\r\n");
  return server;
}
