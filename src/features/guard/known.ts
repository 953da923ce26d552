import { statOf } from "../../lib/fs/files.ts";
import { knownValues, lookFurther, type SecretSources } from "../../lib/secrets/known.ts";
import type { KnownValue } from "../../lib/secrets/search.ts";
import type { Workspace } from "../../sdk/feature.ts";
import { entriesUnder } from "../../shell/glob.ts";
import { filesFitting } from "./patterns.ts";

type Place = Omit<Workspace, "policy">;

const refreshEveryMs = 2000;

/** The files that `guard.secrets` names, and those in the folders that it names. */
export const declaredSecrets = (workspace: Place): string[] =>
  filesFitting(workspace.config.guard?.secrets ?? [], workspace).flatMap((path) =>
    statOf(path)?.isDirectory() ? entriesUnder(path, 20).map((entry) => entry.path) : path,
  );

function sourcesOf(workspace: Place): SecretSources {
  const { env, cwd, dirs, project, config } = workspace;
  return {
    env,
    cwd,
    home: dirs.home,
    root: project.root,
    mainRoot: project.key,
    patterns: config.guard?.secrets ?? [],
    declaredFiles: () => declaredSecrets(workspace),
    ignored: config.masking?.ignore ?? [],
  };
}

export const valuesIn = (workspace: Place): KnownValue[] => knownValues(sourcesOf(workspace));

export const refresh = (workspace: Place): void => void lookFurther(sourcesOf(workspace), refreshEveryMs);
