import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { SessionRow } from "../../../features/status/table.ts";
import { plural } from "../../../lib/text/text.ts";
import { useData } from "../data.ts";
import { Badge, Empty, Facts, Fields, folderName, List, Row, span, Text } from "../parts.tsx";

const atFirst = 20;

function Session({ row }: { row: SessionRow }): VNode {
  const { machine, host, session, project, branch, state, since, detail, subagents, gates, load, startedAt } = row;
  const head = (
    <>
      <Badge of={state} />
      <strong class="what">
        <Text of={folderName(project)} />
      </strong>
      <span class="when">{span(Date.now() - since)}</span>
      {detail && (
        <span class="excerpt">
          <Text of={detail} />
        </span>
      )}
      <Facts of={[machine, host, branch, subagents && plural(subagents, "subagent"), gates, load && `load ${load}`]} />
    </>
  );
  return (
    <Row head={head}>
      <Fields of={{ Project: project, Session: session, Started: new Date(startedAt).toLocaleString(), Now: detail }} />
      <a href={`#/decisions?${new URLSearchParams({ session })}`}>This session's decisions</a>
    </Row>
  );
}

export function Sessions(): VNode {
  const { data, error } = useData<SessionRow[]>("sessions");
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
        {(row) => <Session key={`${row.machine} ${row.host} ${row.session}`} row={row} />}
      </List>
      {data && data.length > atFirst && (
        <button type="button" onClick={() => setAll(!all)}>
          {all ? "Show fewer" : `Show all ${data.length}`}
        </button>
      )}
    </section>
  );
}
