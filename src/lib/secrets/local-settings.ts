// A program's settings hold real passwords when they are kept out of git, and made-up ones when they are committed.

import { dirname } from "node:path";
import { isInGitignore } from "../git/gitignore.ts";
import { secretsByFormat } from "./formats/index.ts";
import type { KnownValue } from "./search.ts";
import { secretsOfSetting } from "./settings.ts";

const settingsWord =
  /(^|[._-])(local|override|private|secrets?|credentials?|database|conf|config|(app)?settings|application|parameters|values|auth|mcp|profiles|compose|env|keys?|keystore|gradle|sentry)[._-]/;
const settingsType = /\.(json|ya?ml|toml|ini|properties|conf|cfg|config|xml|php|py)$/;

/** Whether a name in lower case is one that a program's settings go by. */
export const isSettingsName = (name: string): boolean =>
  /\.tfvars(\.json)?$/.test(name) || (settingsType.test(name) && settingsWord.test(name));

/** Other ignored folders hold what a build has copied from committed files. */
const privateFolder = /\/(\.(vscode|cursor|idea)|\.?(config|secrets?|private|local|instance))$/;

/** Claude Code puts its local settings into the user's own excludes, so their name is enough. */
export function isKeptOutOfGit(root: string, path: string): boolean {
  if (path.endsWith("/settings.local.json")) return true;
  const folder = dirname(path);
  return isInGitignore(root, path) && (privateFolder.test(folder) || !isInGitignore(root, folder, true));
}

/** These files also hold code and prose, so a value counts only if it has letters and digits, or a secret's shape. */
export const secretsOfLocalSettings = (text: string): KnownValue[] =>
  secretsByFormat(text, "likely").flatMap(({ name, start, end }) =>
    secretsOfSetting({ name: "password", value: text.slice(start, end) }, false).map((known) => ({
      ...known,
      onlyWhole: known.onlyWhole || name === "private-key",
    })),
  );
