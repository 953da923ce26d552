import { shortHash } from "../../../lib/hash.ts";
import { contentId, isFollowed, type Moment } from "../../timeline/api.ts";
import { gatesOf, type Site, type Subject } from "../gates.ts";
import { foldersOf, packageFolders, packagesStamp } from "./dependencies.ts";

/** A worktree at one moment of the timeline. */
export interface Mark {
  moment: Moment;
  /** Stands for all that a pass belongs to: the files, the env files and the installed packages. */
  key: string;
  /** Stands for the installed packages alone. */
  packages: string;
}

/** The folders of installed packages that the gates may use. */
export const installedIn = ({ project, config }: Site): string[] =>
  packageFolders(project.root, gatesOf(config).flatMap(foldersOf));

const packagesIn = (site: Site): string => packagesStamp(site.project.root, installedIn(site));

/** Undefined where the timeline does not follow the worktree. */
export async function markNow(site: Site): Promise<Mark | undefined> {
  if (!isFollowed(site)) return undefined;
  const [{ id, moment }, packages] = [await contentId(site), packagesIn(site)];
  return { moment, packages, key: shortHash(id + packages) };
}

export const contentKey = async (subject: Subject): Promise<string | undefined> =>
  subject.branch ? shortHash(subject.branch.commit + packagesIn(subject)) : (await markNow(subject))?.key;
