import type { VNode } from "preact";
import type { Machine } from "../../../features/machines/table.ts";
import { now } from "../api.ts";
import { useData } from "../data.ts";
import { Ago, Badge, Empty, Facts, Fields, List, Row, span, Text } from "../parts.tsx";

function Entry({ of: { machine, at, version, hosts, pausedUntil, managed } }: { of: Machine }): VNode {
  const pausedMs = Math.max(0, (pausedUntil ?? 0) - now());
  const firedAt = Math.max(0, ...hosts.map((host) => host.firedAt ?? 0));
  const state = pausedMs ? "paused" : hosts.some(({ registered }) => registered) ? "installed" : "not registered";
  const head = (
    <>
      <Badge of={state} />
      <strong class="what">
        <Text of={machine || "This machine"} />
      </strong>
      <span class="when">{firedAt ? <Ago at={firedAt} /> : "No hook has fired"}</span>
      <Facts
        of={[
          version,
          ...hosts.map(({ name }) => name),
          managed && "managed",
          pausedMs && `paused for another ${span(pausedMs)}`,
        ]}
      />
    </>
  );
  const byHost = hosts.map(({ name, registered, firedAt }) => [
    name,
    `${registered ? "Registered" : "Not registered by init"}; ${firedAt ? `last fired ${new Date(firedAt).toLocaleString()}` : "never fired"}`,
  ]);
  return (
    <Row head={head}>
      <Fields of={{ ...Object.fromEntries(byHost), Reported: new Date(at).toLocaleString() }} />
    </Row>
  );
}

export function Machines(): VNode {
  const empty = (
    <Empty title="No machine has reported">
      Join one with <code>tenterhook connect</code>.
    </Empty>
  );
  return (
    <section>
      <List of={useData<Machine[]>("machines")} empty={empty}>
        {(machine) => <Entry key={machine.machine} of={machine} />}
      </List>
    </section>
  );
}
