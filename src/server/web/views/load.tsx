import type { VNode } from "preact";
import type { LoadPoint } from "../../../features/load/table.ts";
import { useData } from "../data.ts";
import { Empty, Facts, Waiting } from "../parts.tsx";

const clock = (at: number): string => new Date(at).toLocaleTimeString([], { hour: "numeric", minute: "2-digit" });

function Chart({ points, peak }: { points: LoadPoint[]; peak: LoadPoint }): VNode {
  const label = `Load over the last 24 hours, from 0 to 100. It peaked at ${peak.load} at ${clock(peak.at)}.`;
  return (
    <figure class="card chart">
      <svg viewBox={`0 0 ${points.length * 10} 100`} preserveAspectRatio="none" role="img" aria-label={label}>
        <path d={[0.5, 50].map((y) => `M0 ${y}H${points.length * 10}`).join("")} />
        {points.map(({ at, load }, step) => (
          <rect key={at} x={step * 10 + 1} width={8} y={100 - Math.max(1, load)} height={Math.max(1, load)}>
            <title>{`${clock(at)}: ${load}`}</title>
          </rect>
        ))}
      </svg>
      <div class="scale" aria-hidden="true">
        <span>100</span>
        <span>50</span>
        <span>0</span>
      </div>
      <figcaption>
        {points.map(({ at }, step) => step % 16 === 0 && <span key={at}>{clock(at)}</span>)}
        <span>now</span>
      </figcaption>
    </figure>
  );
}

export function Load(): VNode {
  const { data, error } = useData<LoadPoint[]>("load", "slowly");
  const peak = data?.reduce((highest, point) => (point.load > highest.load ? point : highest));
  return (
    <section aria-labelledby="load">
      <div class="heading">
        <h2 id="load">Load, last 24 hours</h2>
        <Facts of={[peak?.load && `peak ${peak.load} at ${clock(peak.at)}`]} />
      </div>
      {!data && <Waiting error={error} />}
      {data && peak && peak.load > 0 && <Chart points={data} peak={peak} />}
      {peak?.load === 0 && (
        <Empty title="A calm day">
          The chart rises when a session goes badly. <code>tenterhook load</code> shows what counts.
        </Empty>
      )}
    </section>
  );
}
