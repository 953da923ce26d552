import type { VNode } from "preact";
import type { MapEvent, MapStage } from "../../../engine/map/lifecycle.ts";
import { useData } from "../data.ts";
import { Text, Waiting } from "../parts.tsx";

const Stop = ({ event, blocks, hooks, when }: MapEvent & { when?: string }): VNode => (
  <>
    <strong>{event}</strong>
    {when && <span class="muted">{when}</span>}
    {blocks && (
      <span class="blocks">
        <b>Can block:</b> {blocks}
      </span>
    )}
    {hooks.map((hook) => (
      <code>
        <Text of={hook} />
      </code>
    ))}
  </>
);

export function LifecycleMap(): VNode {
  const { data, error } = useData<(MapStage & { loop?: string })[]>("map", "never");
  if (!data) return <Waiting error={error} />;
  return (
    <ol class="stages">
      {data.map((stage) => (
        <li key={stage.event}>
          <div class="card stop">
            <Stop {...stage} />
            {stage.loop && <span class="muted">↺ {stage.loop}</span>}
          </div>
          <ul>
            {stage.others.map((other) => (
              <li key={other.event} class="stop">
                <Stop {...other} />
              </li>
            ))}
          </ul>
        </li>
      ))}
    </ol>
  );
}
