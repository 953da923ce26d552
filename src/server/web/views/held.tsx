import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { describeOutcome, isUntaken } from "../../../features/approvals/state.ts";
import type { HeldCall } from "../../../features/approvals/table.ts";
import { describeDiffstat } from "../../../lib/text/diffstat.ts";
import { folderName } from "../../../lib/text/text.ts";
import { now } from "../api.ts";
import { useData, useDraft, useSender } from "../data.ts";
import { ChangedFile, Diff } from "../diff.tsx";
import { Ago, Badge, Code, Facts, Problem, Prose, span, Text } from "../parts.tsx";

/** An answer does not read as done before the session has taken it. */
function Outcome({ of }: { of: HeldCall }): VNode {
  return (
    <>
      <Badge of={isUntaken(of) ? "not taken" : of.state} />{" "}
      {of.decidedBy || of.ran !== null ? <Text of={describeOutcome(of)} /> : <Text of={of.note} />}
    </>
  );
}

/** Reads the record until it is final, since the call's end comes after the answer. */
function FollowedOutcome({ id }: { id: string }): VNode {
  const [final, setFinal] = useState(false);
  const { data } = useData<HeldCall>(`approvals/${id}`, final ? "never" : "held");
  useEffect(() => setFinal(typeof data?.ran === "boolean"), [data?.ran]);
  return data && data.state !== "pending" ? <Outcome of={data} /> : <Badge of="closed" />;
}

function CallFacts({ call: { facts } }: { call: HeldCall }): VNode {
  const { gates, files, filesChanged, diff } = facts;
  const [state = "", ...concerns] = gates?.split("\n") ?? [];
  const [word] = state.match(/^(verified|not verified|needs review|refused|pending)/) ?? [];
  return (
    <>
      {gates && (
        <p>
          Gates: {word && <Badge of={word} />}
          <Text of={state.slice(word?.length)} />
        </p>
      )}
      {concerns.length > 0 && <Prose of={concerns.join("\n")} />}
      {files && (
        <details>
          <summary class="file">{describeDiffstat(files, filesChanged)}</summary>
          {files.map((stat) => (
            <ChangedFile key={stat.path} stat={stat} />
          ))}
        </details>
      )}
      {diff && <Diff of={diff} />}
    </>
  );
}

interface CardProps {
  call: HeldCall;
  waits: boolean;
  canDecide: boolean;
  /** The cards have just moved, and a second tap meant for another must not land here. */
  moving: boolean;
  onAnswered(card: HTMLElement): void;
}

function Card({ call, waits, canDecide, moving, onAnswered }: CardProps): VNode {
  const [answered, setAnswered] = useState(false);
  const [note, setNote] = useDraft(`deny ${call.id}`);
  const { send, sending, problem } = useSender();
  const card = useRef<HTMLElement>(null);

  async function decide(verb: "approve" | "deny"): Promise<void> {
    const body = { via: "page", note: verb === "deny" ? note : undefined };
    if (!(await send(`approvals/${call.id}/${verb}`, body)) || !card.current) return;
    setAnswered(true);
    card.current.querySelector<HTMLElement>(".outcome")?.focus({ preventScroll: true });
    onAnswered(card.current);
  }

  const open = waits && !answered;
  const { cause } = call.facts;
  return (
    <article class={`card held ${open ? "open" : ""}`} aria-label={`Held call ${call.id}`} ref={card}>
      <header>
        <h3>
          <Text of={folderName(call.project)} />
        </h3>
        <Facts of={[call.machine, <Ago at={call.at} />]} />
      </header>
      {cause && <Code of={cause} />}
      {cause && <Facts of={["That is part of:"]} />}
      <Code of={call.summary} />
      <Prose of={call.reason} />
      <CallFacts call={call} />
      <Facts of={[call.cwd, call.run ? `run ${call.run}` : `${call.host} ${call.session.slice(0, 8)}`]} />
      <form
        class="answer"
        onSubmit={(event) => {
          event.preventDefault();
          void decide("deny");
        }}
      >
        <p class="outcome" tabIndex={-1}>
          {open ? `With no answer, denied in ${span(call.expiresAt - now())}.` : <FollowedOutcome id={call.id} />}
        </p>
        {canDecide && (
          <fieldset class="actions" disabled={!open || moving} aria-busy={sending}>
            <input
              aria-label="Reason for a denial"
              placeholder="Reason, if you deny"
              maxLength={4000}
              value={note}
              onInput={(event) => setNote(event.currentTarget.value)}
            />
            <button type="submit" class="danger">
              Deny
            </button>
            <button type="button" class="primary" onClick={() => decide("approve")}>
              Approve
            </button>
          </fieldset>
        )}
      </form>
      {(open || problem.startsWith("Too late")) && <Problem of={problem} />}
    </article>
  );
}

const settleMs = 700;

/** After the person's own answer, the next card that waits is brought into view, clear of the tab bar. */
export function HeldCalls({
  calls,
  waiting,
  canDecide,
}: {
  calls: HeldCall[];
  waiting: Set<string>;
  canDecide: boolean;
}): VNode {
  const [moving, setMoving] = useState(false);
  function showNext(answered: HTMLElement): void {
    const before = scrollY;
    answered.parentElement
      ?.querySelector(`[aria-label="${answered.getAttribute("aria-label")}"] ~ .held.open`)
      ?.scrollIntoView({ block: "nearest" });
    if (scrollY === before) return;
    setMoving(true);
    setTimeout(setMoving, settleMs, false);
  }
  return (
    <>
      {calls.map((call) => (
        <Card key={call.id} call={call} waits={waiting.has(call.id)} {...{ canDecide, moving }} onAnswered={showNext} />
      ))}
    </>
  );
}
