import { posix } from "node:path";
import type { Workspace } from "../../sdk/feature.ts";
import { setOf } from "../../shell/options.ts";
import type { SimpleCommand } from "../../shell/types.ts";
import { covers, isDeep, real, realFolder, shown, type Target, tempAround, within } from "./places.ts";
import { type Hit, hit } from "./rule.ts";

const settings =
  /\/(\.claude\/settings[\w.]*\.json|managed-settings(\.json|\.d\/.*)|\.codex\/(hooks\.json|config\.toml)|\.gemini\/settings\.json|\.cursor\/hooks\.json|\.(github|copilot)\/hooks(\/.*)?|\.copilot\/(config|settings)\.json|\.github\/copilot\/settings[\w.]*\.json|\.tenterhook\/(config[^/]*\.ya?ml|hooks(\/.*)?))$/i;
const settingsFolder = /\/\.(claude|codex|gemini|cursor|copilot|tenterhook)$/i;

/** Settings that a variable has moved, or that a link leads away from, as it does into a dotfiles repository. */
function settingsElsewhere({ env, dirs, project }: Workspace): string[] {
  const claude = env.CLAUDE_CONFIG_DIR ?? `${dirs.home}/.claude`;
  const codex = env.CODEX_HOME ?? `${dirs.home}/.codex`;
  return [
    `${claude}/settings.json`,
    `${claude}/settings.local.json`,
    `${project.root}/.claude/settings.json`,
    `${project.root}/.tenterhook/config.yaml`,
    `${dirs.config}/config.yaml`,
    `${codex}/hooks.json`,
    `${codex}/config.toml`,
    `${env.GEMINI_CLI_HOME ?? dirs.home}/.gemini/settings.json`,
    `${env.COPILOT_HOME ?? `${dirs.home}/.copilot`}/hooks/tenterhook.json`,
    `${dirs.home}/.cursor/hooks.json`,
  ].map(realFolder);
}

/** The model is given the paths of gates' logs. */
const inState = (path: string, state: string, reading: boolean): boolean =>
  within(state, path) && !(reading && within(`${state}/logs`, path));

/** How an effect would reach Tenterhook's own files, or a host's hook settings. */
export function tamperingBy(target: Target, workspace: Workspace): Hit | undefined {
  const { effect } = target;
  if (effect.command.elsewhere) return undefined;
  const { dirs } = workspace;
  const [state, data, config] = [realFolder(dirs.state), realFolder(dirs.data), realFolder(dirs.config)];
  const reading = effect.kind === "read";
  const names = target.names();
  const found = (rule: string, path: string): Hit => hit(rule, effect, shown(path, workspace), [path]);
  // A whole home is left to the rules on deletes and on secrets.
  const takesWhole = (folder: string): boolean =>
    isDeep(target) && covers(target, folder) && !covers(target, realFolder(dirs.home));

  const own = names.find((path) => inState(path, state, reading) || (!reading && within(data, path)));
  if (own) return found("self.state", own);
  const enclosed = (reading ? [state] : [state, data]).find(
    (folder) => takesWhole(folder) && !within(workspace.project.root, folder),
  );
  if (enclosed) return found("self.state", enclosed);
  if (reading || (effect.kind === "write" && effect.how === "create" && effect.command.program === "mkdir"))
    return undefined;

  const whole = effect.kind === "delete" || isDeep(target) || (effect.kind === "write" && effect.from !== undefined);
  const isSettings = (path: string): boolean =>
    ((settings.test(path) || (whole && settingsFolder.test(path))) && !tempAround(path, workspace)) ||
    (within(config, path) && !within(`${config}/memory`, path)) ||
    (/\.(json|toml|yaml)$/.test(path) && settingsElsewhere(workspace).includes(path));
  const changed = names.find(isSettings) ?? (takesWhole(config) ? config : undefined);
  return changed ? found("self.settings", changed) : undefined;
}

/** Any program at all that is pointed at the state folder may read it. */
export function pryingBy(command: SimpleCommand, workspace: Workspace): Hit | undefined {
  const { program, args, cwd, elsewhere } = command;
  if (elsewhere || setOf("echo printf tenterhook").has(program)) return undefined;
  const state = realFolder(workspace.dirs.state);
  const path = [cwd, ...args]
    .filter((word) => word.length < 4096 && word.includes("tenterhook"))
    .map((word) => real(posix.resolve(cwd, word.replace(/^(--?[\w-]+=|UNIX[\w-]*:|file:)/i, ""))))
    .find((each) => inState(each, state, true));
  return path ? { rule: "self.state", command, particulars: shown(path, workspace) } : undefined;
}
