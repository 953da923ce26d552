import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useDraft, useSender } from "../data.ts";
import { Problem } from "../parts.tsx";

const labels = { resume: ["Resume the run", "It is being resumed."], stop: ["Stop the run", "It is being stopped."] };

export function OrderButton({ run, action }: { run: string; action: keyof typeof labels }): VNode {
  const { send, sending, problem } = useSender();
  const [sent, setSent] = useState(false);
  const [label, underWay] = labels[action];
  const order = async (): Promise<void> =>
    setSent(Boolean(await send(`runs/${encodeURIComponent(run)}/${action}`, {})));
  return (
    <>
      {sent ? (
        <p role="status">{underWay}</p>
      ) : (
        <button type="button" class={action === "stop" ? "danger" : ""} disabled={sending} onClick={order}>
          {label}
        </button>
      )}
      <Problem of={problem} />
    </>
  );
}

export function ReplyForm({ run }: { run: string }): VNode {
  const { send, sending, problem } = useSender();
  const [text, setText] = useDraft(`reply ${run}`);
  const [sent, setSent] = useState(false);
  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    if (!(await send(`runs/${encodeURIComponent(run)}/reply`, { text }))) return;
    setText("");
    setSent(true);
  }
  if (sent) return <p role="status">Sent. The run's next result will take the place of this one.</p>;
  return (
    <form class="actions" aria-busy={sending} onSubmit={submit}>
      <textarea
        aria-label="Your reply"
        placeholder="Your reply continues the same session"
        required
        maxLength={20_000}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <button type="submit" class="primary">
        Reply
      </button>
      <Problem of={problem} />
    </form>
  );
}
