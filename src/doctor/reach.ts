import { isAbsolute, relative } from "node:path";
import { dirsOf, type Env } from "../lib/dirs.ts";
import { secretKind } from "../lib/secrets/paths.ts";
import { analyse } from "../shell/analyse.ts";
import { argumentsOf } from "./code/facts.ts";
import { fillHoles, hasHole, shown } from "./code/holes.ts";
import { languageOf, launchOf } from "./code/launch.ts";
import type { Hook, Source } from "./model.ts";
import { installs, runsPackage, startsAgent, waitsOnNetwork } from "./programs.ts";
import { lineOf } from "./questions.ts";

export type Reach = "network" | "credentials" | "writesOutside" | "unread";

/** A sign that a hook reaches beyond the project, in the words of its own code. */
export type Sign = [Reach, string];

const networkPrograms =
  /^(nc|ncat|netcat|socat|telnet|ftp|sftp|rsync|dig|nslookup|ping|gh|glab|aws|gcloud|az|kubectl|docker|https?|mail|sendmail|ntfy|brew|apt(-get)?)$/;
const networkModules =
  /^(node:)?(requests|urllib3?|httpx|aiohttp|https?2?|socket|smtplib|ftplib|paramiko|net|tls|dns|dgram|axios|node-fetch|undici|got|ws|websockets?|boto3|openai|anthropic|@anthropic-ai)($|[./])(?!parse)/;
const secretName = /(^|_)(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|WEBHOOK)(_|$)/;
const secretFolder = /(^|\/)\.(ssh|aws|gnupg|kube|netrc)(\/|$)/;
const printsSecrets =
  /^(env|printenv|set|export -p)$|^(security find-|gh auth token|git credential|gcloud auth print|aws configure get|op read|pass show|secret-tool lookup)/;
