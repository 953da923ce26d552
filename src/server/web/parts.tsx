import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { formatDuration } from "../../lib/text/duration.ts";
import { visible } from "../../lib/text/text.ts";
import { now } from "./api.ts";
import { type Loaded, useData } from "./data.ts";

/** Someone else's text. Control and direction characters are shown as marked escapes. */
export function Text({ of }: { of: string }): VNode {
  if (visible(of) === of) return <>{of}</>;
  const parts = of.split(/([^\t\n -~])/u);
  return <>{parts.map((part) => (visible(part) === part ? part : <mark>{visible(part)}</mark>))}</>;
}

export const Code = ({ of }: { of: string }): VNode => (
  <pre class="code">
    <Text of={of} />
  </pre>
);

export const Prose = ({ of }: { of: string }): VNode => (
  <p class="prose">
    <Text of={of} />
  </p>
);

const tones: Record<string, string[]> = {
  good: ["working", "approved", "allow", "pass", "verified"],
  warn: [
    "waiting",
    "pending",
    "question",
    "needs review",
    "not taken",
    "ask",
    "defer",
    "flaky",
    "timeout",
    "timed out",
    "over budget",
  ],
  bad: [
    "denied",
    "refused",
    "deny",
    "block",
    "endTurn",
    "fail",
    "error",
    "failed",
    "not verified",
    "process gone",
    "no result",
    "failing",
  ],
};

/** A state or a verdict. The word carries the meaning, and the colour repeats it. */
export const Badge = ({ of }: { of: string }): VNode => (
  <span class={`badge ${Object.keys(tones).find((tone) => tones[tone]?.includes(of)) ?? "plain"}`}>
    <Text of={of} />
  </span>
);

/** A rough length of time, such as `4m` or `2h 5m`. */
export const span = (ms: number): string =>
  formatDuration(ms < 60_000 ? Math.max(1000, ms) : ms - (ms % (ms < 86_400_000 ? 60_000 : 86_400_000)));

export const Ago = ({ at }: { at: number }): VNode => (
  <time dateTime={new Date(at).toJSON()} title={new Date(at).toLocaleString()}>
    {now() - at < 10_000 ? "just now" : `${span(now() - at)} ago`}
  </time>
);

export const Problem = ({ of }: { of: string | undefined }): VNode | null =>
  of ? (
    <p class="problem" role="alert">
      <Text of={of} />
    </p>
  ) : null;

/** Small facts on one line. Those that are empty are left out. */
export const Facts = ({ of }: { of: (string | VNode | false | 0 | undefined)[] }): VNode => (
  <span class="facts">
    {of.filter(Boolean).map((fact) => (
      <span>{typeof fact === "string" ? <Text of={fact} /> : fact}</span>
    ))}
  </span>
);

export const Fields = ({ of }: { of: Record<string, string | false> }): VNode => (
  <dl class="fields">
    {Object.entries(of).map(
      ([name, value]) =>
        value && (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              <Text of={value} />
            </dd>
          </div>
        ),
    )}
  </dl>
);

export const Empty = ({ title, children }: { title: string; children: ComponentChildren }): VNode => (
  <div class="empty">
    <strong>{title}</strong>
    <p>{children}</p>
  </div>
);

export const Waiting = ({ error }: Loaded<unknown>): VNode =>
  error ? (
    <p class="empty problem" role="alert">
      {error}
    </p>
  ) : (
    <p class="empty">Loading…</p>
  );

/** A row that opens. Its details are made only then, so that a long list stays light. */
export function Row({ head, children }: { head: ComponentChildren; children: ComponentChildren }): VNode {
  const [open, setOpen] = useState(false);
  return (
    <li>
      <details onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary class="row">{head}</summary>
        {open && <div class="more">{children}</div>}
      </details>
    </li>
  );
}

/** A list from the server, with what stands in for it while it loads and when it is empty. */
export function List<T>(props: { of: Loaded<T[]>; empty: VNode; children: (item: T) => VNode }): VNode {
  const { of, empty, children } = props;
  if (!of.data) return <Waiting {...of} />;
  return of.data.length ? <ul class="card list">{of.data.map(children)}</ul> : empty;
}

/** The newest rows of a list, and a button for more. */
export function useNewest<T>(path: string, filter: Record<string, string> = {}): [Loaded<T[]>, VNode | false] {
  const [limit, setLimit] = useState(50);
  const loaded = useData<T[]>(`${path}?${new URLSearchParams({ ...filter, limit: `${limit}` })}`);
  const more = loaded.data?.length === limit && limit < 1000 && (
    <button type="button" onClick={() => setLimit(Math.min(1000, limit * 2))}>
      Show older
    </button>
  );
  return [loaded, more];
}
