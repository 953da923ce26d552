import { managedDir } from "../../config/managed.ts";
import { allFacts } from "../../hosts/facts.ts";
import { folderOf, modFolder, patternOf } from "../../hosts/paths.ts";
import { resolvePath } from "../../lib/paths.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { setOf } from "../../shell/options.ts";
import type { SimpleCommand } from "../../shell/types.ts";
import { type Hit, hit } from "./hit.ts";
import { covers, isDeep, real, realFolder, shown, type Target, tempAround, within } from "./places.ts";
import type { RuleId } from "./rules/index.ts";

const hostSettings = allFacts.flatMap(
  ({ userFolder, projectFolder, protectedSettings: { user, project, anywhere = [] } }) => [
    ...user.map((name) => `${userFolder.name}/${name}`),
    ...project.map((name) => `${projectFolder}/${name}`),
    ...anywhere,
  ],
);
const settings = new RegExp(
  String.raw`/(${patternOf(hostSettings)}|\.tenterhook/(config[^/]*\.ya?ml|hooks(/.*)?))$`,
  "i",
);
const settingsFolder = new RegExp(
  `/\\.(tenterhook|${allFacts.map(({ userFolder }) => userFolder.name.slice(1)).join("|")})$`,
  "i",
);

/** Settings that a variable has moved, or that a link leads away from, as it does into a dotfiles repository. */
function settingsElsewhere({ env, dirs, project }: Workspace): string[] {
  const ofHosts = allFacts.flatMap((host) =>
    (["user", "project"] as const).flatMap((scope) =>
      [host.hookFile, ...host.protectedSettings[scope].filter((name) => !name.includes("*"))].map(
        (name) => `${folderOf(host, scope, env, project.root)}/${name}`,
      ),
    ),
  );
  return [...ofHosts, `${project.root}/.tenterhook/config.yaml`, `${dirs.config}/config.yaml`].map(realFolder);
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
  const found = (rule: RuleId, path: string): Hit => hit(rule, effect, shown(path, workspace), [path]);
  // A whole home is left to the rules on deletes and on secrets.
  const takesWhole = (folder: string): boolean =>
    isDeep(target) && covers(target, folder) && !covers(target, realFolder(dirs.home));

  const own = names.find(
    (path) =>
      inState(path, state, reading) || (!reading && (within(data, path) || within(realFolder(managedDir), path))),
  );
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
    // A committed entry runs this copy for someone who never ran `init`.
    (effect.kind === "write" && path.includes("/node_modules/tenterhook/dist/")) ||
    (within(config, path) && !within(`${config}/memory`, path)) ||
    (/\.(json|toml|yaml)$|\/skills\//.test(path) && settingsElsewhere(workspace).some((place) => within(place, path)));
  const changed = names.find(isSettings) ?? [config, realFolder(modFolder(workspace.env))].find(takesWhole);
  return changed ? found("self.settings", changed) : undefined;
}

/** Any program at all that is pointed at the state folder may read it. */
export function stateAccessBy(command: SimpleCommand, workspace: Workspace): Hit | undefined {
  const { program, args, cwd, elsewhere } = command;
  if (elsewhere || setOf("echo printf tenterhook").has(program)) return undefined;
  const state = realFolder(workspace.dirs.state);
  const mayName = (word: string): boolean => word.length < 4096 && /tenterhook/i.test(word);
  const named = args
    .filter(mayName)
    .map((word) => real(resolvePath(cwd, word.replace(/^(--?[\w-]+=|UNIX[\w-]*:|file:)/i, ""))));
  const path = [...(mayName(cwd) ? [realFolder(resolvePath(cwd, "."))] : []), ...named].find((each) =>
    inState(each, state, true),
  );
  return path ? { rule: "self.state", command, particulars: shown(path, workspace) } : undefined;
}
