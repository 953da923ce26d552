// What a `chmod` gives to people other than a file's owner.

import type { SimpleCommand } from "../../shell/types.ts";

const bitsOf = (letters: string): number =>
  (/[rugo]/.test(letters) ? 4 : 0) | (letters.includes("w") ? 2 : 0) | (/x/i.test(letters) ? 1 : 0);

/** The permission bits that the command sets for the group and for others. Undefined if it is no `chmod` with a plain mode. */
export function bitsGranted({ program, args }: SimpleCommand): number | undefined {
  const mode = program === "chmod" ? (args.find((arg) => arg[0] !== "-") ?? "") : "";
  if (/^[0-7]{1,4}$/.test(mode)) return Number.parseInt(mode, 8) & 0o77;
  if (!/^([ugoa]*[-+=][-+=rwxXstugo]*(,|$))+$/.test(mode.slice(0, 40))) return undefined;
  let bits = 0;
  for (const clause of mode.split(",")) {
    const who = clause.match(/^[ugoa]+/)?.[0] ?? "a";
    const given = bitsOf(clause.match(/(?<=[+=])\w*/g)?.join("") ?? "");
    bits |= (/[ga]/.test(who) ? given << 3 : 0) | (/[oa]/.test(who) ? given : 0);
  }
  return bits;
}
