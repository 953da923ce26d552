import { withGetters } from "../../lib/getters.ts";
import { lazy } from "../../lib/memo.ts";
import { withoutPasswords } from "../../lib/secrets/arguments.ts";
import { clip, oneLine } from "../../lib/text/text.ts";
import type { Call } from "../../sdk/call.ts";
import type { Workspace } from "../../sdk/feature.ts";
import type { Session } from "../../sdk/hook.ts";
import { exists } from "../../shell/glob.ts";
import { patternIndex } from "../../shell/match.ts";
import { isSyntaxError } from "../../shell/syntax.ts";
import type { Analysis, SimpleCommand } from "../../shell/types.ts";
import type { Site } from "../timeline/api.ts";
import { isDisposable } from "./disposable.ts";
import { exposureOf } from "./exposure.ts";
import { type Hit, hit } from "./hit.ts";
import { isOnWhatLineMade } from "./line.ts";
import { lossesOf } from "./losses.ts";
import { mcpHits } from "./mcp.ts";
import { listed, type Target, targetOf } from "./places.ts";
import { isAllowedWhole, isWaived, policyHits, verdictFor } from "./policy.ts";
import { identityOf, keysFor, keysOfHit } from "./questions.ts";
import type { Rule, Scene } from "./rule.ts";
import { builtInRules, type RuleId } from "./rules/index.ts";
import { reviewSecrets } from "./secrets/index.ts";
import { stateAccessBy, tamperingBy } from "./self.ts";
import { analysisOf } from "./tools.ts";
import { rulesFitting } from "./user-rules.ts";

export interface Finding {
  rule: string;
  verdict: "ask" | "deny";
  /** What would be lost. */
  message: string;
  /** The safer way. */
  instead?: string;
  paths?: string[];
}

export interface Judgement {
  verdict: "pass" | "ask" | "deny";
  /** Strictest first. */
  findings: Finding[];
  /** Unsaved work that the call would delete or overwrite. */
  atStake: string[];
  /** The user's rule that approves the whole call. */
  allowedBy?: { id: string; reason?: string };
  analysis: Analysis;
  /** The keys under which a yes to this call's questions is remembered. */
  questions: string[];
}

/** The session that makes a call. */
export interface Caller {
  who: Scene["who"];
  replaces?: Session["replaces"];
  /** The keys of the questions that it has a yes to. */
  answered(): ReadonlySet<string>;
}

const maxFindings = 8;
const rulesFor = lazy(() =>
  patternIndex(
    builtInRules.toSorted((a, b) => Number(a.fallback ?? 0) - Number(b.fallback ?? 0)),
    ({ when = [] }) => when,
  ),
);
const ruleById = lazy(() => new Map(builtInRules.map((rule) => [rule.id, rule])));

export function ruleNamed(id: RuleId): Rule {
  const rule = ruleById().get(id);
  if (!rule) throw new Error(`there is no rule named ${id}`);
  return rule;
}

