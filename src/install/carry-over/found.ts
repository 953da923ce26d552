/** Something that the project already has, in the config's terms, or why it has none. */
export type Found = { from: string } & (
  | { gate: FoundGate }
  | { list: "secrets" | "protect"; path: string }
  | { rule: FoundRule }
  | { left: string; why: string }
);

export interface FoundGate {
  name: string;
  run: string;
  paths?: string[];
  dir?: string;
}

export interface FoundRule {
  id: string;
  match?: string;
  tool?: string;
  verdict: "deny";
}

export const slugOf = (text: string): string =>
  (text.toLowerCase().match(/[a-z\d]+/g) ?? ["any"]).join("-").slice(0, 40);
