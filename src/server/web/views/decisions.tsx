import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Decision, PageCursor } from "../../../features/log/table.ts";
import { clip } from "../../../lib/text/text.ts";
import { useData } from "../data.ts";
import { Ago, Badge, Code, Empty, Facts, Fields, folderName, List, Prose, Row, Text } from "../parts.tsx";

const pageSize = 50;
const verdicts = ["deny", "ask", "block", "allow"];

interface Step {
  hook?: string;
  ms?: number;
  answers?: string[];
  failed?: boolean;
}

/** A trace comes from another machine, so any part of it may be missing. */
const stepLine = (step: Step | null): string =>
  `${step?.hook}: ${step?.failed ? "failed" : String(step?.answers ?? "") || "no objection"} (${step?.ms} ms)`;

function Explanation({ decision }: { decision: Decision }): VNode {
  const { at, host, session, project, event, hook, rule, summary, reason, trace } = decision;
  return (
    <>
      {summary && <Code of={summary} />}
      <Prose of={reason} />
      <Fields
        of={{
          Rule: rule,
          "Decided by": hook,
          Event: event,
          Project: project,
          Session: `${host} ${session}`,
          Time: new Date(at).toLocaleString(),
          Hooks: JSON.parse(trace).map(stepLine).join("\n"),
        }}
      />
    </>
  );
}

function Entry({ decision }: { decision: Decision }): VNode {
  const { at, machine, project, verdict, rule, hook, summary, reason, event } = decision;
  const head = (
    <>
      <Badge of={verdict} />
      <span class="what command">
        <Text of={clip(summary || event, 300)} />
      </span>
      <span class="when">
        <Ago at={at} />
      </span>
      <span class="excerpt">
        <Text of={clip(reason, 300)} />
      </span>
      <Facts of={[machine, folderName(project), rule || hook]} />
    </>
  );
  return (
    <Row head={head}>
      <Explanation decision={decision} />
    </Row>
  );
}

function Pages({ filter }: { filter: Record<string, string> }): VNode {
  const [trail, setTrail] = useState<PageCursor[]>([]);
  const before = trail.at(-1);
  const query = new URLSearchParams({ ...filter, ...(before && { beforeAt: `${before.at}`, beforeId: before.id }) });
  // A search reads the whole table, and an older page does not change.
  const loaded = useData<Decision[]>(
    `decisions?limit=${pageSize}&${query}`,
    before || filter.search ? "never" : "events",
  );
  const last = loaded.data?.[pageSize - 1];
  const turnTo = (next: PageCursor[]): void => {
    setTrail(next);
    scrollTo(0, 0);
  };
  const empty = query.toString() ? (
    <Empty title="No decision matches">Try fewer words, or another verdict.</Empty>
  ) : (
    <Empty title="No decisions yet">
      A call that passes is not logged. Ask what would happen to one with{" "}
      <code>tenterhook explain "git push --force"</code>.
    </Empty>
  );
  return (
    <>
      <List of={loaded} empty={empty}>
        {(decision) => <Entry key={decision.id} decision={decision} />}
      </List>
      {(before || last) && (
        <div class="pager">
          <button type="button" disabled={!before} onClick={() => turnTo(trail.slice(0, -1))}>
            Newer
          </button>
          <button
            type="button"
            disabled={!last}
            onClick={() => last && last.id !== before?.id && turnTo([...trail, last])}
          >
            Older
          </button>
        </div>
      )}
    </>
  );
}

export function Decisions({ query }: { query: URLSearchParams }): VNode {
  const [typed, setTyped] = useState("");
  const [search, setSearch] = useState("");
  const [verdict, setVerdict] = useState("");
  useEffect(() => {
    const settled = setTimeout(setSearch, 250, typed.trim());
    return () => clearTimeout(settled);
  }, [typed]);
  const session = query.get("session") ?? "";
  const filter = Object.fromEntries(Object.entries({ search, verdict, session }).filter(([, value]) => value));
  return (
    <section>
      <div class="filters">
        <input
          type="search"
          aria-label="Search the decisions"
          placeholder="Search commands, reasons and rules"
          maxLength={200}
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
        <div class="chips">
          {["", ...verdicts].map((name) => (
            <button key={name} type="button" aria-pressed={name === verdict} onClick={() => setVerdict(name)}>
              {name || "all"}
            </button>
          ))}
        </div>
      </div>
      {session && <Facts of={[`Session ${session}`, <a href="#/decisions">Show all sessions</a>]} />}
      <Pages key={JSON.stringify(filter)} filter={filter} />
    </section>
  );
}
