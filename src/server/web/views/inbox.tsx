import type { VNode } from "preact";
import { formatDuration } from "../../../lib/text/duration.ts";
import { andMore, clip, plural } from "../../../lib/text/text.ts";
import type { InboxItem } from "../../../runs/table.ts";
import { useData } from "../data.ts";
import { Ago, Badge, Code, Empty, Facts, Fields, folderName, List, Prose, Row, Text, useNewest } from "../parts.tsx";

function Result({ item }: { item: InboxItem }): VNode {
  const { id, at, machine, project, name, result, status, detail, gates, files, filesChanged, held, refused } = item;
  const head = (
    <>
      <Badge of={status} />
      <strong class="what">
        <Text of={name || folderName(project)} />
      </strong>
      <span class="when">
        <Ago at={at} />
      </span>
      <span class="excerpt">
        <Text of={clip(result || detail, 300)} />
      </span>
      <Facts
        of={[
          machine,
          plural(filesChanged, "file"),
          item.concerns.length && plural(item.concerns.length, "concern"),
          held.length && `${held.length} held`,
          refused.length && `${refused.length} refused`,
          `$${item.costUsd.toFixed(2)}`,
          formatDuration(item.durationMs),
        ]}
      />
    </>
  );
  return (
    <Row head={head}>
      <h3>The agent's last words</h3>
      <Prose of={result || "None."} />
      <h3>The facts</h3>
      <Fields
        of={{
          Outcome: detail ? `${status}: ${detail}` : status,
          Gates: gates.map((gate) => `${gate.name}: ${gate.status}`).join("\n") || "None ran",
          Concerns: item.concerns.join("\n"),
          Files: [...files, ...andMore(filesChanged - files.length)].join("\n") || "None changed",
          Project: project,
          Run: id,
        }}
      />
      {held.map(({ summary, state, decidedBy }) => (
        <div>
          <Facts of={[<Badge of={state} />, decidedBy && `by ${decidedBy}`]} />
          <Code of={summary} />
        </div>
      ))}
      {refused.map(({ summary, reason }) => (
        <div>
          <Facts of={[<Badge of="refused" />, reason]} />
          <Code of={summary} />
        </div>
      ))}
    </Row>
  );
}

const empty = (
  <Empty title="No results yet">
    Leave a task with <code>tenterhook run "fix the flaky test"</code>. What the agent said lands here, beside what it
    did.
  </Empty>
);

const toResult = (item: InboxItem): VNode => <Result key={item.id} item={item} />;

export const LatestResults = (): VNode => (
  <section aria-labelledby="results">
    <div class="heading">
      <h2 id="results">Latest results</h2>
      <a href="#/inbox">All results</a>
    </div>
    <List of={useData<InboxItem[]>("inbox?limit=3")} empty={empty}>
      {toResult}
    </List>
  </section>
);

export function Inbox(): VNode {
  const [loaded, more] = useNewest<InboxItem>("inbox");
  return (
    <section>
      <List of={loaded} empty={empty}>
        {toResult}
      </List>
      {more}
    </section>
  );
}
