import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { HeldCall } from "../../../features/approvals/table.ts";
import { messageOf } from "../../../lib/errors.ts";
import type { Me } from "../../routes/operations.ts";
import { api } from "../api.ts";
import type { Loaded } from "../data.ts";
import { Ago, Badge, Code, Empty, Facts, folderName, Prose, span, Text, Waiting } from "../parts.tsx";

function Card({ call, waits, canDecide }: { call: HeldCall; waits: boolean; canDecide: boolean }): VNode {
  const [answered, setAnswered] = useState<HeldCall>();
  const [sending, setSending] = useState(false);
  const [problem, setProblem] = useState("");
  const [note, setNote] = useState("");
  const outcome = useRef<HTMLParagraphElement>(null);
  const path = `approvals/${call.id}`;

  useEffect(() => {
    if (!waits) api<HeldCall>(path).then(setAnswered, () => {});
  }, [waits, path]);

  async function decide(verb: "approve" | "deny"): Promise<void> {
    if (sending) return;
    setSending(true);
    setProblem("");
    try {
      setAnswered(await api<HeldCall>(`${path}/${verb}`, verb === "deny" ? { note } : {}));
      outcome.current?.focus({ preventScroll: true });
    } catch (error) {
      setProblem(messageOf(error));
    }
    setSending(false);
  }

  const { state, decidedBy } = answered ?? call;
  const open = waits && state === "pending";
  return (
    <article class={`card held ${open ? "open" : ""}`} aria-label={`Held call ${call.id}`}>
      <header>
        <h3>
          <Text of={folderName(call.project)} />
        </h3>
        <Facts of={[call.machine, <Ago at={call.at} />]} />
      </header>
      <Code of={call.summary} />
      <Prose of={call.reason} />
      <Facts of={[call.cwd, `${call.host} ${call.session.slice(0, 8)}`]} />
      <form
        class="answer"
        onSubmit={(event) => {
          event.preventDefault();
          void decide("deny");
        }}
      >
        <p class="outcome" ref={outcome} tabIndex={-1}>
          {open && `With no answer, denied in ${span(call.expiresAt - Date.now())}.`}
          {!open && <Badge of={state === "pending" ? "closed" : state} />}
          {!open && decidedBy && <Text of={` by ${decidedBy}`} />}
        </p>
        {canDecide && (
          <fieldset class="actions" disabled={!open} aria-busy={sending}>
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
      {problem && (
        <p class="problem" role="alert">
          <Text of={problem} />
        </p>
      )}
    </article>
  );
}

/** A card keeps its place once answered and new ones come last, so that no call slides under a finger on its way down. */
export function HeldCalls({ pending, me }: { pending: Loaded<HeldCall[]>; me?: Me }): VNode {
  const shown = useRef(new Map<string, HeldCall>()).current;
  const [, redraw] = useState({});
  for (const call of pending.data?.toReversed() ?? []) shown.set(call.id, call);
  const waiting = new Set(pending.data?.map(({ id }) => id));
  const clear = (): void => {
    shown.clear();
    redraw({});
  };
  return (
    <section aria-labelledby="held">
      <div class="heading">
        <h2 id="held">Held calls</h2>
        {shown.size > waiting.size && (
          <button type="button" class="quiet" onClick={clear}>
            Clear answered
          </button>
        )}
      </div>
      {[...shown.values()].map((call) => (
        <Card key={call.id} call={call} waits={waiting.has(call.id)} canDecide={me?.role === "approver"} />
      ))}
      {!pending.data && <Waiting {...pending} />}
      {pending.data && !shown.size && (
        <Empty title="Nothing waits for you">
          {me?.reportsTo ? (
            <Text of={`This machine holds its calls on ${me.reportsTo}.`} />
          ) : (
            <>
              A call that matches <code>approvals.hold</code>, or publishes during <code>tenterhook run</code>, stops
              here until you answer.
            </>
          )}
        </Empty>
      )}
    </section>
  );
}
