import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Receipt } from "../../../features/gates/table.ts";
import { formatDuration } from "../../../lib/text/duration.ts";
import { clip, folderName } from "../../../lib/text/text.ts";
import { useData } from "../data.ts";
import { Ago, Badge, Code, Empty, Facts, Fields, List, Row, Text, useNewest, Waiting } from "../parts.tsx";
import { Remark } from "../words.tsx";

function FullOutput({ id }: { id: string }): VNode {
  const loaded = useData<{ text: string }>(`receipts/${encodeURIComponent(id)}/output`, "never");
  return loaded.data ? <Code of={loaded.data.text} /> : <Waiting {...loaded} />;
}

/** A check's full output never leaves its machine. */
function Output({ receipt: { id, excerpt, log, machine } }: { receipt: Receipt }): VNode {
  const [whole, setWhole] = useState(false);
  if (whole) return <FullOutput id={id} />;
  return (
    <>
      {excerpt && <Code of={excerpt} />}
      {log && machine && (
        <Remark of={`The full output stays on ${machine}, where \`tenterhook check\` prints it again.`} />
      )}
      {log && !machine && (
        <button type="button" onClick={() => setWhole(true)}>
          Show the full output
        </button>
      )}
    </>
  );
}

function Entry({ receipt }: { receipt: Receipt }): VNode {
  const { at, machine, host, session, project, gate, command, status, code, ms, flaky, tree, excerpt } = receipt;
  const head = (
    <>
      <Badge of={status} />
      <span class="what">
        <strong>
          <Text of={gate} />
        </strong>{" "}
        <span class="command muted">
          <Text of={command} />
        </span>
      </span>
      <span class="when">
        <Ago at={at} />
      </span>
      {status !== "pass" && (
        <span class="excerpt">
          <Text of={clip(excerpt, 300)} />
        </span>
      )}
      <Facts of={[machine, folderName(project), formatDuration(ms), flaky && "passed only on a retry"]} />
    </>
  );
  return (
    <Row head={head}>
      <Output receipt={receipt} />
      <Fields
        of={{
          Command: command,
          "Exit code": code === null ? "None" : String(code),
          Project: project,
          "Ran for": session ? `${host} ${session}` : "tenterhook check",
          "Files' id": tree,
        }}
      />
    </Row>
  );
}

export function Gates({ session }: { session: string | null }): VNode {
  const [loaded, more] = useNewest<Receipt>("receipts", session ? { session } : {});
  const empty = (
    <Empty title="No gate has run">
      Add one under <code>gates</code> in <code>.tenterhook/config.yaml</code> and try it with{" "}
      <code>tenterhook check</code>. Each run leaves a receipt here.
    </Empty>
  );
  return (
    <section>
      {session && <Facts of={[`Session ${session}`, <a href="#/gates">Show all sessions</a>]} />}
      <List of={loaded} empty={empty}>
        {(receipt) => <Entry key={receipt.id} receipt={receipt} />}
      </List>
      {more}
    </section>
  );
}
