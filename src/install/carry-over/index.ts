// What a project brings along when it moves to Tenterhook: Claude Code's `permissions.deny` for the guard, and the
// commands of its git hooks and Stop hooks for the gates. All of it is added to the config, and nothing old is removed.

import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isSeq, parseDocument } from "yaml";
import type { Config } from "../../config/types.ts";
import { readSettings, type SettingsFile } from "../../engine/settings-file.ts";
import { localSettings } from "../../hosts/claude/facts.ts";
import { claude } from "../../hosts/claude/index.ts";
import { parse } from "../../runtime/workspace.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { commandsOf } from "./commands.ts";
import type { Found } from "./found.ts";
import { husky, lefthook, preCommit } from "./git-hooks.ts";
import { deniedIn } from "./permissions.ts";
import { stopCommandsIn, stopHooks } from "./stop-hooks.ts";

export type { Found };

export interface CarryOver {
  /** The config with all of it. */
  text: string;
  carried: Found[];
  left: Extract<Found, { why: string }>[];
}

const projectSettings = ({ env, project }: Workspace): string => claude.settingsFile("project", env, project.root);

/** Personal settings are not read, since the config is committed. */
function findAll(workspace: Workspace): Found[] {
  const { root } = workspace.project;
  const settings = readSettings({ scope: "project", file: projectSettings(workspace) });
  return [
    ...(settings ? [...deniedIn(settings, workspace), ...stopHooks(settings)] : []),
    ...lefthook(root),
    ...husky(root),
    ...preCommit(root),
  ];
}

const typedIn = (line: string, workspace: Workspace): string[] =>
  commandsOf(line, workspace).flatMap(({ key, typed }) => (typed ? key : []));

/** The list of the config that it belongs in, and its item there. Undefined if the config has it already. */
function placeOf(
  found: Found,
  { gates = [], guard = {} }: Config,
  workspace: Workspace,
): [string[], unknown] | undefined {
  if ("list" in found) return guard[found.list]?.includes(found.path) ? undefined : [["guard", found.list], found.path];
  if ("rule" in found)
    return guard.rules?.some(({ id }) => id === found.rule.id) ? undefined : [["guard", "rules"], found.rule];
  if (!("gate" in found)) return undefined;
  const { gate } = found;
  const commands = typedIn(gate.run, workspace);
  if (gates.some(({ run = "", dir }) => dir === gate.dir && isDeepStrictEqual(typedIn(run, workspace), commands)))
    return undefined;
  let name = gate.name;
  for (let count = 2; gates.some((other) => other.name === name); count++) name = `${gate.name}-${count}`;
  return [["gates"], { ...gate, name }];
}

function withItem(text: string, path: string[], item: unknown): string {
  const document = parseDocument(text);
  const list = document.getIn(path);
  if (isSeq(list)) list.add(document.createNode(item));
  else {
    // A key that was left without a value cannot be added to.
    if (document.has(path[0]) && !document.get(path[0])) document.delete(path[0]);
    document.setIn(path, document.createNode(list ? [list, item] : [item]));
  }
  const written = document.toString({ lineWidth: 0, flowCollectionPadding: false });
  return text.includes("\r\n") ? written.replace(/\r?\n/g, "\r\n") : written;
}

/** Adds what the project has to the text of its config. An item that would make the config invalid is left. */
export async function carryOver(config: string, workspace: Workspace): Promise<CarryOver> {
  const result: CarryOver = { text: config, carried: [], left: [] };
  const read = (text: string) => parse(text, "config.yaml", "project");
  let current = (await read(config)).layer?.all;
  if (!current || parseDocument(config).errors.length) return result;
  for (const found of findAll(workspace)) {
    if ("left" in found) result.left.push(found);
    const place = placeOf(found, current, workspace);
    if (!place) continue;
    const text = withItem(result.text, ...place);
    const { layer, problems } = await read(text);
    if (layer) {
      [result.text, current] = [text, layer.all];
      result.carried.push(found);
    } else result.left.push({ from: found.from, left: JSON.stringify(place[1]), why: problems[0]?.message ?? "" });
  }
  return result;
}

export interface Doubled {
  file: string;
  command: string;
  gate: string;
}

/** The Stop hooks, the user's too, that run what one of these gates runs. */
export function doubledHooks(gates: Config["gates"] = [], workspace: Workspace): Doubled[] {
  const shared = projectSettings(workspace);
  const files = new Set([claude.settingsFile("user", workspace.env, ""), shared, join(shared, "..", localSettings)]);
  return [...files]
    .flatMap((file): SettingsFile | [] => readSettings({ scope: "project", file }) ?? [])
    .flatMap((settings) =>
      stopCommandsIn(settings).flatMap((command) => {
        const runs = commandsOf(command, workspace).map(({ key }) => key);
        const gate = gates.find(({ run }) => {
          const keys = run ? typedIn(run, workspace) : [];
          return keys.length && keys.every((key) => runs.includes(key));
        });
        return gate ? [{ file: settings.file, command, gate: gate.name }] : [];
      }),
    );
}
