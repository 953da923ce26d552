// What a name says that it does. Command lines, MCP tools and GraphQL mutations all name their actions with these words.

import { setOf } from "../../shell/options.ts";

const isOneOf =
  (words: string) =>
  (word: string): boolean =>
    setOf(words).has(word);

/** These destroy whatever they are applied to. */
export const isStrongVerb = isOneOf(`delete destroy drop purge wipe truncate terminate erase nuke teardown deprovision
  obliterate expunge flushall flushdb undeploy unpublish decommission`);

/** These destroy some things, and only tidy or detach others. */
export const isWeakVerb = isOneOf("remove rm rmi del rb reset clear flush prune revoke empty unset deregister yank");

export const isReadingVerb = isOneOf(`list ls describe show get find help search query read tail wait info status view
  inspect preview check count fetch lookup logs log open plan explain validate estimate simulate download export pull
  cancel undelete undo recover can is has whoami watch diff history`);

const singular = (word: string): string => word.replace(/ies$/, "y").replace(/(?<=x|ch|ss)es$|(?<!s)s$/, "");

const isNoun = (words: string) => (word: string) => setOf(words).has(word) || setOf(words).has(singular(word));

/** These hold data, or serve other people. */
export const isHeavyNoun = isNoun(`project database db table schema collection index dataset keyspace volume disk
  bucket storage snapshot backup cluster instance server vm droplet machine app application site service stack
  environment deployment namespace repo repository registry account org organization team tenant workspace user member
  customer subscription domain zone dns record secret key credential certificate topic queue stream pool realm
  pipeline workflow release data everything warehouse vault share function gateway network drive mailbox channel object blob indices`);

/** These are put back in a moment, or belong to a tool's own scratch state. */
const isLightNoun = isNoun(`label reaction assignee reviewer watcher star tag cache breakpoint cookie tab session draft
  line symbol text element node layer shape annotation highlight selection cell row column paragraph slide todo
  reminder timer filter observation relation console mock route listener pending temp tmp cart`);

/** The words of a name in any style: `deleteVolume`, `delete_project`, `apps:destroy`. */
export const wordsIn = (name: string): string[] =>
  name
    .slice(0, 200)
    .replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z])/g, "$1$3 $2$4")
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Boolean);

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
