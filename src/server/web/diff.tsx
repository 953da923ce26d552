import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { countLines, type FileStat } from "../../lib/text/diffstat.ts";
import { Badge, Text } from "./parts.tsx";

const kinds: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

/** Long lines wrap, so that nothing is hidden to the side on a phone. The sign stays, for those who see no colour. */
export function Diff({ of }: { of: string }): VNode {
  const lines = of.replace(/\r?\n$/, "").split(/\r?\n/);
  const first = of.startsWith("diff ") ? lines.findIndex((line) => line.startsWith("@@")) : 0;
  const modes = lines.slice(0, Math.max(0, first)).filter((line) => /^(old|new) mode /.test(line));
  return (
    <div class="code diff">
      {[...modes, ...lines.slice(first < 0 ? 1 : first)].map((line) => (
        <div class={kinds[line.charAt(0)]}>
          <Text of={line} />
        </div>
      ))}
    </div>
  );
}

interface FileProps {
  stat: FileStat & { review?: string };
  patch?: string;
  startsOpen?: boolean;
}

/** A line of a diffstat. With a patch, it opens to that. */
export function ChangedFile({ stat, patch, startsOpen = false }: FileProps): VNode {
  const [toggled, setToggled] = useState<boolean>();
  const open = toggled ?? startsOpen;
  const head = (
    <>
      <span class="command">
        <Text of={stat.path} />
      </span>
      {stat.review && <Badge of={stat.review} />}
      <span class="when">{countLines([stat])}</span>
    </>
  );
  if (patch === undefined) return <div class="file">{head}</div>;
  return (
    <details open={open} onToggle={(event) => setToggled(event.currentTarget.open)}>
      <summary class="file">{head}</summary>
      {open && <Diff of={patch} />}
    </details>
  );
}
