// What a name says that it does. Command lines, MCP tools and GraphQL mutations all name their actions with these words.

import { setOf } from "../../shell/options.ts";
import type { SimpleCommand } from "../../shell/types.ts";

const isOneOf =
  (words: string) =>
  (word: string): boolean =>
    setOf(words).has(word);

/** These destroy whatever they are applied to. */
export const isStrongVerb = isOneOf(`delete destroy drop purge wipe truncate terminate erase nuke teardown deprovision
  obliterate expunge flushall flushdb undeploy unpublish decommission deleteall dropall dropdb
  destroyall purgeall shred zap cleanse destruct`);

/** These destroy some things, and only tidy or detach others. */
export const isWeakVerb = isOneOf("remove rm rmi del rb reset clear flush prune revoke empty unset deregister yank");

/** These take a resource out of use, or replace it with a blank one. */
export const isWithdrawingVerb =
  isOneOf(`disable deactivate suspend detach disassociate unregister unenroll abandon rotate
  regenerate recreate reinit reinitialize reimage expire discard forget evict overwrite unprotect seal retire reinstall uninstall format
  transfer backtrack rekey`);

export const isReadingVerb = isOneOf(`list ls describe show get find help search query read tail wait info status view
  inspect preview check count fetch lookup logs log open plan explain validate estimate simulate download export pull
  cancel undelete undo recover can is has whoami watch diff history`);

const singular = (word: string): string => word.replace(/ies$/, "y").replace(/(?<=x|ch|ss)es$|(?<!s)s$/, "");

const isNoun = (words: string) => (word: string) => setOf(words).has(word) || setOf(words).has(singular(word));

/** These hold data that exists nowhere else. */
export const isStoreNoun = isNoun(`database db table collection dataset keyspace volume vol disk bucket snapshot backup
  cluster instance vm droplet tenant user account customer zone domain topic queue stream pool realm vault mailbox
  warehouse filesystem datastore partition shard subvolume lun everything`);

const isSharedNoun = isNoun(`project schema index indices storage server machine app application site service stack
  environment deployment namespace repo repository registry org organization team workspace member subscription dns record
  secret key credential certificate pipeline workflow release data share function gateway network drive channel object
  blob artifact dashboard tablespace journal ledger principal princ`);

/** These hold data, or serve other people. */
export const isHeavyNoun = (word: string): boolean => isStoreNoun(word) || isSharedNoun(word);

/** These are put back in a moment, or belong to a tool's own scratch state. */
const isLightNoun = isNoun(`label reaction assignee reviewer watcher star tag cache breakpoint cookie tab session draft
  line symbol text element node layer shape annotation highlight selection cell row column paragraph slide todo
  reminder timer filter observation relation console mock route listener pending temp tmp cart
  transient alias bookmark snippet shortcut theme lock`);

/** The words of a name in any style: `deleteVolume`, `delete_project`, `apps:destroy`. */
export const wordsIn = (name: string): string[] =>
  name
    .slice(0, 200)
    .replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z])/g, "$1$3 $2$4")
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Boolean);

/** The verb and the noun of a word such as `delzone`, `userdel` or `dropindex`, or else the word alone. */
export function unglued(word: string): string[] {
  const verbs = "delete|del|destroy|drop|remove|rm|purge|wipe|flush|erase";
  const [, verb, noun = ""] = word.match(`^(${verbs})(\\w+)$`) ?? [];
  if (verb && isHeavyNoun(noun) && !isStrongVerb(word)) return [verb, noun];
  const [, first = "", last] = word.match(`^(\\w+?)(${verbs})$`) ?? [];
  return last && isHeavyNoun(first) ? [first, last] : [word];
}

/** Whether only a label, a cache or the like is named. In `project_label`, the last noun is the object. */
export const namesLightThing = (words: readonly string[]): boolean => {
  const end = words.findIndex((word) => /^(from|by|for|in|of|on)$/.test(word));
  return isLightNoun(
    (end < 0 ? words : words.slice(0, end)).findLast((word) => isLightNoun(word) || isHeavyNoun(word)) ?? "",
  );
};

/** Whether the name of a tool, a mutation or an action says that it destroys something of worth. */
export function saysItDestroys(name: string): boolean {
  const words = wordsIn(name);
  const at = words.findIndex((word) => isStrongVerb(word) || isWeakVerb(word));
  const verb = words[at] ?? "";
  const before = words.slice(0, at);
  const isOtherAction = (word: string): boolean =>
    isReadingVerb(word) || /^(create|add|set|drag|soft|restore)$/.test(word);
  if (at < 0 || words.includes("drag") || (before.some(isOtherAction) && before.at(-1) !== "and")) return false;
  if (namesLightThing(words) || /^(protection|preview|status|down)$/.test(words.at(-1) ?? "")) return false;
  return (isStrongVerb(verb) && verb !== "drop") || words.some((word) => isHeavyNoun(word) || word === "all");
}

const production = /(?<![a-z]|non-?|pre-?)(prod|production|prd)(db)?(?![a-z])/i;

/** A name such as `shop_test`, `tmp-1` or `compose.e2e.yml`, which people give to what they mean to throw away. */
export const isScratchName = (name: string): boolean =>
  !production.test(name) &&
  wordsIn(name).some((word) =>
    /^(test(s|ing|db)?|te?mp(db)?|scratch|e2e|ci|probe|repro|smoke|throwaway)\d*$/.test(word),
  );

/** A word of the command, a variable that it is given or the machine that it runs on is named for production. */
export const namesProduction = ({ program, args, vars, elsewhere = "" }: SimpleCommand): boolean =>
  [program, elsewhere, ...args.slice(0, 50), ...Object.values(vars)].some(
    (word) => word.length < 300 && !/\s/.test(word) && production.test(word),
  );
