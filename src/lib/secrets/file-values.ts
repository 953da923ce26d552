// The secret values of one file, each with the name that its mask will have.

import { basename } from "node:path";
import { attempt } from "../errors.ts";
import { readText, stampOf, statOf } from "../fs/files.ts";
import { crypto } from "../hash.ts";
import { pathWithin } from "../paths.ts";
import { residentCache } from "../resident.ts";
import { maxFolders } from "./listings.ts";
import { secretsOfLocalSettings } from "./local-settings.ts";
import { isTestPath, secretKind } from "./paths.ts";
import type { KnownValue } from "./search.ts";
import { secretsOfFile, secretsOfProfile } from "./settings.ts";

const maxFileBytes = 2 ** 20;

/** The folders that a mask names a file from. */
interface Tops {
  home: string;
  root: string;
}

const fileValues = residentCache<KnownValue[]>("secrets.files", 3 * maxFolders);

/** A private key holds its public key, which certificates repeat. Tells whether a line of the key is only that. */
function publicPartsOf(path: string, text: string): (line: string) => boolean {
  if (!text.includes("PRIVATE KEY")) return () => false;
  const openSsh = attempt(() => readText(`${path}.pub`)) ?? "";
  const der = attempt(() => crypto().createPublicKey(text).export({ type: "spki", format: "der" }));
  return (line) => openSsh.includes(line) || Boolean(der?.includes(Buffer.from(line, "base64").subarray(-32)));
}

export type Role = "store" | "suspect" | "declared" | "settings" | "profile";

function readValues(path: string, role: Role, { home, root }: Tops): KnownValue[] {
  const stats = statOf(path);
  const kind = role === "suspect" ? secretKind(path) : role;
  // An env file can be a named pipe, which a read would wait on.
  if (!kind || !stats?.isFile() || stats.size > maxFileBytes) return [];
  // PowerShell writes UTF-16, whose ASCII reads as it should once the zeros and the byte order mark are gone.
  const text = (attempt(() => readText(path)) ?? "").replace(/^\uFFFD+|\0/g, "");
  if (role === "profile") return secretsOfProfile(text);
  const inHome = pathWithin(home, path);
  const shown = (role !== "store" && pathWithin(root, path)) || (inHome ? `~/${inHome}` : basename(path));
  const doubtful = (role === "suspect" || role === "settings") && isTestPath(shown);
  const named = kind === "env" || kind === "declared";
  const isPublic = publicPartsOf(path, text);
  return (role === "settings" ? secretsOfLocalSettings(text) : secretsOfFile(text, named))
    .filter(({ value }) => !isPublic(value))
    .map((known) => ({ ...known, doubtful, name: (named && known.name) || shown }));
}

export const valuesOf = (path: string, role: Role, tops: Tops): KnownValue[] =>
  fileValues(`${role}\0${tops.root}\0${path}`, stampOf(path), () => readValues(path, role, tops));
