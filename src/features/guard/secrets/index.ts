// The guard's second look at a call, by secrets' values. exposure.ts has judged its files by their names.
// env-files.ts and key-files.ts take back what shows no secret, leaks.ts stops secrets that are going out, and prints.ts
// stops plain prints where the host cannot have the output masked. Each is loaded only for a call that it may concern.

import { lazy } from "../../../lib/memo.ts";
import { secretKind } from "../../../lib/secrets/paths.ts";
import type { Hit } from "../hit.ts";
import { postsForOthers } from "./posts.ts";
import { isMasked, type SecretScene } from "./scene.ts";

const envFiles = lazy(() => import("./env-files.ts"));
const keyFiles = lazy(() => import("./key-files.ts"));
const leaks = lazy(() => import("./leaks.ts"));
const prints = lazy(() => import("./prints.ts"));

async function showsNoSecret(found: Hit, scene: SecretScene): Promise<boolean> {
  const kinds = found.rule.startsWith("secrets.") ? (found.paths ?? []).map((path) => secretKind(path)) : [];
  if (kinds.includes("env")) return (await envFiles()).isHarmless(found, scene);
  return kinds.includes("key") && (await keyFiles()).keepsKeysUnseen(found, scene);
}

function maySend({ call, analysis, targets }: SecretScene): boolean {
  return (
    call.kind === "mcp" ||
    targets.some(({ effect }) => effect.kind === "write") ||
    analysis.commands.some(
      (command) =>
        /^(gh|glab)$/.test(command.program) ||
        (command.program === "git" && command.args.some((arg) => /^(commit|push|tag|notes)$/.test(arg))) ||
        postsForOthers(command),
    )
  );
}

function mayPrintUnmasked(scene: SecretScene): boolean {
  const { analysis, workspace, replaces } = scene;
  if (workspace.config.masking?.enabled === false) return false;
  return replaces === "nothing" || analysis.commands.slice(0, 200).some((command) => !isMasked(command, scene));
}

/** The hits that stand, with those that only the values show. */
export async function reviewSecrets(hits: readonly Hit[], scene: SecretScene): Promise<Hit[]> {
  const standing: Hit[] = [];
  for (const found of hits) if (!(await showsNoSecret(found, scene))) standing.push(found);
  if (maySend(scene)) standing.push(...(await (await leaks()).leaksOf(scene)));
  if (mayPrintUnmasked(scene)) standing.push(...(await prints()).unmaskedPrints(scene));
  return standing;
}

/** What may be shown of the env files whose reading was refused. */
export async function harmlessParts(paths: readonly string[], workspace: SecretScene["workspace"]): Promise<string[]> {
  const files = [...new Set(paths)].filter((path) => secretKind(path) === "env").slice(0, 3);
  const parts = await Promise.all(files.map(async (path) => (await envFiles()).harmlessPartOf(path, workspace)));
  return parts.filter((part) => part !== undefined);
}
