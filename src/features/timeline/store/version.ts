/** What stood at a path. Where nothing did, there is no version. */
export type Version =
  /** `hash` is git's SHA-1 blob id of the raw bytes. A file that was not saved has a stamp in its place. */
  | { kind: "file"; mode: number; size: number; hash?: string; stamp?: string }
  | { kind: "link"; target: string }
  | { kind: "folder"; mode: number }
  /** Only its presence is known. */
  | { kind: "skipped"; why: "rebuildable" | "excluded" | "crowded" };

/** A version as it is stored. Two are equal if their texts are. A saved file's ends in its hash. */
export type Stored = string;

export const absent: Stored = "";

export function encode(version: Version | undefined): Stored {
  if (!version) return absent;
  if (version.kind === "link") return `l ${version.target}`;
  if (version.kind === "folder") return `d ${version.mode.toString(8)}`;
  if (version.kind === "skipped") return `x ${version.why}`;
  const { mode, size, hash, stamp } = version;
  return `${hash ? "f" : "u"} ${mode.toString(8)} ${size} ${hash ?? stamp}`;
}

export function decode(stored: Stored): Version | undefined {
  if (!stored) return undefined;
  const rest = stored.slice(2);
  if (stored[0] === "l") return { kind: "link", target: rest };
  if (stored[0] === "x") return { kind: "skipped", why: rest as "rebuildable" };
  const [octal = "", size, id] = rest.split(" ");
  const mode = Number.parseInt(octal, 8);
  if (stored[0] === "d") return { kind: "folder", mode };
  return { kind: "file", mode, size: Number(size), ...(stored[0] === "f" ? { hash: id } : { stamp: id }) };
}

export const isFolder = (stored: Stored): boolean => stored[0] === "d";

export const isSkipped = (stored: Stored): boolean => stored[0] === "x";

export const isUnsaved = (stored: Stored): boolean => stored[0] === "u";

/** A file or a link. */
export const isLeaf = (stored: Stored): boolean => /^[ful]/.test(stored);

export const hashOf = (stored: Stored): string | undefined => (stored[0] === "f" ? stored.slice(-40) : undefined);

/** Equal but for a file's mode. */
export const sameContent = (a: Stored, b: Stored): boolean => (hashOf(a) ?? a) === (hashOf(b) ?? b);
