import { type Answer, allow, ask, block, deny } from "../../contract/answers.ts";
import { lazy } from "../../lib/memo.ts";
import { findSecrets } from "../../lib/secrets/mask.ts";
import { positionAt } from "../../lib/text/text.ts";
import { summarise } from "../../sdk/call.ts";
import { type FeatureContext, probeSession } from "../../sdk/feature.ts";
import { notePass } from "../approvals/api.ts";
import { type Caller, type Finding, type Judgement, judge, ruleNamed, unsavedFindings } from "./judge.ts";
import { verdictFor } from "./policy.ts";
import { keysFor } from "./questions.ts";
import { answeredIn, closeAsked, openQuestions } from "./remembered.ts";
import { harmlessParts } from "./secrets/index.ts";

const once = lazy(() => import("./once.ts"));
const timeline = lazy(() => import("../timeline/api.ts"));

type CallContext = FeatureContext<"PreToolUse" | "PreSkillShellCommand">;

const reasonFor = ({ message, instead, rule }: Finding): string =>
  `${message}${instead ? `\n${instead}` : ""} (${rule})`;

/** Gives a finding if the timeline cannot save what the call puts at stake. */
async function uncoveredWork(
  context: CallContext,
  { atStake: paths, questions }: Judgement,
  { answered }: Caller,
): Promise<Finding[]> {
  if (!paths.length || context.session.id === probeSession) return [];
  const keyOf = (path: string): string => keysFor("files.unsaved", [path]).join();
  const unsaved = (await (await timeline()).uncovered(context, paths)).filter(
    ({ path }) => !answered().has(keyOf(path)),
  );
  for (const { path } of unsaved) questions.push(keyOf(path));
  return unsavedFindings(
    unsaved.map(({ path }) => path),
    unsaved[0]?.why,
    context,
  );
}

/** No user's pass lifts what the managed layer denies. */
async function isDeniedByManaged(context: CallContext): Promise<boolean> {
  const { call, cwd, env, dirs, project, policy } = context;
  if (!policy.managed) return false;
  const workspace = { cwd, env, dirs, project, policy: policy.managed, config: policy.managed.config };
  return (await judge(call, workspace)).verdict === "deny";
}

/** `canAsk` is false for an event that has no way to put a question. */
export async function answerCall(context: CallContext, canAsk: boolean): Promise<Answer<"deny" | "ask" | "allow">[]> {
  const { call, dirs, cwd, session } = context;
  const who = session.id === probeSession ? undefined : { host: session.host, session: session.id };
  // A skill's command has no end that a hook is told of.
  const isUnseen = context.event.hook_event_name === "PreSkillShellCommand" && session.replaces === "successes";
  const caller = {
    who,
    replaces: isUnseen ? ("nothing" as const) : session.replaces,
    answered: lazy(() => answeredIn(context)),
  };
  const judgement = await judge(call, context, caller);
  const { verdict, findings, questions, allowedBy } = judgement;
  if (verdict !== "deny") findings.push(...(await uncoveredWork(context, judgement, caller)));
  if (!findings.length)
    return allowedBy && canAsk ? [allow(allowedBy.reason ?? "A rule allows this call.", allowedBy.id)] : [];

  const reasons = findings.map(reasonFor);
  // No pass lets an agent at Tenterhook's own controls: a person can run those commands directly.
  const passable =
    who &&
    findings.some(({ rule }) => rule !== "guard.syntax") &&
    !findings.some((each) => each.verdict === "deny" && each.rule.startsWith("self.")) &&
    !(await isDeniedByManaged(context));
  if (passable) {
    const { codeFor, usePass, noteRefusal } = await once();
    const code = codeFor(
      cwd,
      call.tool,
      call.kind === "shell" ? call.command : call.input,
      findings.map(({ rule }) => rule),
    );
    if (usePass(dirs, code)) {
      notePass(call, reasons.join("\n"), findings.map(({ rule }) => rule).join());
      closeAsked(context, call, false);
      return [];
    }
    if (canAsk && session.canAsk && questions.length) openQuestions().set(call, questions);
    const noted = await noteRefusal(dirs, {
      code,
      at: Date.now(),
      cwd,
      summary: summarise(call),
      reason: reasons.join("\n"),
    });
    if (noted && (verdict === "deny" || !canAsk || !session.canAsk || !session.attended))
      reasons[reasons.length - 1] +=
        `\nThe user can let this exact call through once by running \`tenterhook allow ${code}\` in their own terminal.`;
  }
  const refusedReads = findings.flatMap(({ rule, verdict, paths = [] }) =>
    rule === "secrets.read" && verdict === "deny" ? paths : [],
  );
  return [
    ...findings.map(({ verdict, rule }, at) => (verdict === "ask" && canAsk ? ask : deny)(reasons[at] ?? "", rule)),
    ...(await harmlessParts(refusedReads, context)).map((part) => ({ ...deny(part), unlogged: true })),
  ];
}

// People write of short passwords in prompts, as examples and for tests, far more often than they paste real ones.
const minPastedLength = 20;

/** The reason names neither the credential nor the string, since it goes into the log. */
export async function answerPrompt(
  prompt: string,
  context: FeatureContext<"UserPromptSubmit">,
): Promise<Answer<"block"> | undefined> {
  const { config, dirs, cwd } = context;
  const fold = (text: string): string => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ");
  const forbidden = config.guard?.forbidden ?? [];
  const folded = forbidden.length ? fold(prompt) : "";
  const entry = forbidden.findIndex((text) => folded.includes(fold(text)));
  if (entry >= 0)
    return block(
      `This prompt was not sent: it holds entry ${entry + 1} of guard.forbidden. (policy.forbidden)`,
      "policy.forbidden",
    );

  const rule = ruleNamed("secrets.prompt");
  const secret = (verdictFor(rule, context) ? await findSecrets(prompt) : []).find(
    ({ name, start, end }) => end - start >= minPastedLength || name === "url-password",
  );
  if (!secret) return undefined;
  const { codeFor, usePass, noteRefusal } = await once();
  const code = codeFor(cwd, prompt);
  if (usePass(dirs, code)) return undefined;
  const reason = `This prompt was not sent: line ${positionAt(prompt, secret.start).line} holds a credential (${secret.name}).\n${rule.instead} (${rule.id})`;
  const noted = await noteRefusal(dirs, { code, at: Date.now(), cwd, summary: "A prompt", reason });
  return block(noted ? `${reason}\nTo send it as it is, run \`tenterhook allow ${code}\` first.` : reason, rule.id);
}