function subjectOf({ program, args, script, elsewhere }: SimpleCommand): string {
  const words = /^(sql|orm|sdk)$/.test(program)
    ? ""
    : clip(
        oneLine([program, ...withoutPasswords(program, args.slice(0, 30)).map((arg) => arg.slice(0, 200))].join(" ")),
        120,
      );
  return `${words ? `\`${words}\`` : "This"}${script ? ` in ${script}` : ""}${elsewhere ? ` on ${elsewhere}` : ""}`;
}

function findingOf(rule: Rule, verdict: Finding["verdict"], subject: string, particulars?: string): Finding {
  const loss = rule.loses.replace(/\{(.*)\}/, (_, general) => clip(particulars ?? general, 800));
  return { rule: rule.id, verdict, message: `${subject} would ${loss}.`, instead: rule.instead };
}

/** For work that no snapshot can hold. */
export function unsavedFindings(paths: readonly string[], why: string | undefined, workspace: Workspace): Finding[] {
  const rule = ruleNamed("files.unsaved");
  const verdict = why && verdictFor(rule, workspace);
  return verdict ? [findingOf(rule, verdict, "This", `${listed(paths, workspace)}: ${why}`)] : [];
}

/** A syntax error is for the agent to fix. Any other part that was not followed is for a person to judge. */
function problemFindings({ problems }: Analysis, workspace: Workspace): Finding[] {
  const unreadable = ruleNamed("guard.unreadable");
  const limit = problems.find((problem) => !isSyntaxError(problem));
  const rule = limit ? unreadable : ruleNamed("guard.syntax");
  const verdict = problems.length > 0 && verdictFor(unreadable, workspace) && verdictFor(rule, workspace);
  return verdict ? [findingOf(rule, verdict, "This", limit ?? problems[0])] : [];
}

async function commandHits(scene: Scene): Promise<Hit[]> {
  const hits: Hit[] = [];
  const tested = new Set<string>();
  for (const command of scene.analysis.commands) {
    const stateAccess = stateAccessBy(command, scene);
    if (stateAccess) hits.push(stateAccess);
    if (command.forksItself) hits.push({ rule: "system.fork-bomb", command });
    let isSettled = false;
    for (const { id, test, fallback } of rulesFor()(command)) {
      if (fallback && isSettled) break;
      // A test may ask git, and a loop repeats a command many times.
      const key =
        command.program === "git" ? JSON.stringify([id, command.cwd, command.args, command.vars, command.script]) : "";
      if (key && tested.has(key)) continue;
      tested.add(key);
      const found = test ? await test(command, scene) : true;
      // What a command would show says nothing of what it would delete.
      const isOnSecrets = id.startsWith("secrets.");
      isSettled ||= found !== undefined && !isOnSecrets;
      if (found && (isOnSecrets || !(isOnWhatLineMade(command, scene) || isDisposable(command, scene))))
        hits.push({ rule: id, command, ...(typeof found === "string" ? { particulars: found } : Object(found)) });
    }
  }
  return hits;
}

const maxTargets = 5000;
const maxPath = 4096;

function targetsOf({ effects, problems }: Analysis): Target[] {
  const targets = new Map<string, Target>();
  for (const effect of effects) {
    if (effect.kind !== "read" && effect.kind !== "write" && effect.kind !== "delete") continue;
    const { command, ...change } = effect;
    const key =
      effects.length > 1
        ? JSON.stringify([
            change,
            command.program,
            command.args[0],
            command.elsewhere,
            command.script,
            command.consumed,
          ])
        : "";
    if (effect.path.length > maxPath) problems.push(`it names a path of more than ${maxPath} characters`);
    else if (!targets.has(key)) targets.set(key, targetOf(effect));
    if (targets.size > maxTargets) {
      problems.push(`it names more than ${maxTargets} files`);
      break;
    }
  }
  return [...targets.values()];
}

/** The hits for files that the call would show, or tamper with. */
async function targetHits(
  targets: readonly Target[],
  workspace: Workspace,
): Promise<{ hits: Hit[]; opensSecret: boolean }> {
  const hits: Hit[] = [];
  const made = new Set<string>();
  let opensSecret = false;
  for (const target of targets) {
    const { effect, path } = target;
    // A file that the line itself makes holds nothing that the agent has not seen.
    const exposure = effect.kind === "read" && made.has(path) ? undefined : await exposureOf(target, workspace);
    const isTyped = /^(cat|echo|printf|tee)$/.test(effect.command.program);
    if (effect.kind === "write" && effect.how === "replace" && isTyped && !exists(path)) made.add(path);
    opensSecret ||= exposure?.rule === "policy.secrets" && effect.kind === "read";
    hits.push(...[tamperingBy(target, workspace), exposure].filter((each) => each !== undefined));
  }
  return { hits, opensSecret };
}

const downloadHits = ({ effects }: Analysis): Hit[] =>
  effects.flatMap((effect) => (effect.kind === "run" && effect.downloaded ? hit("download.run", effect) : []));

/** Each once, strictest first. Past the limit, only the first of each rule. */
function inOrder(findings: readonly Finding[]): Finding[] {
  const distinct = [...new Map(findings.map((finding) => [finding.rule + finding.message, finding])).values()];
  const ordered = distinct.sort((a, b) => Number(b.verdict === "deny") - Number(a.verdict === "deny"));
  return ordered.filter(({ rule }, at) => at < maxFindings || ordered.findIndex((other) => other.rule === rule) === at);
}

/** The timeline, which rules ask, goes by `resident` and `signal`. Making a signal costs as much as a verdict's rules. */
function sceneOf(site: Workspace & Site, analysis: Analysis, who: Scene["who"]): Scene {
  const { cwd, env, dirs, project, policy, config, resident } = site;
  const scene = { cwd, env, dirs, project, policy, config, resident, analysis, who, atStake: [] };
  return withGetters(scene, { signal: () => site.signal });
}

/** The guard's verdict on a call. It changes nothing. */
export async function judge(call: Call, workspace: Workspace, caller?: Caller): Promise<Judgement> {
  const analysis = analysisOf(call, workspace);
  const targets = targetsOf(analysis);
  const subject = { call, analysis, targets, workspace };
  const scene = sceneOf(workspace, analysis, caller?.who);
  const ofCommands = [...(await commandHits(scene)), ...(call.kind === "mcp" ? mcpHits(call, analysis) : [])];
  const { hits: ofTargets, opensSecret } = await targetHits(targets, workspace);
  const hits = [...ofCommands, ...ofTargets, ...downloadHits(analysis)];
  const losses = await lossesOf(targets, scene, call.kind === "shell");
  const own = rulesFitting(subject);
  const allows = own.map(({ rule }) => rule).filter(({ verdict }) => verdict === "allow" || verdict === "off");

  const findings: Finding[] = [];
  const questions: string[] = [];
  const isAnswered = (keys: string[]): boolean => {
    for (const key of keys) questions.push(key);
    return keys.length > 0 && keys.every((key) => caller?.answered().has(key));
  };
  const standing = await reviewSecrets(hits, { ...subject, replaces: caller?.replaces });
  for (const found of [...standing, ...losses.hits, ...policyHits(subject, losses)]) {
    const rule = ruleNamed(found.rule);
    const verdict = verdictFor(rule, workspace);
    if (!verdict || isWaived(found, verdict, allows, workspace)) continue;
    if (verdict === "ask" && isAnswered(keysOfHit(found))) continue;
    const by = found.rule === "download.run" ? "This" : subjectOf(found.command);
    findings.push({ ...findingOf(rule, verdict, by, found.particulars), paths: found.paths });
  }
  findings.push(...problemFindings(analysis, workspace));
  for (const { rule, paths, commands } of own) {
    const { id, verdict, reason = "A rule in the Tenterhook config covers this call." } = rule;
    const named = [...paths, ...commands.map(identityOf)];
    const keys = (): string[] => keysFor(id, named.length ? named : [JSON.stringify([call.tool, call.input])]);
    if (verdict === "deny" || (verdict === "ask" && !isAnswered(keys())))
      findings.push({ rule: id, verdict, message: reason });
  }

  // The words of a line that opens a user's secret may hold its content, so nothing else is said of that line.
  const secret = opensSecret ? findings.find(({ rule }) => rule === "policy.secrets") : undefined;
  const said = inOrder(
    secret ? [{ ...secret, message: secret.message.replace(/^`.*` (?=.*would)/, "This ") }] : findings,
  );
  const approving = allows.filter(({ verdict }) => verdict === "allow");
  return {
    verdict: said[0]?.verdict ?? "pass",
    findings: said,
    atStake: [...new Set([...scene.atStake, ...losses.atStake.flatMap(({ paths }) => paths)])],
    allowedBy: !findings.length && approving.length && isAllowedWhole(subject, approving) ? approving[0] : undefined,
    analysis: secret ? { commands: [], effects: [], problems: [] } : analysis,
    questions,
  };
}
