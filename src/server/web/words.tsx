import type { VNode } from "preact";
import { Code, Text } from "./parts.tsx";

// Only for words that describe. A call, or a reason that quotes one, is shown with every character that it has.

function marked(line: string): VNode[] {
  return line.split(/(`[^`\n]+`|\*\*[^*\n]+\*\*)/).map((part, place) => {
    if (place % 2 === 0) return <Text of={part} />;
    const [Tag, width] = part.startsWith("`") ? (["code", 1] as const) : (["strong", 2] as const);
    return (
      <Tag>
        <Text of={part.slice(width, -width)} />
      </Tag>
    );
  });
}

/** A remark of our own, whose commands stand in backticks. */
export const Remark = ({ of }: { of: string }): VNode => <p class="facts">{marked(of)}</p>;

const heading = /^#{1,6} +\**(.*?)\**$/gm;

/** An agent's words, with Markdown's headings, bold and code. All else stays as written, so no link or image is made. */
export function Words({ of }: { of: string }): VNode {
  const parts = of.replaceAll("\r\n", "\n").split(/^```[\w-]*\n(.*?)^```$/ms);
  return (
    <>
      {parts.map((part, place) =>
        place % 2 ? (
          <Code of={part.trimEnd()} />
        ) : (
          part.trim() && <p class="prose">{marked(part.trim().replace(heading, "**$1**"))}</p>
        ),
      )}
    </>
  );
}

/** The same words for a line in a list. */
export const withoutMarks = (words: string): string => words.replace(heading, "$1:").replace(/\*\*|`/g, "");
