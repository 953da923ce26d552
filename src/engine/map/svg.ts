import { loops, type MapEvent, type MapStage } from "./lifecycle.ts";

const ink = { text: "#1f2328", faint: "#59636e", line: "#8c959f", blocks: "#b42318", hook: "#0550ae" };
const width = 960;
const box = { x: 90, width: 350 };
const side = { x: 480, detail: 650 };
const row = 19;
const gap = 26;

const escaped = (text: string): string =>
  text.replace(/[&<>"\ufffe\uffff]/g, (character) => (character > "~" ? "" : `&#${character.charCodeAt(0)};`));

const text = (x: number, y: number, content: string, fill: string, more = ""): string =>
  `<text x="${x}" y="${y}" fill="${fill}"${more}>${escaped(content)}</text>`;

const path = (d: string, more = ""): string => `<path d="${d}" fill="none" stroke="${ink.line}"${more}/>`;
const arrow = ' stroke-width="1.5" marker-end="url(#tenterhook-arrow)"';

type Line = [content: string, fill: string];

const detailsOf = ({ blocks, hooks }: MapEvent): Line[] => [
  ...(blocks ? [[blocks, ink.blocks] satisfies Line] : []),
  ...hooks.map((hook): Line => [`▸ ${hook}`, ink.hook]),
];

function drawStage(stage: MapStage, top: number): { parts: string[]; height: number } {
  const lines: Line[] = [[stage.when, ink.faint], ...detailsOf(stage)];
  const others: string[] = [];
  let y = top + 22;
  for (const other of stage.others) {
    const details = detailsOf(other);
    others.push(
      path(`M${box.x + box.width} ${top + 18}h20V${y - 4}h14`, ' stroke-dasharray="2 3"'),
      text(side.x, y, other.event, ink.text),
      ...details.map(([content, fill], index) => text(side.detail, y + index * row, content, fill)),
    );
    y += Math.max(1, details.length) * row;
  }
  const height = Math.max(34 + lines.length * row, y - top - 8);
  const stroke = stage.blocks ? ink.blocks : ink.line;
  const parts = [
    `<rect x="${box.x}" y="${top}" width="${box.width}" height="${height}" rx="8" fill="#f6f8fa" stroke="${stroke}"/>`,
    text(box.x + 14, top + 22, stage.event, ink.text, ' font-size="15" font-weight="bold"'),
    ...lines.map(([content, fill], index) => text(box.x + 14, top + 22 + (index + 1) * row, content, fill)),
  ];
  return { parts: [...parts, ...others], height };
}

/** A picture that stands alone: no script, no style sheet, and all text escaped. */
export function lifecycleSvg(stages: readonly MapStage[]): string {
  const parts: string[] = [];
  const tops = new Map<string, number>();
  let top = 20;
  for (const stage of stages) {
    const drawn = drawStage(stage, top);
    if (tops.size) parts.push(path(`M${box.x + box.width / 2} ${top - gap}v${gap - 2}`, arrow));
    tops.set(stage.event, top);
    parts.push(...drawn.parts);
    top += drawn.height + gap;
  }
  loops.forEach(({ from, to, label }, index) => {
    const [start = 0, end = 0] = [from, to].map((event) => (tops.get(event) ?? 0) + 30);
    const x = box.x - 28 * (index + 1);
    const middle = (start + end) / 2;
    const upright = ` text-anchor="middle" transform="rotate(-90 ${x - 6} ${middle})"`;
    parts.push(
      path(`M${box.x} ${start}H${x}V${end}H${box.x - 2}`, arrow),
      text(x - 6, middle, label, ink.faint, upright),
    );
  });
  const height = top + 16;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" role="img" font-family="system-ui, sans-serif" font-size="12.5">`,
    "<title>The hook lifecycle</title>",
    `<marker id="tenterhook-arrow" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="6" markerHeight="6" orient="auto"><path d="M0 0L8 4L0 8z" fill="${ink.line}"/></marker>`,
    `<rect width="${width}" height="${height}" fill="#fff"/>`,
    ...parts,
    text(box.x, top, "Red: what a hook's refusal does there.", ink.blocks),
    "</svg>",
  ].join("\n");
}
