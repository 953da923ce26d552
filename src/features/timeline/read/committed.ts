import { dirname } from "node:path";
import { git } from "../../../lib/git/git.ts";
import { findRepo, type Repo } from "../../../lib/git/repo.ts";
import { pathFrom } from "../paths.ts";
import type { Site } from "../site.ts";
import { blobHash, readContent } from "../store/content.ts";
import type { Store } from "../store/database.ts";
import { decode, hashOf, type Stored } from "../store/version.ts";

const maxConvertedBytes = 2 ** 22;

/** By the top of the innermost repository that holds them. Paths in none are left out. */
export function byRepository(paths: Iterable<string>): Map<string, { repo: Repo; paths: string[] }> {
  const repos = new Map<string, Repo | undefined>();
  const groups = new Map<string, { repo: Repo; paths: string[] }>();
  for (const path of paths) {
    const folder = dirname(path);
    if (!repos.has(folder)) repos.set(folder, findRepo(folder));
    const repo = repos.get(folder);
    if (!repo) continue;
    if (!groups.has(repo.root)) groups.set(repo.root, { repo, paths: [] });
    groups.get(repo.root)?.paths.push(path);
  }
  return groups;
}

/** Whether a version is this blob, as it is or after git's conversion of line ends. */
export function isBlob(store: Store, stored: Stored, id: string): boolean {
  if (hashOf(stored) === id) return true;
  const version = decode(stored);
  const bytes = version?.kind === "file" && version.size > maxConvertedBytes ? undefined : readContent(store, stored);
  if (!bytes) return false;
  const idOf = (content: Buffer): string =>
    blobHash(content.length, id.length > 40 ? "sha256" : "sha1")
      .update(content)
      .digest("hex");
  return idOf(bytes) === id || idOf(Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1")) === id;
}

/** For each name, such as `HEAD:a.js` or a hash, the id of that blob if the repository has it. */
async function blobsNamed(
  names: readonly string[],
  cwd: string,
  { env, signal }: Site,
): Promise<(string | undefined)[]> {
  const stdin = names.map((name) => `${name.includes("\n") ? "" : name}\n`).join("");
  const output = await git(["cat-file", "--batch-check"], { cwd, env, signal, stdin }).catch(() => "");
  const lines = output.split("\n");
  return names.map((_, at) => lines[at]?.match(/^([\da-f]{40,64}) blob \d+$/)?.[1]);
}

/** By path, the blob that HEAD has there. */
export async function blobsAtHead(site: Site, paths: Iterable<string>): Promise<Map<string, string>> {
  const blobs = new Map<string, string>();
  for (const [root, group] of byRepository(paths)) {
    const ids = await blobsNamed(
      group.paths.map((path) => `HEAD:${pathFrom(root, path)}`),
      root,
      site,
    );
    for (const [at, path] of group.paths.entries()) if (ids[at]) blobs.set(path, ids[at]);
  }
  return blobs;
}

/** The paths whose given version their repository has nowhere: not in a commit, the stash or the index. */
export async function notInGit(
  store: Store,
  site: Site,
  files: readonly [path: string, version: Stored][],
): Promise<Set<string>> {
  const versions = new Map(files);
  const unsaved = new Set(versions.keys());
  for (const [root, { paths }] of byRepository(versions.keys())) {
    const ids = await blobsNamed(
      paths.map((path) => hashOf(versions.get(path) ?? "") ?? ""),
      root,
      site,
    );
    for (const [at, path] of paths.entries()) if (ids[at]) unsaved.delete(path);
    const rest = paths.filter((path) => unsaved.has(path));
    // A checkout has just moved HEAD, and then the commit before it had the version.
    for (const commit of rest.length ? ["HEAD", "HEAD@{1}"] : []) {
      const blobs = await blobsNamed(
        rest.map((path) => `${commit}:${pathFrom(root, path)}`),
        root,
        site,
      );
      for (const [at, path] of rest.entries())
        if (blobs[at] && isBlob(store, versions.get(path) ?? "", blobs[at])) unsaved.delete(path);
    }
  }
  return unsaved;
}
