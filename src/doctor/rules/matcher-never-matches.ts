import { type Matcher, matcherMatches, parseMatcher, takesCondition } from "../../contract/matcher.ts";
import { events } from "../../contract/table.ts";
import { valueAt } from "../../lib/text/json-edit.ts";
import { boundedRegex } from "../../lib/text/regex.ts";
import { nearest } from "../../lib/text/suggest.ts";
import { beforeBash, guard, on } from "../examples.ts";
import type { Group } from "../model.ts";
import { matcherValues } from "../payload.ts";
import { quote } from "../questions.ts";
import { defineRule, type Report, rewrite } from "../rule.ts";
import { mayBacktrack, takesTool, toolMeant, toolNames } from "../tools.ts";

/** A part of a matcher that takes nothing, and what was clearly meant by it. */
interface Dead {
  part: string;
  why: string;
  meant?: string;
  /** `meant` is only another spelling. */
  certain?: boolean;
}

const ruleHint =
  'A matcher sees only the tool\'s name. Put the tool in "matcher", and a rule such as "Bash(git *)" or "Edit(*.ts)" in the handler\'s "if".';

function deadTool(part: string): Dead | undefined {
  if (toolNames.includes(part) || /^mcp__.+__./.test(part)) return undefined;
  if (part.startsWith("mcp__"))
    return { part, why: "is taken as a whole tool name", meant: `${part.replace(/_+$/, "")}__.*`, certain: true };
  const spelled = part.split(" ").map((word) => toolNames.find((tool) => tool.toLowerCase() === word.toLowerCase()));
  if (spelled.every(Boolean)) {
    const why = spelled.length > 1 ? "is taken as one name" : "differs in case from the tool's name";
    return { part, why, meant: spelled.join("|"), certain: true };
  }
  return {
    part,
    why: "is not the name of a tool",
    meant: toolMeant.get(part) ?? (part.length < 40 ? nearest(part, toolNames.slice(0, 11)) : undefined),
  };
}

function deadPattern(part: string): Dead | undefined {
  const fits = boundedRegex(part);
  if (!fits || part.includes("mcp") || toolNames.some(fits)) return undefined;
  const impossible =
    /[\s"'/=]|(?<!\?):|\\\./.test(part.replace(/\[[^\]]*\]/g, "")) ||
    toolNames.includes(part.match(/^\w+(?=\(|$)/)?.[0] ?? "");
  const fitsLowerCase = boundedRegex(part.replace(/(?<!\\)[A-Z]/g, (letter) => letter.toLowerCase()));
  const otherCase = /^[\^(]*[a-z]/.test(part) && toolNames.some((tool) => fitsLowerCase?.(tool.toLowerCase()));
  return impossible || otherCase ? { part, why: "is a regular expression that no tool's name fits" } : undefined;
}

function* onTools(group: Group, matcher: Matcher): Iterable<Report> {
  const written = group.matcher ?? "";
  const parts = matcher.kind === "names" ? matcher.names : (written.match(/(?:\([^()]*\)|[^|])+/g) ?? []);
  const dead = parts.flatMap((part) => (matcher.kind === "names" ? deadTool(part) : deadPattern(part)) ?? []);
  const all = dead.length === parts.length;
  // A dead name beside the living one does no harm, and may serve another version or host.
  const missed = dead.filter(
    ({ meant, certain }) =>
      all || matcher.kind === "regex" || (certain && meant?.split("|").some((tool) => !takesTool(group, tool))),
  );
  const [first] = missed;
  if (!first) return;
  const mayBeNew =
    matcher.kind === "names" && missed.some(({ part, meant }) => !meant && /^([A-Z][a-z]+){2,}$/.test(part));
  const joined = [...new Set(parts.map((part) => missed.find((one) => one.part === part)?.meant ?? part))].join("|");
  // With a pattern among them, the names would no longer be compared whole.
  const mended = parts.length > 1 && joined.includes("*") ? `^(${joined})$` : joined;
  const node = valueAt(group.node, "matcher");
  yield {
    message: `In the matcher, ${quote(first.part)} ${mayBeNew ? "is no tool that lint knows" : first.why}, so these hooks never run${all ? "" : " for it"}${mayBeNew ? " unless it is a new one" : ""}.`,
    fix: first.meant ? `Write "${mended}".` : ruleHint,
    severity: mayBeNew ? "warning" : undefined,
    repair:
      node && missed.every(({ certain }) => certain) ? rewrite(group.file, node, JSON.stringify(mended)) : undefined,
  };
}

export default defineRule({
  id: "matcher-never-matches",
  severity: "error",
  summary: "A matcher takes nothing, or not what it names",
  hosts: ["claude", "codex", "gemini", "cursor"],
  faulty: on("PreToolUse", guard, "bash"),
  fixed: beforeBash(guard),
  *group(group) {
    const { file, name, event, matcher: written } = group;
    if (!event || !written || mayBacktrack(written)) return;
    const onTool = takesCondition(event);
    const { tools, title } = file.dialect;
    if (tools) {
      const parts = written.split("|");
      const meant = parts.map((part) => (Object.hasOwn(tools, part) ? tools[part] : undefined));
      if (/tool/i.test(name) && meant.every(Boolean))
        yield {
          message: `${title} has no tool called ${quote(written)}, so these hooks never run.`,
          fix: `Write "${[...new Set(meant)].join("|")}".`,
        };
      return;
    }
    const matcher = parseMatcher(event, written);
    const values = matcherValues[event];
    const valuesHint = `${event} compares its matcher with "${events[event].matches}"${values ? `: ${values.join(", ")}` : ""}.`;
    if (matcher.kind === "all" || event === "FileChanged") return;
    if (matcher.kind === "invalid")
      yield {
        message: `The matcher ${quote(written)} is not a valid regular expression, so these hooks never run.`,
        fix: onTool ? ruleHint : valuesHint,
      };
    else if (onTool && matcher.kind === "regex" && written.includes("||"))
      yield {
        message: `The matcher ${quote(written)} is read as a regular expression, not as a condition, and its "||" makes it take every tool.`,
        fix: ruleHint,
      };
    else if (onTool) yield* onTools(group, matcher);
    else {
      const noNotification =
        event === "Notification" &&
        matcher.kind === "names" &&
        matcher.names.every((part) => !/^[a-z]+(_[a-z]+)+$/.test(part));
      if (!noNotification && (!values || values.some((value) => matcherMatches(event, written, value)))) return;
      const fix = noNotification ? "Use a notification type, such as permission_prompt or idle_prompt." : valuesHint;
      yield { message: `The matcher ${quote(written)} fits no ${event} event, so these hooks never run.`, fix };
    }
  },
});
