import { isOlder, unknownEventsIgnoredSince } from "../../contract/versions.ts";
import { allFacts, type HostFacts, hostNames } from "../../hosts/facts.ts";
import { nearest } from "../../lib/text/suggest.ts";
import { clip } from "../../lib/text/text.ts";
import { beforeBash, guard, on } from "../examples.ts";
import { valueOfKey } from "../file.ts";
import { quote } from "../questions.ts";
import { defineRule, rewrite } from "../rule.ts";

/** The host's own name for the event that another host calls `name`. */
function translated(name: string, host: HostFacts): string | undefined {
  const meant = allFacts.flatMap(({ events }) => events.get(name) ?? [])[0];
  return meant && [...host.events].find(([, event]) => event === meant)?.[0];
}

const likely: [RegExp, string][] = [
  [/^(pre|before).*(tool|edit|write|bash|command|commit|push|file|read)/i, "PreToolUse"],
  [/^(post|after|on).*(tool|edit|write|bash|command|commit|save|file)/i, "PostToolUse"],
  [/prompt/i, "UserPromptSubmit"],
  [/start|init/i, "SessionStart"],
  [/session|exit/i, "SessionEnd"],
  [/stop|complete|finish|response/i, "Stop"],
];

const letters = (name: string): string => name.replace(/[-_ ]/g, "").toLowerCase();

export default defineRule({
  id: "unknown-event",
  severity: "error",
  summary: "The host has no event of this name",
  hosts: hostNames,
  faulty: on("preToolUse", guard, "Bash"),
  fixed: beforeBash(guard),
  *file(file, { version }) {
    const { dialect } = file;
    const names = [...dialect.events.keys()];
    for (const key of file.events) {
      const name: string = key.value;
      const holdsHooks = valueOfKey(key)?.children?.some(({ type }) => type === "object" || type === "property");
      if (
        dialect.events.has(name) ||
        (/^[_/$#]|^(description|enabled|disabled|notifications)$/.test(name) && (!holdsHooks || /^\W|^_/.test(name)))
      )
        continue;
      const certain = names.find((known) => letters(known) === letters(name));
      const guess = likely.find(([pattern]) => pattern.test(name))?.[1] ?? "";
      const meant =
        certain ?? translated(name, dialect) ?? nearest(clip(name, 60), names) ?? translated(guess, dialect);
      const voids = dialect.name === "claude" && version && isOlder(version, unknownEventsIgnoredSince);
      const free = certain && !file.events.some(({ value }) => value === certain);
      yield {
        at: key,
        message: `${dialect.title} has no event ${quote(name)}, so ${voids ? `version ${version} drops the whole file` : "these hooks never run"}.`,
        fix: meant ? `Did you mean "${meant}"?` : `Use one of ${names.join(", ")}.`,
        repair: free ? rewrite(file, key, JSON.stringify(certain)) : undefined,
      };
    }
  },
});
