import type { VNode } from "preact";
import { countLines } from "../../../lib/text/diffstat.ts";
import { formatDuration } from "../../../lib/text/duration.ts";
import { clip, folderName, formatCost, plural } from "../../../lib/text/text.ts";
import { titleOf } from "../../../runs/report.ts";
import type { InboxItem } from "../../../runs/table.ts";
import { type Loaded, useData } from "../data.ts";
import { Ago, Badge, Empty, Facts, List, Row, Text, useNewest, Waiting } from "../parts.tsx";
import { withoutMarks } from "../words.tsx";
import { Review } from "./review.tsx";

export function ResultHead({ item }: { item: InboxItem }): VNode {
  const { at, machine, project, result, status, detail, question, branch, diffstat, filesChanged, held, refused } =
    item;
  const gist = status === "verified" || status === "unchecked" ? result || detail : detail || result;
  return (
    <>
      <Badge of={question ? "question" : status} />
      <strong class="what">
        <Text of={titleOf(item)} />
      </strong>
      <span class="when">
        <Ago at={at} />
      </span>
      <span class="excerpt">
        <Text of={withoutMarks(clip(question || gist, 300))} />
      </span>
      <Facts
        of={[
          question && <Badge of={status} />,
          machine,
          folderName(project),
          branch,
          item.followed && plural(filesChanged, "file"),
          diffstat.length && countLines(diffstat),
          held.length && `${held.length} held`,
          refused.length && `${refused.length} refused`,
          formatCost(item.costUsd),
          formatDuration(item.durationMs),
        ]}
      />
    </>
  );
}

const empty = (
  <Empty title="No results yet">
    Leave a task with <code>tenterhook run "fix the flaky test"</code>. What the agent said lands here, beside what it
    did.
  </Empty>
);

const Results = ({ loaded, canAct }: { loaded: Loaded<InboxItem[]>; canAct: boolean }): VNode => (
  <List of={loaded} empty={empty}>
    {(item) => (
      <Row key={item.id} head={<ResultHead item={item} />}>
        <Review key={item.at} item={item} canAct={canAct} />
      </Row>
    )}
  </List>
);

export const LatestResults = ({ loaded, canAct }: { loaded: Loaded<InboxItem[]>; canAct: boolean }): VNode => (
  <section aria-labelledby="results">
    <div class="heading">
      <h2 id="results">Latest results</h2>
      <a href="#/inbox">All results</a>
    </div>
    <Results loaded={{ ...loaded, data: loaded.data?.slice(0, 3) }} canAct={canAct} />
  </section>
);

function OneResult({ run, canAct }: { run: string; canAct: boolean }): VNode {
  const loaded = useData<InboxItem[]>(`inbox?${new URLSearchParams({ id: run, limit: "1" })}`);
  const [item] = loaded.data ?? [];
  if (!loaded.data) return <Waiting {...loaded} />;
  if (!item) return <Empty title="This run has no result here">It may still be at work.</Empty>;
  return (
    <article class="card list whole">
      <div class="row">
        <ResultHead item={item} />
      </div>
      <div class="more">
        <Review key={item.at} item={item} canAct={canAct} />
      </div>
    </article>
  );
}

function AllResults({ canAct }: { canAct: boolean }): VNode {
  const [loaded, more] = useNewest<InboxItem>("inbox");
  return (
    <>
      <Results loaded={loaded} canAct={canAct} />
      {more}
    </>
  );
}

export const Inbox = ({ run, canAct }: { run: string | null; canAct: boolean }): VNode => (
  <section>
    {run && <a href="#/inbox">All results</a>}
    {run ? <OneResult key={run} run={run} canAct={canAct} /> : <AllResults canAct={canAct} />}
  </section>
);
