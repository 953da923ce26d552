import type { VNode } from "preact";
import type { Receipt } from "../../../features/gates/table.ts";
import { formatDuration } from "../../../lib/text/duration.ts";
import { Ago, Badge, Code, Empty, Facts, Fields, folderName, List, Row, Text, useNewest } from "../parts.tsx";

function Entry({ receipt }: { receipt: Receipt }): VNode {
  const { at, machine, host, session, project, gate, command, status, code, ms, flaky, excerpt, tree, log } = receipt;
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
      <Facts of={[machine, folderName(project), formatDuration(ms), flaky && "passed only on a retry"]} />
    </>
  );
  return (
    <Row head={head}>
      {excerpt && <Code of={excerpt} />}
      <Fields
        of={{
          Command: command,
          "Exit code": code === null ? "None" : String(code),
          Project: project,
          "Ran for": session ? `${host} ${session}` : "tenterhook check",
          "Files' id": tree,
          "Full output": log,
        }}
      />
    </Row>
  );
}

export function Gates(): VNode {
  const [loaded, more] = useNewest<Receipt>("receipts");
  const empty = (
    <Empty title="No gate has run">
      Add one under <code>gates</code> in <code>.tenterhook/config.yaml</code> and try it with{" "}
      <code>tenterhook check</code>. Each run leaves a receipt here.
    </Empty>
  );
  return (
    <section>
      <List of={loaded} empty={empty}>
        {(receipt) => <Entry key={receipt.id} receipt={receipt} />}
      </List>
      {more}
    </section>
  );
}
