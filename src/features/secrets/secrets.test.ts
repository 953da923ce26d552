import { generateKeyPairSync, randomBytes, randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { receiver } from "../../../test/support/receiver.ts";
import { githubToken, randomValue } from "../../../test/support/secrets.ts";
import { followed } from "../../../test/support/timeline.ts";
import { answer } from "../../runtime/answer.ts";
import { openTables } from "../../store/tables.ts";
import { decisionTables } from "../log/table.ts";
import { flush } from "../notify/api.ts";

const printed = (stdout, more = {}) => ({
  hook_event_name: "PostToolUse",
  tool_name: "Bash",
  tool_input: { command: "some-program" },
  tool_response: { stdout, stderr: "" },
  ...more,
});

/** What the model reads of a call that printed this. */
const seen = async (agent, text) =>
  (await agent.fire(printed(text))).hookSpecificOutput?.updatedToolOutput?.stdout ?? text;

const privateKey = () =>
  generateKeyPairSync("ec", { namedCurve: "P-384" }).privateKey.export({ type: "pkcs8", format: "pem" });

describe.each([true, false])("with resident: %s", (resident) => {
  test("a value is masked with the name of its source, wherever it is kept", async () => {
    const { box, agent } = await followed({ resident });
    const inHome = (path) => join(box.home, path);
    const sources = [
      ["PAYMENTS_KEY", ".env", (value) => `\uFEFFPAYMENTS_KEY = "${value}" # live\r\n\r\n`],
      ["MAPS_KEY", ".env.staging", (value) => `MAPS_KEY=${value}`, randomUUID()],
      ["ANYTHING", "apps/a/b/.env.local", (value) => `export ANYTHING='${value}'`],
      ["DATABASE_URL.password", ".env.production", (value) => `DATABASE_URL=postgres://app:${value}@localhost/app`],
      ["RPC_URL.password", ".dev.vars", (value) => `RPC_URL=https://node.example.com/v2/${value}`],
      ["license", "config/prod.json", (value) => JSON.stringify({ a: [{ license: value }] })],
      ["MYSQL.password", ".env.my", (value) => `MYSQL=app:${value}@tcp(db:3306)/app`, "tr0ub4dor"],
      ["SQL.password", ".env.net", (value) => `SQL="Server=db;User Id=sa;Password=${value};"`, "opensesame"],
      ["AMQP.password", ".env.mq", (value) => `AMQP=amqp://app:${value}@mq/`, "a/b#c9?dEf"],
      ["WIDE_KEY", ".env.win", (value) => Buffer.from(`\uFEFFWIDE_KEY=${value}\r\n`, "utf16le")],
      ["SMTP_PASS", ".envrc", (value) => `use flake\nexport SMTP_PASS=${value}\n`, "plumtree9931x"],
      ["PG.password", "api/.envrc", (value) => `export PG=postgres://app:${value}@db/app\n`, "Otter-Pond-6620"],
      ["~/.kaggle/kaggle.json", inHome(".kaggle/kaggle.json"), (value) => `{"username":"me","key":"${value}"}`],
      [
        "~/.dbt/profiles.yml",
        inHome(".dbt/profiles.yml"),
        (value) => `dev:\n  password: ${value}\n`,
        "Puma-Gorge-8825",
      ],
      ["LATE_TOKEN", inHome(".zshrc"), (value) => `alias l=ls\nexport LATE_TOKEN="${value}"\n`],
      ["config/master.key", "config/master.key", (value) => `${value}\n`],
      ["~/.aws/credentials", inHome(".aws/credentials"), (value) => `[default]\naws_secret_access_key = ${value}\n`],
      ["~/.netrc", inHome(".netrc"), (value) => `machine a login b password ${value}\n`],
      ["~/.pgpass", inHome(".pgpass"), (value) => `db:5432:*:app:${value}\n`],
      ["~/.npmrc", inHome(".npmrc"), (value) => `//registry.example.com/:_authToken=${value}\n`],
      [
        "~/.docker/config.json",
        inHome(".docker/config.json"),
        (value) => JSON.stringify({ auths: { a: { auth: btoa(`me:${value}`) } } }),
      ],
      ["~/.config/gh/hosts.yml", inHome(".config/gh/hosts.yml"), (value) => `github.com:\n    oauth_token: ${value}\n`],
      [
        "~/Library/Application-Support/doctl/config.yaml",
        inHome("Library/Application Support/doctl/config.yaml"),
        (value) => `access-token: ${value}`,
      ],
      [
        "~/Library/Preferences/netlify/config.json",
        inHome("Library/Preferences/netlify/config.json"),
        (value) => `{"auth":{"token":"${value}"}}`,
      ],
      [
        "~/AppData/Roaming/GitHub-CLI/hosts.yml",
        inHome("AppData/Roaming/GitHub CLI/hosts.yml"),
        (value) => `oauth_token: ${value}\r\n`,
      ],
    ].map(([name, path, text, value = randomValue()]) => {
      box.write(path, text(value));
      return { name, value };
    });
    box.write(".tenterhook/config.yaml", "guard:\n  secrets: [config/prod.json]\n");
    Object.assign(box.env, { DEPLOY_TOKEN: randomValue(), DB_PASS: "hunter2" });
    sources.push({ name: "DEPLOY_TOKEN", value: box.env.DEPLOY_TOKEN }, { name: "DB_PASS", value: "hunter2" });
    expect((await seen(agent, sources.map(({ value }) => `got ${value}.`).join("\n"))).split("\n")).toEqual(
      sources.map(({ name }) => `got [masked:${name}].`),
    );
  });

  test("a mask that a script writes back gives way to the value, and the script's other changes stay", async () => {
    const { box, agent } = await followed({ resident });
    const [first, second, key] = [githubToken(), githubToken(), privateKey()];
    const text = `port: 1\na: ${first}\nb: ${second}\n${key}`;
    box.write("settings.yml", text);
    await agent.prompt();
    const masked = await seen(agent, text);
    box.write("../draft", masked.replace("port: 1", "port: 2\nhost: é"));
    const told = await agent.opaque("cp ../draft settings.yml");
    expect(told.hookSpecificOutput.additionalContext).toContain("put the value back");
    expect(box.read("settings.yml")).toBe(text.replace("port: 1", "port: 2\nhost: é"));

    // Two values have this mask, and nothing says which is meant.
    const before = box.read("settings.yml");
    await agent.opaque("echo 'c: [masked:github-token]' > settings.yml");
    expect(box.read("settings.yml")).toBe(before);
  });
});

test("the model is told once how to use a value, and a value stays masked when its file is gone", async () => {
  const { box, agent } = await followed();
  const value = randomValue();
  box.write(".env", `PAYMENTS_KEY=${value}\n`);
  expect((await agent.fire(printed(value))).hookSpecificOutput.additionalContext).toContain("[masked:PAYMENTS_KEY]");
  rmSync(join(box.project, ".env"));
  const { additionalContext, updatedToolOutput } = (await agent.fire(printed(value))).hookSpecificOutput;
  expect(updatedToolOutput.stdout).toBe("[masked:PAYMENTS_KEY]");
  expect(additionalContext ?? "").not.toContain("masked");
});

test("secrets that nobody declared are masked by their format", async () => {
  const { agent } = await followed();
  const [value, token, key] = [randomValue(), githubToken(), privateKey()];
  const texts = [
    `origin\thttps://me:${token}@example.com/a.git`,
    `origin\thttps://${value}@example.com/a.git`,
    `{"args":["--key=${token}"],"log":"sent\\n${token}"}`,
    `connect ECONNREFUSED postgres://app:${value}@db.internal:5432/app`,
    `["SHOP_API_TOKEN=${value}","PATH=/bin"]`,
    `+  clientSecret: '${value}',`,
    `> Authorization: Bearer ${value}`,
    `- name: DB_PASSWORD\n  value: ${value}`,
    `<apiKey>${value}</apiKey> --api-key ${value}`,
    JSON.stringify({ args: ["--api-key", value] }, null, 2),
    `password: >-\n  ${value}`,
    `machine a login b password ${value}`,
    `define('DB_PASSWORD', '${value}');`,
    `ENV API_TOKEN ${value}\n| API_TOKEN  | ${value} |`,
    `<add key="ApiKey" value="${value}" />`,
    `<string name="api_key">${value}</string> <key>APIKey</key>\n\t<string>${value}</string>`,
    `const API_KEY: &str = "${value}";\nvar apiKey string = "${value}"\nprivate token: string | null = '${value}'`,
    `process.env.API_KEY || '${value}'\nos.getenv("API_KEY") or "${value}"`,
    `headers.set('x-api-key', '${value}')`,
    `Secret Key: ${value}\nYour API key is ${value}`,
    `http.extraheader=AUTHORIZATION: basic ${value}`,
    `  501  sshpass -p ${value} ssh web1\n  502  redis-cli -h db -a ${value}\n  503  docker login -u me -p ${value}`,
    `Invalid token pplx-${value.padEnd(48, value)}, and nfp_${value.padEnd(36, value).slice(0, 36)}`,
    `\x1b[32mAPI_TOKEN\x1b[0m=\x1b[33m${value}\x1b[0m { apiKey: \x1b[32m'${value}'\x1b[39m }`,
    `app:${value}@tcp(db:3306)/app; curl -u me:${value} a; mysql -uroot -p${value}`,
    `GET /a?access_token=${value}&b=1`,
    key,
    key.replace(/^/gm, "conf.pem:12:+  "),
    JSON.stringify({ private_key: key }),
    key.replaceAll("\n", " "),
    key.split("\n").slice(0, 3).join("\n"),
    key.split("\n").slice(2).join("\n"),
  ];
  const parts = [value, token.slice(4), ...key.split("\n").slice(1, -2)];
  for (const text of texts) {
    const masked = await seen(agent, text);
    expect(
      parts.filter((part) => masked.includes(part)),
      text,
    ).toEqual([]);
    expect(masked.split("\n").length).toBe(text.split("\n").length);
  }
  expect(await seen(agent, texts[3])).toContain("postgres://app:[masked:url-password]@db.internal:5432/app");
});

test("a password in a program's settings is known if git ignores the file, and is made up if not", async () => {
  const { box, agent } = await followed();
  const files = [
    ["infra/terraform.tfvars", 'db_password = "@"', "Mango-Tree-7741"],
    ["local.settings.json", '{"Values":{"Sql":"Server=db;User Id=sa;Password=@;"}}', "Rain#Drop-8812"],
    ["config/database.yml", "\uFEFFproduction:\r\n\tpassword: @ # password authentication\r\n", "Llama-Peak-2758"],
    ["wp-config.php", "<?php define('DB_PASSWORD', '@');", "Koala-Bend-3941"],
    ["site/local_settings.py", "SECRET_KEY = env('DJANGO_KEY')\nEMAIL_PASSWORD = '@'", "Gecko-Cove-7786"],
    [".claude/settings.local.json", '{"env":{"JIRA_PASSWORD":"@"}}', "Heron-Lake-4417"],
  ];
  for (const [path, text, value] of files) box.write(path, text.replace("@", value));
  box.write(".gitignore", "*.tfvars\r\n/local.settings.json\nwp-config.php\nlocal_settings.py\n*.properties\nbin/\n");
  box.write("config/.gitignore", "database.yml\n!application.properties\n");
  box.write("config/application.properties", "spring.datasource.password=Finch-Grove-2291\n");
  box.write("app/bin/Debug/appsettings.json", '{"Password":"Moose-Creek-5564"}');
  box.write("docker-compose.local.yml", "environment:\n  password: Moose-Creek-5564\n");
  expect(await seen(agent, files.map(([, , value]) => `got ${value}`).join())).toBe(
    files.map(([path]) => `got [masked:${path}]`).join(),
  );
  const others = "Finch-Grove-2291 Moose-Creek-5564 authentication env('DJANGO_KEY')";
  expect(await seen(agent, others)).toBe(others);
});

test("a password with signs and accents is masked however a program quotes it", async () => {
  const { box, agent } = await followed();
  box.env.DB_PASSWORD = `Tr1ck'y "p@ß" $w0rd%é€!`;
  const python = (expression) => [
    "python3",
    "-c",
    `import os, shlex; v = os.environ["DB_PASSWORD"]; print(${expression})`,
  ];
  const piped = (program) => `printenv DB_PASSWORD | ${program}`;
  for (const command of [
    ...["od -c", "od -b", "od -tx1", "busybox hexdump -C", "LC_ALL=C sed -n l", "iconv -f latin1 -t utf8"].map(piped),
    ...[`"`, "'", "[$]", "%"].map((sign) => piped(`sed ${JSON.stringify(`s/${sign}/&&/g`)}`)),
    ...["v.encode()", "shlex.quote(v)", "list(v.encode())", "*v.encode()"].map(python),
  ]) {
    const { stdout } = await box.exec(command);
    const shown = (await seen(agent, stdout)).replace(/^[\da-f]{7,8}\b/gm, "");
    expect(shown, String(command)).toMatch(/^(b?['[])?(\s*\[masked:DB_PASSWORD\])+['$\]]?\s*$/);
  }
});

test("a secret that one line writes, commits and pushes is reported, with its file", async () => {
  const { box, agent } = await followed();
  box.env.DEPLOY_TOKEN = randomValue();
  await box.exec("git init -q --bare ../remote; git remote add origin ../remote; git push -qu origin main");
  const ship = async (expression) => {
    box.write("../make.js", `require("fs").appendFileSync("out.txt", ${expression} + "\\n")`);
    return agent.shell("node ../make.js && git add -A && git commit -qm Ship && git push -q");
  };
  expect(await ship("'hello'")).toEqual({});
  const { systemMessage, hookSpecificOutput } = await ship("process.env.DEPLOY_TOKEN");
  expect(systemMessage).toMatch(/pushed\. Rotate DEPLOY_TOKEN \(out\.txt, commit \w+\)/);
  expect(hookSpecificOutput.additionalContext).toContain("pushed a secret");
  expect(await ship("'more'")).toEqual({});
});

test("no piece of a value is left in a dump, or in what other programs make of it", async () => {
  const { box, agent } = await followed();
  const value = randomValue(24);
  box.write(".env", `PAYMENTS_KEY=${value}\n`);
  box.write("sample", `some other text, PAYMENTS_KEY=${value}\n`);
  const hex = (text) => Buffer.from(text).toString("hex");
  const swapped = Buffer.from(value).swap16().toString();
  const pieces = [value, swapped].flatMap((text) => text.match(/.{4}/g)).flatMap((piece) => [piece, hex(piece)]);
  const programs = ["od -c", "od -tx1", "od -x", "od -An -tx1", "busybox xxd", "busybox hexdump -C", "fold -w 7"];
  for (const program of [...programs, "basenc --base16", "grep --color=always Z", "sed 's/./& /g'"]) {
    const { stdout } = await box.exec(`${program} sample`);
    const shown = await seen(agent, stdout);
    expect(shown.includes("[masked:"), program).toBe(stdout !== "");
    expect(
      pieces.filter((piece) => shown.replace(/\s/g, "").includes(piece)),
      program,
    ).toEqual([]);
  }
});

test("a mask that a script writes outside the worktree gives way too", async () => {
  const { box, agent } = await followed({ resident: true });
  const text = `port: 1\ntoken: ${githubToken()}\n`;
  const file = box.write(join(box.home, "tool.yml"), text);
  await agent.prompt();
  const read = await agent.fire(printed(text, { tool_input: { command: `cat ${file}` } }));
  box.write("../draft", read.hookSpecificOutput.updatedToolOutput.stdout.replace("1", "2"));
  await agent.opaque(`cp ../draft ${file}`);
  expect(box.read(file)).toBe(text.replace("1", "2"));
});

test("nothing else is touched, nor what a committed test makes up", async () => {
  const { box, agent } = await followed();
  const [madeUp, key, sha, id] = [githubToken(), privateKey(), randomBytes(20).toString("hex"), randomUUID()];
  const fixture = `const token = "${madeUp}";\nconst password = "${randomValue()}";\n${btoa(key).replace(/.{76}/g, "$&\n")}\n`;
  box.write("test/auth.test.js", fixture);
  box.write("t/server.key", key);
  box.git("add", ".");
  box.git("commit", "-qm", "Test");
  const settings = `NODE_ENV=production\nPORT=30000001\nDB_USER=shopfront\nDB_PASSWORD=shopfront\nPGPASSWORD=postgres\nGIT_SHA=${sha}\nTENANT_ID=${id}
    API_KEY=your-api-key-here\nJWT_SECRET=dev-secret\nAUTH_FLOW=implicit\nPASSWORD_RESET_VIEW=reset-form\nMODEL=claude-3-5-sonnet-20241022\nTOKEN_URL=https://example.com/oauth/token
    NEXT_PUBLIC_MAPS_KEY=${randomValue()}\nKEY_FILE=/etc/app/key\nDATABASE_URL=postgres://postgres:postgres@localhost:5432/app\n`;
  box.write(".env", settings);
  box.env.SSH_AUTH_SOCK = `/tmp/ssh-${randomValue(12)}/agent.1`;
  const text = `${settings}${fixture}${key}${box.env.SSH_AUTH_SOCK} ${box.project}
    "node_modules/js-tokens": { "integrity": "sha512-${randomBytes(64).toString("base64")}" }, cacheKey: "${sha}", nextPageToken: "${randomValue()}"
    const accessToken = response.data.oauth2AccessToken; password = getPassword(user2); token: \${{ secrets.GH_TOKEN2 }}
    "yourpassword": "Tjaelemebaakoe:", PASSWORD_ERROR = "${randomUUID()}", proxy=http://proxyuser:proxypass@gateway:3128
    <input name="authenticity_token" value="${randomValue()}"> Set-Cookie: csrftoken=${randomValue()}; token: "0x${sha}"
    git checkout login && mkdir -p /tmp/${randomValue()}
    Unexpected token: } ghp_${"x".repeat(36)} AKIAIOSFODNN7EXAMPLE https://user:password@example.com`;
  expect(await seen(agent, text)).toBe(text);
  expect(await seen(agent, githubToken())).toBe("[masked:github-token]");
});

test("a password that committed docs make up is left alone, and a key that a machine made is not", async () => {
  const { box, agent } = await followed();
  const examples = `export DB_PASSWORD=lantern42\nmysql://scott:Tig3r-lily@db/shop\n`;
  const text = `${examples}API_KEY=${randomValue()}\n`;
  box.write("docs/setup.md", text);
  expect(await seen(agent, text)).not.toMatch(/lantern|lily/);
  box.git("add", ".");
  box.git("commit", "-qm", "Docs");
  expect(await seen(agent, text)).toBe(`${examples}API_KEY=[masked:API_KEY]\n`);
});

test("where an output cannot be replaced, the person is told what to rotate", async () => {
  const { box, agent } = await followed();
  const hook = await receiver();
  box.write(join(box.dirs.config, "config.yaml"), `notify:\n  - webhook: ${hook.url}\n`);
  box.env.DEPLOY_TOKEN = randomValue();
  const failure = printed("", { hook_event_name: "PostToolUseFailure", error: `Exit code 1\n${box.env.DEPLOY_TOKEN}` });
  expect((await agent.fire(failure)).systemMessage).toContain("Rotate DEPLOY_TOKEN.");
  expect((await agent.fire(failure)).systemMessage).toBeUndefined();
  const rows = await (await openTables(box.dirs, decisionTables)).selectFrom("decisions").selectAll().execute();
  expect(rows.map(({ verdict }) => verdict)).toEqual(["secret seen"]);
  const sent = () => flush(box.dirs).then(() => JSON.stringify(hook.requests));
  await expect.poll(sent, { timeout: 30_000 }).toContain("Rotate DEPLOY_TOKEN.");
});

test("a call that plainly writes a mask over its value is refused, by any tool", async () => {
  const { box, agent } = await followed();
  const text = `export A=1\nexport GH_TOKEN=${githubToken()}\n`;
  const file_path = box.write(join(box.home, "tokens.sh"), text);
  const content = await seen(agent, text);
  box.write("draft", content);
  box.write("fix.py", `open("${file_path}", "w").write("""${content}""")`);
  const reason = async (tool, input) =>
    (await agent.begin(tool, input)).before.hookSpecificOutput?.permissionDecisionReason ?? "";
  for (const [tool, input] of [
    ["Write", { file_path, content }],
    ["Edit", { file_path, old_string: content, new_string: content.replace("A=1", "A=2") }],
    ["mcp__files__write_file", { path: file_path, content }],
    ["Bash", { command: `cat > ~/tokens.sh <<'END'\n${content}END` }],
    ["Bash", { command: "mv draft ~/tokens.sh" }],
    ["Bash", { command: "python3 fix.py" }],
  ])
    expect(await reason(tool, input), JSON.stringify(input)).toMatch(
      /\[masked:github-token\] over the real value in .*tokens.sh:2/,
    );
  expect(await reason("Edit", { file_path, old_string: "A=1", new_string: "A=2" })).toBe("");
  expect(await reason("Write", { file_path: join(box.project, "notes.md"), content })).toBe("");
});

test("a project cannot turn masking off, or exempt a name, until it is trusted", async () => {
  const { box } = await followed();
  box.env.DEPLOY_TOKEN = randomValue();
  const masks = async () =>
    (
      await answer(
        { route: "claude", body: box.eventText(printed(box.env.DEPLOY_TOKEN)), env: box.env },
        { resident: false },
      )
    ).text !== "";
  for (const config of ["masking: false\n", "masking:\n  ignore: DEPLOY_TOKEN\n"]) {
    box.write(".tenterhook/config.yaml", config);
    expect(await masks()).toBe(true);
    box.write(join(box.dirs.config, "config.yaml"), config);
    expect(await masks()).toBe(false);
    rmSync(join(box.dirs.config, "config.yaml"));
  }
});
