import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test, vi } from "vitest";
import { runDir } from "../src/daemon/endpoint.ts";
import { makePrivateDir } from "../src/lib/fs/files.ts";
import { findProgram } from "../src/lib/process/programs.ts";
import { shellEvent } from "./support/box.ts";
import { hasFirefox, launchFirefox } from "./support/browser.ts";
import { bash } from "./support/claude.ts";
import { modelFor, patiently, publishingBox, start } from "./support/held.ts";
import { addToken, clientOf, startServing } from "./support/hub.ts";
import { freePort } from "./support/ports.ts";
import { cliPath } from "./support/sandbox.ts";

const nginx = findProgram("nginx", { PATH: `${process.env.PATH}:/usr/sbin` });

/** The proxy of docs/hub.md, with a certificate of its own. Resolves to that certificate's file. */
async function tlsProxy(box, port, upstream) {
  const file = (name) => join(box.root, name);
  const subject = ["-subj", "/CN=hub", "-addext", "subjectAltName=IP:127.0.0.1"];
  const key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", file("hub.key")];
  await box.exec(["openssl", "req", "-x509", ...key, ...subject, "-out", file("hub.crt")]);
  const temp = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path ${file("tmp")};`);
  const config = `daemon off; master_process off; pid ${file("nginx.pid")}; events {}
    http { access_log off; ${temp.join(" ")}
      server {
        listen 127.0.0.1:${port} ssl; ssl_certificate ${file("hub.crt")}; ssl_certificate_key ${file("hub.key")};
        client_max_body_size 4m; proxy_http_version 1.1;
        proxy_set_header Host $http_host; proxy_set_header Connection "";
        location / { proxy_pass ${upstream}; }
      }
    }`;
  const child = spawn(nginx, ["-e", file("nginx.log"), "-c", box.write(file("nginx.conf"), config)], {
    env: box.env,
    stdio: "ignore",
  });
  onTestFinished(() => child.kill("SIGKILL") && once(child, "exit"));
  await vi.waitUntil(() => box.exists(file("nginx.pid")), patiently);
  return file("hub.crt");
}

test.skipIf(!hasFirefox || !nginx)(
  "in Firefox, behind a TLS proxy, a machine three hours slow is approved, reviewed and answered",
  { timeout: 400_000 },
  async () => {
    const [server, machine] = [
      publishingBox(),
      publishingBox("approvals: { hold: [npm publish] }\nhub: { content: true }"),
    ];
    const port = await freePort();
    const url = `https://127.0.0.1:${port}`;
    const hub = await startServing(server, ["serve", "--url", url]);
    onTestFinished(() => hub.stop());
    const clock = machine.write(
      join(machine.root, "clock.mjs"),
      "const { now } = Date; Date.now = () => now() - 3 * 3600000;",
    );
    Object.assign(machine.env, {
      NODE_EXTRA_CA_CERTS: await tlsProxy(server, port, hub.url),
      NODE_OPTIONS: `--import=${pathToFileURL(clock)}`,
    });
    // A daemon that a hook starts does not get NODE_OPTIONS, and so would have the right time.
    makePrivateDir(runDir(machine.dirs));
    spawn(process.execPath, [join(cliPath, "../daemon.cjs")], { env: machine.env, stdio: "ignore" });
    await vi.waitUntil(machine.daemonPid, patiently);
    const connected = await machine.cli(["connect", url], { stdin: await addToken(server, "ci", "machine") });
    expect(connected).toMatchObject({ code: 0, stderr: expect.stringContaining("tenterhook init") });
    const token = await addToken(server, "ana", "approver");

    const browser = await launchFirefox(server.home);
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    page.setDefaultTimeout(patiently.timeout);
    const sees = (text) => expect.poll(() => page.evaluate("document.body.innerText"), patiently).toMatch(text);
    const press = (name) => page.locator(`button::-p-text(${name})`).click();
    const follow = (href) => page.locator(`a[href^="${href}"]`).click();
    await page.goto(url);
    await page.locator("input").fill(token);
    await press("Sign in");
    await sees("Nothing waits for you");

    const waiting = machine.hook(shellEvent("npm publish"));
    await sees(/denied in \dm/);
    await press("Approve");
    expect((await waiting).verdict).toBe("allow");
    await machine.hook({ ...shellEvent("npm publish"), hook_event_name: "PostToolUse", tool_response: { stdout: "" } });
    await sees("approved by ana on the page; it ran");
    await follow("#/decisions");
    await page.locator('[aria-label="Any time"]').fill("1h");
    await page.locator("[type=search]").fill("publish ana");
    await page.waitForFunction("location.hash.includes('search=')");
    await sees("npm publish");
    const [{ changedAt }] = (await clientOf(hub.url, token)("/api/sessions")).body;
    expect(Date.now() - changedAt).toBeLessThan(3_600_000);

    const model = await modelFor([[bash("echo 'A cache.' >> README.md")], "Is ten enough?", "Left it at ten."]);
    await start(machine, ["run", "Add a cache", "--allow-replies", "--", "--allowedTools", "Bash"], model.env).ended;
    await follow("#/now");
    await follow("#/inbox?run=");
    await sees("+A cache.");
    await page.locator("textarea").fill("Ten is fine");
    await press("Reply");
    await sees("Left it at ten.");
  },
);
