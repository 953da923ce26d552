import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { describeState, headlineOf, whyUnconfirmed } from "../../../features/approvals/state.ts";
import type { HeldCall } from "../../../features/approvals/table.ts";
import { clip, folderName } from "../../../lib/text/text.ts";
import type { Me } from "../../routes/operations.ts";
import type { RunView } from "../../routes/runs.ts";
import { type Attention, markRead } from "../attention.ts";
import { Ago, Badge, Empty, Facts, Text, Waiting } from "../parts.tsx";
import { Words } from "../words.tsx";
import { HeldCalls } from "./held.tsx";
import { ResultHead } from "./inbox.tsx";
import { OrderButton } from "./orders.tsx";
import { Session } from "./sessions.tsx";

const HowToResume = ({ id, machine }: Pick<RunView, "id" | "machine">): VNode => (
  <>
    <Text of={machine ? `On ${machine}, pick` : "Pick"} /> it up with{" "}
    <code>
      <Text of={`tenterhook run --resume ${id}`} />
    </code>
    .
  </>
);

const Abandoned = ({ run }: { run: RunView }): VNode => (
  <li class="note">
    <Facts
      of={[
        <Badge of={run.at ? "no result" : "process gone"} />,
        `run ${run.id}`,
        run.machine,
        folderName(run.folder),
        run.at && <Ago at={run.at} />,
      ]}
    />
    <p>
      {run.at
        ? "This run has sent no result, and nothing has been heard of it since."
        : "Nothing runs until this run is resumed, not even a call that you approve."}{" "}
      <HowToResume {...run} />
    </p>
    {run.takesOrders && (
      <div class="buttons">
        <OrderButton run={run.id} action="resume" />
        <OrderButton run={run.id} action="stop" />
      </div>
    )}
    {run.at && (
      <button type="button" class="minor" onClick={() => markRead(run)}>
        Mark as read
      </button>
    )}
  </li>
);

const Untaken = ({ call }: { call: HeldCall }): VNode => (
  <li class="note">
    <Facts of={[<Badge of="not taken" />, clip(headlineOf(call), 100), call.machine]} />
    <p>
      <Text of={`It was ${describeState(call)}. `} />
      {call.run ? (
        <>
          The run has not taken that, and its process may be gone. <HowToResume id={call.run} machine={call.machine} />
        </>
      ) : (
        <Text of={whyUnconfirmed(call)} />
      )}
    </p>
  </li>
);

/** A card keeps its place once answered and new ones come last, so that no call slides under a finger on its way down. */
export function NeedsYou({ attention, me }: { attention: Attention; me?: Me }): VNode {
  const { held, untaken, sessions, abandoned, results, problems, runs, known } = attention;
  const shown = useRef(new Map<string, HeldCall>()).current;
  const [, redraw] = useState({});
  for (const call of held.data?.toReversed() ?? []) shown.set(call.id, call);
  const waiting = new Set(held.data?.map(({ id }) => id));
  const clear = (): void => {
    shown.clear();
    redraw({});
  };
  const others = [
    ...abandoned.map((run) => <Abandoned key={run.id} run={run} />),
    ...untaken.map((call) => <Untaken key={call.id} call={call} />),
    ...sessions.map((row) => <Session key={`${row.machine} ${row.host} ${row.session}`} row={row} runs={runs} />),
    ...results.map((item) => (
      <li key={`result ${item.id}`}>
        <a class="row" href={`#/inbox?${new URLSearchParams({ run: item.id })}`}>
          <ResultHead item={item} />
        </a>
      </li>
    )),
    ...problems.map((problem) => (
      <li key={problem} class="note">
        <Facts of={[<Badge of="failing" />, "Notifications"]} />
        <Words of={`${problem} Try \`tenterhook notify\` on the hub.`} />
      </li>
    )),
  ];
  return (
    <section aria-labelledby="needs-you">
      <div class="heading">
        <h2 id="needs-you">Needs you</h2>
        {shown.size > waiting.size && (
          <button type="button" class="quiet" onClick={clear}>
            Clear answered
          </button>
        )}
      </div>
      <HeldCalls calls={[...shown.values()]} waiting={waiting} canDecide={me?.role === "approver"} />
      {others.length > 0 && <ul class="card list">{others}</ul>}
      {!shown.size &&
        !others.length &&
        (!known || held.error ? (
          <Waiting {...held} />
        ) : (
          <Empty title={me?.reportsTo ? "No session or result needs you" : "Nothing waits for you"}>
            {me?.reportsTo ? (
              <Text of={`This machine holds its calls on ${me.reportsTo}.`} />
            ) : (
              "Held calls, prompts, questions and failed gates show here first."
            )}
          </Empty>
        ))}
    </section>
  );
}