const writesFiles =
  /\b(write_text|write_bytes|(write|append|copy)File(Sync)?|createWriteStream|makedirs|mkdir(Sync)?|rmtree|rmSync|unlink(Sync)?|shutil\.\w+|Bun\.write)\(|\bopen\([^\n]{0,200}["'][wax]b?\+?["']/;
const namesOutside =
  /\bPath\.home\(\)|\bexpanduser\([^)\n]{0,80}\)|\b(homedir|tmpdir|gettempdir)\(\)|["'`](~|\.\.|\/(tmp|etc|usr|var|home|Users|root|opt))\/[^"'`\n]{0,80}|env(\.|iron\W+|\W+)HOME\b/;

function* ofCommands({ invocations }: Source): Iterable<Sign> {
  for (const run of invocations) {
    const line = shown(lineOf(run));
    const sendsByRedirect = run.writes.some(({ text }) => /^\/dev\/(tcp|udp)\//.test(text));
    if (
      waitsOnNetwork(run) ||
      installs(run) ||
      runsPackage(run) ||
      startsAgent(run) ||
      networkPrograms.test(run.program) ||
      sendsByRedirect ||
      /^go (mod download|get|install)\b/.test(line)
    )
      yield ["network", line];
    if (printsSecrets.test(line)) yield ["credentials", line];
    if (
      /^(crontab|launchctl|systemctl)$|^git config --global .+ /.test(run.program === "git" ? line : run.program) ||
      run.wrappers.some(({ name }) => name === "sudo") ||
      (installs(run) && argumentsOf(run).some((text) => /^(-g|--global)$/.test(text)))
    )
      yield ["writesOutside", line];
    if (
      run.program === "eval" ||
      (run.upstream && languageOf(run.program) && !launchOf(run)) ||
      (hasHole(run.program) && !run.words[0]?.text.includes("/"))
    )
      yield [
        "unread",
        `code that is made or fetched at run time: ${run.upstream ? `${shown(lineOf(run.upstream))} | ` : ""}${line}`,
      ];
  }
}

function* ofShell({ text }: Source, root: string, home: string, variables: Env): Iterable<Sign> {
  const { effects } = analyse(text, { cwd: root, env: variables });
  for (const effect of effects) {
    if (effect.kind === "remote") yield ["network", effect.what];
    else if (effect.kind === "read" && (secretKind(effect.path, home) || secretFolder.test(effect.path)))
      yield ["credentials", effect.path];
    else if (
      (effect.kind === "write" || effect.kind === "delete") &&
      isAbsolute(effect.path) &&
      !effect.path.startsWith("/dev/") &&
      relative(root, effect.path).startsWith("..")
    )
      yield ["writesOutside", effect.path];
  }
}

function* ofProgram({ text, imports, strings }: Source, home: string): Iterable<Sign> {
  for (const { text: name } of imports) if (networkModules.test(name)) yield ["network", `imports ${name}`];
  if (/\b(fetch|WebSocket|XMLHttpRequest)\(/.test(text)) yield ["network", "calls fetch or opens a socket"];
  // A guard names such files too, but opens none.
  const opensFiles =
    /\b(open|read_text|read_bytes|readFile(Sync)?|createReadStream|load_dotenv)\((?!0|["']\/dev\/stdin)/.test(text);
  for (const { text: written } of opensFiles ? strings : []) {
    const path = fillHoles(written, () => "").replace(/^~/, home);
    if (/^\S{3,200}$/.test(path) && (secretKind(path, home) || secretFolder.test(path)))
      yield ["credentials", `names ${shown(written)}`];
  }
  if (/\bload_dotenv\(|["']dotenv(\/config)?["']/.test(text)) yield ["credentials", "loads .env"];
  if (/(dict|dumps|str|stringify|entries)\((os\.environ|process\.env)\)/.test(text))
    yield ["credentials", "reads the whole environment"];
  const [outside] = writesFiles.test(text) ? (text.match(namesOutside) ?? []) : [];
  if (outside) yield ["writesOutside", `writes files, and names ${outside.replace(/^["'`]/, "")}`];
  if (/(?<![.\w])(eval|__import__|new Function)\(|b64decode\(/.test(text))
    yield ["unread", "code that is made or decoded at run time"];
}

/** What reading a hook's code shows of its reach. */
export function* signsOf({ kind, handler, sources, scripts, file }: Hook, root: string, env: Env): Iterable<Sign> {
  const { home } = dirsOf(env);
  const variables = {
    HOME: home,
    TMPDIR: "/tmp",
    CLAUDE_PLUGIN_ROOT: file.pluginRoot,
    ...Object.fromEntries(file.dialect.projectVariables.map((name) => [name, root])),
  };
  if (kind === "http") yield ["network", `posts each event to ${handler.url}`];
  if (kind === "prompt" || kind === "agent") yield ["network", "calls a model"];
  if (kind === "agent") yield ["unread", "an agent that can run commands and edit files"];
  if (kind === "mcp_tool") yield ["unread", `the MCP server ${handler.server}`];
  if (kind === "command" && (!sources.length || handler.powershell)) yield ["unread", "a PowerShell command"];
  for (const name of [handler.allowedEnvVars ?? []].flat()) yield ["credentials", `$${name}`];
  for (const source of sources) {
    if (source.language === "other" || source.syntaxErrors.length) yield ["unread", source.script?.path ?? source.text];
    for (const { name } of source.variables) if (secretName.test(name)) yield ["credentials", `$${name}`];
    yield* ofCommands(source);
    if (source.language === "sh" || source.language === "bash") yield* ofShell(source, root, home, variables);
    else yield* ofProgram(source, home);
  }
  for (const { path, word, stats } of scripts) {
    if (path && (/^\/(usr|bin)\//.test(path) || sources.some(({ script }) => script?.path === path))) continue;
    yield ["unread", `${shown(word.text)}${path && !stats ? ", which is not there" : ""}`];
  }
}
