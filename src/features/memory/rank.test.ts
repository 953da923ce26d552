import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { notesOnPrompt } from "./by-prompt.ts";
import { fit } from "./entries.ts";
import { formatNote, parseNote } from "./note.ts";
import { passagesOf } from "./passages.ts";
import { rank } from "./rank.ts";
import { freshContext } from "./slice.ts";

const facts = { tags: [], paths: [], replaces: [], pinned: false };
const notesOf = (texts) =>
  texts.map((text, id) => ({ ...facts, id: String(id), text, at: 0, scope: "user", file: "" }));
const best = async (query, ...texts) => (await rank(notesOf(texts), query, 1)).matches[0]?.note.text;

describe("ranking", () => {
  test.each([
    ["who bought the laptops?", "Ana will buy a laptop."],
    ["user id", "Call getUserId first."],
    ["max_retry_count", "The maxRetryCount is three."],
    ["auth", "Authentication goes through the gateway."],
    ["kuberntes", "It runs on Kubernetes."],
    ["db", "The database is shared."],
    ["cafe", "Meet at the Café."],
    ["organise colours", "We organize by color."],
    ["数据库", "我们的数据库是共享的"],
    ["миграции", "Миграции запускаются вручную."],
  ])("%s finds %s", async (query, text) => {
    expect(await best(query, "Who is the one that it was?", text, "Nothing of note.")).toBe(text);
  });

  test("words that stand together beat the same words far apart", async () => {
    const filler = (name) => Array.from({ length: 200 }, (_, index) => `${name}${index}x`).join(" ");
    const apart = `refund ${filler("a")} policy ${filler("b")} annual refund`;
    const together = `${filler("a")} annual plans have another refund policy ${filler("b")} ${filler("c")}`;
    expect(await best("refund policy for annual", apart, together)).toBe(together);
  });
});

describe("which prompts bring a note", () => {
  const vault = notesOf([
    "Payments go through Stripe; verify webhooks against the raw body.",
    "We use pnpm, never npm. Run the tests before you commit a change.",
    "Database migrations are append-only: never edit one that has shipped.",
    "All timestamps are stored in UTC and converted in the browser.",
    "The mobile team owns the push notification service.",
    "Feature flags live in LaunchDarkly and expire after 30 days.",
  ]);
  const brought = async (prompt) => (await notesOnPrompt(vault, prompt)).map(({ note }) => Number(note.id));

  test.each([
    ["fix the stripe integration on the checkout page", 0],
    ["how do webhooks work here?", 0],
    ["should I install this with npm or pnpm?", 1],
    ["add a migration that gives the orders table a status column in the database", 2],
    ["write a new migration", 2],
    ["the timestamps look wrong in the browser", 3],
    ["put the new sidebar behind a feature flag", 5],
  ])("%s", async (prompt, id) => expect(await brought(prompt)).toEqual([id]));

  test.each([
    "yes",
    "continue",
    "what is the capital of France?",
    "run the tests",
    "write a haiku about a body of water",
    "rename this variable and edit the comment",
    "my browser crashed, so please summarise the essay about medieval castles again",
    "which team won the cup 30 days ago?",
  ])("%s brings none", async (prompt) => expect(await brought(prompt)).toEqual([]));
});

describe("notes as people save them", () => {
  const clean = "---\ntags: [db, money]\npaths: [src/**/*.sql]\npinned: true\n---\n\nUse cents.\nAlways.\n";
  test.each([
    `\ufeff${clean.replaceAll("\n", "\r\n")}`,
    `\n\n${clean}\n\n`,
    "---\nTags: db, money\nPaths: ./src/**/*.sql\nPin: Yes\n--- \nUse cents.\nAlways.",
    '---\n# why\ntags:\n\t- db\n\t- "money"\npaths:\n  - src\\**\\*.sql\npinned: true # for now\n---\nUse cents.\nAlways.',
  ])("%j", async (text) => expect(await parseNote(text)).toEqual(await parseNote(clean)));

  test("a rule at the top is not front matter", async () => {
    expect((await parseNote("---\nJust text.\n---\nMore.")).text).toContain("Just text.");
  });
});

describe("for any text", () => {
  const options = { seed: 7, numRuns: 100 };
  const text = fc.string({ unit: fc.constantFrom(..."ab :#-[]'\"\n😀"), size: "large" }).map((body) => `x${body}x`);
  const item = fc.string({ unit: fc.constantFrom(..."ab :#*[]'\"é") }).map((body) => `x${body}x`);

  test("a saved note reads back as it was", () =>
    fc.assert(
      fc.asyncProperty(text, fc.array(item, { maxLength: 3 }), async (body, tags) => {
        expect(await parseNote(formatNote(body, { ...facts, tags }, 1000))).toMatchObject({
          text: body,
          tags,
          date: 1000,
        });
      }),
      options,
    ));

  test("passages add up to the note, and split no character", () =>
    fc.assert(
      fc.property(text, (body) => {
        const passages = passagesOf(body.repeat(5));
        expect(passages.join("")).toBe(body.repeat(5));
        expect(passages.every((passage) => passage.isWellFormed())).toBe(true);
      }),
      options,
    ));

  test("the entries keep to the budget", () =>
    fc.assert(
      fc.asyncProperty(fc.array(text, { maxLength: 8 }), fc.nat(3000), async (texts, budget) => {
        const entries = await fit(
          notesOf(texts).map((note) => ({ note })),
          budget,
          freshContext(),
        );
        expect(entries.map(({ line }) => line).join("\n").length).toBeLessThanOrEqual(budget);
      }),
      options,
    ));
});
