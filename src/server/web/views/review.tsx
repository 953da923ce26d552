import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { describeOutcome } from "../../../features/approvals/state.ts";
import type { Finding } from "../../../features/gates/table.ts";
import { andMore, clip, namesOutOf, oneLine } from "../../../lib/text/text.ts";
import { describeChanges, isUnfinished } from "../../../runs/report.ts";
import type { InboxItem } from "../../../runs/table.ts";
import type { RunReview, Undone } from "../../routes/runs.ts";
import { now } from "../api.ts";
import { markRead, needsReading } from "../attention.ts";
import { useData, useSender } from "../data.ts";
import { ChangedFile, Diff } from "../diff.tsx";
import { Ago, Badge, Code, Facts, Fields, Problem, Prose, Text } from "../parts.tsx";
import { Remark, Words } from "../words.tsx";
import { OrderButton, ReplyForm } from "./orders.tsx";

const signed = (sign: string, text: string | undefined): string[] => text?.split("\n").map((line) => sign + line) ?? [];

function FindingView({ of: { path, line, text, before, after } }: { of: Finding }): VNode {
  const lines = [...signed("-", before), ...signed("+", after)];
  return (
    <div>
      <Prose of={[path && (line ? `${path}:${line}` : path), text].filter(Boolean).join(": ")} />
      {lines.length > 0 && <Diff of={lines.join("\n")} />}
    </div>
  );
}

function Step({ run, step }: { run: string; step: RunReview["steps"][number] }): VNode {
  const { send, sending, problem } = useSender();
  const [result, setResult] = useState<Undone>();
  const changed = result && !result.done ? result.changedSince : [];
  const undo = async (): Promise<void> =>
    setResult(await send<Undone>(`runs/${run}/undo`, { step: step.id, force: changed.length > 0 }));
  const listed = (paths: string[]): string => namesOutOf(paths.slice(0, 5), paths.length);
  return (
    <div class="step">
      <div>
        <div class="what command">
          <Text of={clip(step.label, 200)} />
        </div>
        <Facts of={[namesOutOf(step.sample, step.files), <Ago at={step.at} />]} />
      </div>
      {step.undone || result?.done ? (
        <Badge of="undone" />
      ) : (
        <button type="button" class={changed.length ? "danger" : ""} disabled={sending} onClick={undo}>
          {changed.length ? "Undo anyway" : "Undo"}
        </button>
      )}
      <Problem
        of={
          changed.length
            ? `Changed since: ${listed(changed)}. The newer versions would be saved, and replaced.`
            : problem
        }
      />
      <Problem of={result?.missing.length ? `Not kept, and so not brought back: ${listed(result.missing)}.` : ""} />
    </div>
  );
}

/** The first files are open, as far as that stays a screen or two. */
const openLines = 60;

function Files({ item, review }: { item: InboxItem; review?: RunReview }): VNode {
  const { diffstat, files, filesChanged } = item;
  const patches = new Map(review?.patches.map(({ path, patch }) => [path, patch]));
  let lines = 0;
  return (
    <div>
      <h3>{describeChanges(item)}</h3>
      {diffstat.map((stat, place) => {
        lines += stat.added + stat.removed + 8;
        const startsOpen = lines <= openLines || (!place && lines < 5 * openLines);
        return <ChangedFile key={stat.path} stat={stat} patch={patches.get(stat.path)} startsOpen={startsOpen} />;
      })}
      <Prose of={[...(diffstat.length ? [] : files), ...andMore(filesChanged - files.length)].join("\n")} />
      {filesChanged > 0 && review?.missing && <Remark of={review.missing} />}
    </div>
  );
}

/** All of a result, with what needs the person first: its question, what weakened the checks, and the diff. */
export function Review({ item, canAct }: { item: InboxItem; canAct: boolean }): VNode {
  const { id, status, detail, question, findings, reason, gates, branch, worktree, commits, held, refused } = item;
  const [settled, setSettled] = useState(false);
  const { data: review, error } = useData<RunReview>(
    `runs/${encodeURIComponent(id)}/review`,
    settled ? "never" : "search",
  );
  // A result can arrive a moment before its run has ended, or has begun to listen.
  useEffect(() => setSettled(review !== undefined && (!review.refusal || now() - item.at > 60_000)), [review]);
  // The reason is often the start of the last words, which follow.
  const hasOwnReason = !oneLine(item.result).startsWith(reason.replace(/…$/, ""));
  const onMachine = item.machine && ` on ${item.machine}`;
  const reply = canAct && review && (review.refusal ? <Remark of={review.refusal} /> : <ReplyForm run={id} />);
  return (
    <>
      {question && (
        <div class="question">
          <h3>The agent asks</h3>
          <Words of={question} />
        </div>
      )}
      {question && reply}
      <Fields
        of={{
          Outcome: detail ? `${status}: ${detail}` : status,
          Gates: gates.map((gate) => `${gate.name}: ${gate.status}`).join("\n") || "None ran",
          Concerns: !findings.length && item.concerns.join("\n"),
          Proof: item.proof.join("\n"),
          Branch: branch,
          Commits: commits.map((commit) => `${commit.id.slice(0, 7)} ${commit.subject}`).join("\n"),
        }}
      />
      {canAct && isUnfinished(status) && review?.refusal === "" && <OrderButton run={id} action="resume" />}
      {findings.length > 0 && <h3>Needs review</h3>}
      {findings.map((finding) => (
        <FindingView of={finding} />
      ))}
      {findings.length > 0 && hasOwnReason && <Words of={`The agent's reason: ${reason}`} />}
      {status === "needs review" && (
        <Remark
          of={`If these changes are right, accept them${onMachine} with \`tenterhook check --accept ${id.slice(0, 8)}\`.`}
        />
      )}
      <Problem of={error} />
      <Files item={item} review={review} />
      {item.result !== question && <h3>The agent's last words</h3>}
      {item.result !== question && <Words of={item.result || "None."} />}
      {!question && reply}
      {held.length + refused.length > 0 && <h3>Held and refused calls</h3>}
      {held.map((call) => (
        <div>
          <Facts of={[<Badge of={call.state} />, describeOutcome(call)]} />
          <Code of={call.summary} />
        </div>
      ))}
      {refused.map((call) => (
        <div>
          <Facts of={[<Badge of="refused" />]} />
          <Code of={call.summary} />
          <Facts of={[call.reason]} />
        </div>
      ))}
      {Boolean(review?.steps.length) && <h3>Steps, the newest first</h3>}
      {review?.steps.map((step) => (
        <Step key={step.id} run={id} step={step} />
      ))}
      <Fields of={{ Project: item.project, Worktree: worktree, Run: id }} />
      {needsReading(item) && (
        <button type="button" class="minor" onClick={() => markRead(item)}>
          Mark as read
        </button>
      )}
    </>
  );
}
