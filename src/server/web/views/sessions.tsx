import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { attentionFor } from "../../../features/status/attention.ts";
import type { SessionRow } from "../../../features/status/table.ts";
import { folderName, plural } from "../../../lib/text/text.ts";
import type { RunView } from "../../routes/runs.ts";
import { now } from "../api.ts";
import type { Loaded } from "../data.ts";
import { Badge, Empty, Facts, Fields, List, Row, span, Text } from "../parts.tsx";
import { OrderButton } from "./orders.tsx";

const atFirst = 20;

export function Session({ row, runs }: { row: SessionRow; runs: RunView[] }): VNode {
  const run = runs.find(({ id }) => id === row.run);
  const attention = attentionFor(row);
  const link = (view: string): string => `#/${view}?${new URLSearchParams({ session: row.session })}`;
  const { machine, host, session, project, branch, state, since, detail, subagents, gates, load, startedAt } = row;
  const badge = attention ?? (state === "idle" && gates === "verified" ? gates : state);
  const head = (
    <>
      <Badge of={badge} />
      <strong class="what">
        <Text of={folderName(project)} />
      </strong>
      <span class="when">{span(now() - since)}</span>
      {detail && (
        <span class="excerpt">
          <Text of={state === "waiting" ? `Waits for ${detail}` : detail} />
        </span>
      )}
      <Facts
        of={[
          machine,
          row.run ? "run" : host,
          branch,
          subagents && plural(subagents, "subagent"),
          gates !== badge && gates,
          load && `load ${load}`,
        ]}
      />
    </>
  );
  return (
    <Row head={head}>
      <Fields
        of={{
          Project: project,
          Session: session,
          Run: row.run,
          Started: new Date(startedAt).toLocaleString(),
          Now: detail,
        }}
      />
      {(attention === "waiting" || attention === "question") && <p>Answer it at its own terminal.</p>}
      {gates && <a href={link("gates")}>This session's gates</a>}
      <a href={link("decisions")}>This session's decisions</a>
      {run?.takesOrders && run.phase !== "ended" && <OrderButton run={run.id} action="stop" />}
    </Row>
  );
}

export function Sessions({ loaded: { data, error }, runs }: { loaded: Loaded<SessionRow[]>; runs: RunView[] }): VNode {
  const [all, setAll] = useState(false);
  const counts = ["waiting", "working", "idle"].map((state) => {
    const count = data?.filter((row) => row.state === state).length;
    return count && `${count} ${state}`;
  });
  const empty = (
    <Empty title="No sessions are running">
      Start your agent after <code>tenterhook init</code>, and it shows here. Other machines join a hub with{" "}
      <code>tenterhook connect</code>.
    </Empty>
  );
  return (
    <section aria-labelledby="sessions">
      <div class="heading">
        <h2 id="sessions">Sessions</h2>
        <Facts of={counts} />
      </div>
      <List of={{ data: all ? data : data?.slice(0, atFirst), error }} empty={empty}>
        {(row) => <Session key={`${row.machine} ${row.host} ${row.session}`} row={row} runs={runs} />}
      </List>
      {data && data.length > atFirst && (
        <button type="button" onClick={() => setAll(!all)}>
          {all ? "Show fewer" : `Show all ${data.length}`}
        </button>
      )}
    </section>
  );
}
