import type { Workspace } from "../../sdk/feature.ts";
import type { Note } from "./note.ts";
import { notesIn } from "./notes.ts";
import { bestOf, excerptOf, passagesOf, safeText } from "./passages.ts";
import type { Scope } from "./places.ts";
import { type Match, rank } from "./rank.ts";

export interface SearchRequest {
  query: string;
  limit: number;
  scope?: Scope;
  tag?: string;
  /** Give each note's best passage in the place of its text. */
  excerpts?: boolean;
}

export type Found = Note & { score: number };

const isAmong = (note: Note, { scope, tag }: { scope?: Scope; tag?: string }): boolean =>
  (!scope || note.scope === scope) && (!tag || note.tags.some((own) => own.toLowerCase() === tag.toLowerCase()));

/** For a query such as `to be` or `=>`, which holds no word that is indexed. */
function literally(notes: Note[], { query, limit }: SearchRequest): Match[] {
  const wanted = query.trim().toLowerCase();
  const holding = notes.filter(({ text }) => wanted && text.toLowerCase().includes(wanted));
  return holding.slice(0, limit).map((note) => ({ note, score: 1, shared: [], inPhrase: false }));
}

export async function search(request: SearchRequest, workspace: Workspace): Promise<Found[]> {
  const { current } = await notesIn(workspace);
  const notes = request.scope || request.tag ? current.filter((note) => isAmong(note, request)) : current;
  const { terms, matches } = await rank(notes, request.query, request.limit);
  return Promise.all(
    (terms.length ? matches : literally(notes, request)).map(async ({ note, score, shared }) => {
      const text = await safeText(note);
      const passages = request.excerpts ? passagesOf(text) : [text];
      return { ...note, text: excerptOf(passages, bestOf(passages, shared)), score: Number(score.toPrecision(6)) };
    }),
  );
}

/** The pinned first, then the newest. */
export async function listNotes(
  filter: Pick<SearchRequest, "scope" | "tag"> & { all?: boolean },
  workspace: Workspace,
): Promise<{ notes: (Note & { replaced: boolean })[]; problems: string[] }> {
  const { all, current, problems } = await notesIn(workspace);
  const standing = new Set(current);
  const chosen = (filter.all ? all : current)
    .filter((note) => isAmong(note, filter))
    .sort((a, b) => Number(b.pinned) - Number(a.pinned) || b.at - a.at);
  const notes = [];
  for (const note of chosen) notes.push({ ...note, text: await safeText(note), replaced: !standing.has(note) });
  return { notes, problems };
}
