import { isRecord, shellQuote } from "../lib/text/text.ts";

// The entries that `init` writes into a host's settings, and the one test that tells them from the user's.
// The mod bundles this file, so it imports nothing of Node's.

/** How an entry delivers its event: by the shell relay, or by starting Node. */
export type Way = "relay" | "node";

/** The route of a PreToolUse entry whose work Claude Code's mod may do. */
export const directRoute = "claude:direct";

const missingText =
  "Tenterhook is registered here but not installed, so nothing is guarded. Install it and run `tenterhook init`.";
const missing = JSON.stringify({ systemMessage: missingText });

const ownRelay = '"${XDG_DATA_HOME:-$HOME/.local/share}/tenterhook/relay.sh"';

const withoutRuntime = (name: string): string =>
  /^sessionStart$/i.test(name) ? `{ echo ${shellQuote(missing)}; exit 0; }` : "exit 0";

/** The shell string that a host runs for a user who has run `init`. It is the same on every machine. */
export const relayCommand = (route: string, name: string): string =>
  `set -- ${route} ${name} ${ownRelay}; [ -r "$3" ] || ${withoutRuntime(name)}; . "$3"`;

/**
 * The shell string of a committed entry. For a user who never ran `init`, it takes the package in the nearest
 * `node_modules`, or else the command on the PATH.
 */
export function projectCommand(route: string, name: string): string {
  const start = route.startsWith("claude") ? '"${CLAUDE_PROJECT_DIR:-$PWD}/"' : '"$(pwd)/"';
  return [
    `set -- ${route} ${name} ${ownRelay} ${start}`,
    'while [ ! -r "$3" ] && [ "${4%/*}" != "$4" ]; do set -- "$1" "$2" "${4%/*}/node_modules/tenterhook/dist/hook.sh" "${4%/*}"; done',
    `[ -r "$3" ] || { command -v tenterhook >/dev/null && exec tenterhook hook --host "$1" --event "$2"; ${withoutRuntime(name)}; }`,
    '. "$3"',
  ].join("; ");
}

/**
 * What `node -e` runs for a committed entry that needs no `sh`: the user's runtime, or else the package in the nearest
 * `node_modules`. It holds no character that sh, cmd or PowerShell reads between double quotes.
 */
export const portableScript: string = [
  "const e=process.env,cli='/dist/cli.cjs'",
  "const homes=[e.XDG_DATA_HOME,e.LOCALAPPDATA+'/Programs',os.homedir()+'/.local/share']",
  "const files=homes.map(d=>d+'/tenterhook/current'+cli).filter(f=>path.isAbsolute(f))",
  "const found=[...files,...module.paths.map(d=>d+'/tenterhook'+cli)].find(f=>fs.existsSync(f))",
  "e.TENTERHOOK_ENTRY='project'",
  "if(found)require(found)",
  `else if(/^sessionStart/i.test(process.argv.at(-1)))console.log(JSON.stringify({systemMessage:'${missingText.replaceAll("`", "")}'}))`,
].join(";");

/** The route of the entries that `init --managed` writes. */
export const managedRouteOf = (host: string): string => `${host}:managed`;

export const isManagedRoute = (route: unknown): boolean => String(route).endsWith(":managed");

/** It reads no variable, so none can lead it elsewhere. */
export const managedCommand = (relay: string, route: string, name: string): string =>
  `set -- ${route} ${name} '${relay}'; . "$3"`;

const managedForm = /^set -- \w+:managed (\w+) '([^']*\/tenterhook\/relay\.sh)'; \. "\$3"$/i;

export const isManagedHandler = ({ command, args }: Record<string, unknown>): boolean =>
  Array.isArray(args) ? args.some(isManagedRoute) : managedForm.test(String(command));

/** The route of the entries that the package has as a plugin. */
export const pluginRoute = "claude:plugin";

export const pluginCommand = (name: string, route = pluginRoute): string =>
  `set -- ${route} ${name} "\${CLAUDE_PLUGIN_ROOT}/dist/hook.sh"; . "$3"`;

function isRelayCommand(command: string): boolean {
  const [, route, name] = command.match(/^set -- ([\w:]+) (\w+) /) ?? [];
  if (route === undefined || name === undefined) return false;
  return command === relayCommand(route, name) || command === projectCommand(route, name) || managedForm.test(command);
}

/** Only a handler that we would write ourselves is ours. One that merely mentions Tenterhook is the user's. */
export function wayOf(handler: unknown): Way | undefined {
  if (!isRecord(handler)) return undefined;
  const { command, args, url } = handler;
  // Version 0.1.0 wrote these for `--direct`. They are replaced.
  if (typeof url === "string") return /^http:\/\/127\.0\.0\.1:\d+\/tenterhook\/\w+$/.test(url) ? "relay" : undefined;
  if (typeof command !== "string") return undefined;
  if (isRelayCommand(command)) return "relay";
  const words = Array.isArray(args)
    ? args.map(String)
    : command
        .match(/^node (?:-e "(.*)" (tenterhook)|"(.*)") (hook) (--host) ([\w:]+) (--event) (\w+)$/)
        ?.slice(1)
        .filter(Boolean);
  const [cli = "", hook, hostFlag, , eventFlag] = words?.slice(-6) ?? [];
  const isInstalledCli = cli.replaceAll("\\", "/").toLowerCase().endsWith("/tenterhook/current/dist/cli.cjs");
  return (isInstalledCli || words?.at(-7) === portableScript) &&
    `${hook} ${hostFlag} ${eventFlag}` === "hook --host --event"
    ? "node"
    : undefined;
}

export const isOwnHandler = (handler: unknown): boolean => wayOf(handler) !== undefined;

/**
 * A copy of one of our Claude Code entries that takes another route, and with `event` one that is for another event.
 * Undefined for any other handler. A run's entries count, which put words of their own before the relay's.
 */
export function rerouted(
  handler: Record<string, unknown>,
  route: string,
  event?: string,
): Record<string, unknown> | undefined {
  const { command, args } = handler;
  if (Array.isArray(args))
    return (
      wayOf(handler) && {
        ...handler,
        args: [...args.slice(0, -5), "hook", "--host", route, "--event", event ?? args.at(-1)],
      }
    );
  const [, managedEvent = "", managedRelay] = String(command).match(managedForm) ?? [];
  if (managedRelay) return { ...handler, command: managedCommand(managedRelay, route, event ?? managedEvent) };
  const [, before = "", relay = "", name = ""] =
    String(command).match(/^(.*?)(set -- claude(?::mod|:direct|:project)? (\w+) .*)$/s) ?? [];
  // The mod gives the user's entry and the project's one form, so that the host runs them as one.
  const form = route === directRoute ? relayCommand : projectCommand;
  return isRelayCommand(relay) ? { ...handler, command: before + form(route, event ?? name) } : undefined;
}

/** An entry that the user wrote to run `tenterhook hook`. It is theirs, so `init` and `uninstall` leave it alone. */
export function runsHookByHand(handler: unknown): boolean {
  if (!isRecord(handler) || isOwnHandler(handler)) return false;
  const line = [handler.command, handler.args ?? []].flat().join(" ");
  return /(^|[\s"'/\\])(tenterhook(@\S+|\.cmd)?|cli\.cjs)["']?\s+hook(?![\w-])/.test(line);
}
