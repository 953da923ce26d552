// Secrets that are known by their shape, or by the name that they are given to.

import { bytesOf } from "../bytes.ts";
import type { Secret } from "../search.ts";
import { assignments } from "./assignments.ts";
import type { Certainty } from "./finding.ts";
import { logins, urls } from "./logins.ts";
import { privateKeys } from "./private-keys.ts";
import { tokens } from "./tokens.ts";

/** Providers' tokens, private keys, passwords in URLs, and values that are given to a secret's name. */
export function secretsByFormat(text: string, certainty: Certainty = "sure"): Secret[] {
  const found: Secret[] = [];
  const bytes = bytesOf(text);
  tokens(text, bytes, found);
  privateKeys(text, found);
  urls(text, found, certainty === "possible");
  logins(text, found);
  assignments(text, bytes, found, certainty);
  return found;
}
