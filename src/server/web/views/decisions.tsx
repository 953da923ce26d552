import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { describeOutcome, isUntaken } from "../../../features/approvals/state.ts";
import type { ListedDecision as Decision, PageCursor } from "../../../features/log/table.ts";
import { parseDuration } from "../../../lib/text/duration.ts";
import { clip, folderName, visible } from "../../../lib/text/text.ts";
import { now } from "../api.ts";
import { useData } from "../data.ts";
import { Ago, Badge, Code, Empty, Facts, Fields, List, Prose, Row, Text } from "../parts.tsx";

const pageSize = 50;
const usualVerdicts = ["deny", "ask", "refused", "approved", "allow", "block"];
const periods = {
  "1h": "Last hour",
  "12h": "Last 12 hours",
  "1d": "Last day",
  "7d": "Last week",
  "30d": "Last 30 days",
};

/** An ask reads as what came of it. */
function badgeOf({ verdict, outcome }: Decision): string {
  if (outcome && isUntaken(outcome)) return "not taken";
  if (outcome?.state === "approved") return "approved";
  if (verdict !== "ask" || !outcome || outcome.state === "pending") return verdict;
  return outcome.state === "withdrawn" ? outcome.state : "refused";
}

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
  const { at, host, session, project, event, hook, rule, summary, reason, trace, outcome } = decision;
  return (
    <>
      {summary && <Code of={summary} />}
      <Prose of={reason} />
      <Fields
        of={{
          Outcome: outcome ? describeOutcome(outcome) : "",
          "Held for": outcome?.cause ?? "",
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
  const { at, machine, project, rule, hook, summary, reason, event, outcome } = decision;
  const head = (
    <>
      <Badge of={badgeOf(decision)} />
      <span class="what command">
        <Text of={clip(outcome?.cause ?? (summary || event), 300)} />
      </span>
      <span class="when">
        <Ago at={at} />
      </span>
      <span class="excerpt">
        <Text of={clip(reason, 300)} />
      </span>
      <Facts of={[outcome && describeOutcome(outcome), machine, folderName(project), rule || hook]} />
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
  // A search reads the whole table, so it is repeated less often.
  const loaded = useData<Decision[]>(
    `decisions?limit=${pageSize}&${query}`,
    before || filter.search ? "search" : "events",
  );
  const last = loaded.data?.[pageSize - 1];
  const turnTo = (next: PageCursor[]): void => {
    setTrail(next);
    scrollTo(0, 0);
  };
  const empty = query.toString() ? (
    <Empty title="No decision matches">Try fewer words, or fewer filters.</Empty>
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

/** The address is the one place where the filters are kept, so a reload or a bookmark has them. */
function setFilter(name: string, value: string): void {
  const [path, search] = location.hash.split("?");
  if (path !== "#/decisions") return;
  const query = new URLSearchParams(search);
  if (value) query.set(name, value);
  else query.delete(name);
  location.replace(`${path}${query.size ? `?${query}` : ""}`);
}

function Choice({
  name,
  all,
  options,
  query,
}: {
  name: string;
  all: string;
  options: string[][];
  query: URLSearchParams;
}): VNode {
  const value = query.get(name) ?? "";
  const offered = new Map(
    [["", all], ...(value ? [[value, value]] : []), ...options].map(([key = "", label]) => [key, label ?? key]),
  );
  return (
    <select aria-label={all} value={value} onChange={(event) => setFilter(name, event.currentTarget.value)}>
      {[...offered].map(([key, label]) => (
        <option key={key} value={key}>
          {visible(label)}
        </option>
      ))}
    </select>
  );
}

export function Decisions({ query }: { query: URLSearchParams }): VNode {
  const { search = "", period = "", session = "", verdict = "", machine = "" } = Object.fromEntries(query);
  const [typed, setTyped] = useState(search);
  useEffect(() => setTyped((before) => (before.trim() === search ? before : search)), [search]);
  useEffect(() => {
    const settled = setTimeout(setFilter, 250, "search", typed.trim());
    return () => clearTimeout(settled);
  }, [typed]);
  const choices = useData<Pick<Decision, "verdict" | "machine">[]>("decisions/choices", "slowly").data ?? [];
  const machines = choices.flatMap((choice) => (choice.machine ? [[choice.machine]] : [])).sort();
  const since = useMemo(() => (parseDuration(period) ? `${now() - (parseDuration(period) ?? 0)}` : ""), [period]);
  const filter = Object.fromEntries(
    Object.entries({ search, verdict, machine, session, since }).filter(([, value]) => value),
  );
  const verdicts = [...usualVerdicts, ...choices.map((choice) => choice.verdict)].map((name) => [name]);
  return (
    <section>
      <div class="filters">
        <input
          type="search"
          aria-label="Search the decisions"
          placeholder="Search commands, reasons and people"
          maxLength={200}
          value={typed}
          onInput={(event) => setTyped(event.currentTarget.value)}
        />
        <Choice name="verdict" all="Any verdict" options={verdicts} query={query} />
        <Choice name="period" all="Any time" options={Object.entries(periods)} query={query} />
        {(machines.length > 0 || machine) && (
          <Choice name="machine" all="Any machine" options={machines} query={query} />
        )}
      </div>
      {session && <Facts of={[`Session ${session}`, <a href="#/decisions">Show all sessions</a>]} />}
      <Pages key={JSON.stringify(filter)} filter={filter} />
    </section>
  );
}
