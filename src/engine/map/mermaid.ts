import { loops, type MapEvent, type MapStage } from "./lifecycle.ts";

const escaped = (text: string): string =>
  text.replace(/[^\w ,./[\]()|*-]/gu, (character) => `#${character.codePointAt(0)};`);

function node({ event, blocks, hooks }: MapEvent, when?: string): string {
  const lines = [when, blocks && `Can block. ${blocks}`, ...hooks.map((hook) => `hook ${hook}`)];
  const text = [`<b>${event}</b>`, ...lines.flatMap((line) => (line ? escaped(line) : []))].join("<br>");
  return `${event}${when ? `["${text}"]` : `("${text}")`}${blocks ? ":::blocks" : ""}`;
}

export const lifecycleMermaid = (stages: readonly MapStage[]): string =>
  [
    "flowchart TD",
    ...stages.map((stage) => node(stage, stage.when)),
    stages.map(({ event }) => event).join(" ==> "),
    ...loops.map(({ from, to, label }) => `${from} -->|${label}| ${to}`),
    ...stages.flatMap(({ event, others }) => others.map((other) => `${event} -.- ${node(other)}`)),
    "classDef blocks stroke:#b42318,stroke-width:2px",
  ].join("\n  ");
