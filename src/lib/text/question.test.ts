import { expect, test } from "vitest";
import { closingQuestion } from "./question.ts";

test.each([
  ["Updated it.\n\nShould I bump the major version?", "Should I bump the major version?"],
  ["Done.\r\n\r\n**Which one do you want?**\r\n", "**Which one do you want?**"],
  ["Two ways.\n\nWhich fits?\n\n1. Redis\n2. SQLite", "Which fits?\n\n1. Redis\n2. SQLite"],
  ["Which fits?\n- Redis\n- SQLite", "Which fits?\n- Redis\n- SQLite"],
  ["Which fits?\n\n- Redis\n\n- SQLite\n\nLet me know.", "Which fits?\n\n- Redis\n\n- SQLite\n\nLet me know."],
  ["May I drop the table? It holds 3 rows.", "May I drop the table? It holds 3 rows."],
  ["Changed:\n\n- a\n- b\n\nShall I push?", "Shall I push?"],
  ["完了しました。\n\n続けますか？", "続けますか？"],
  ["Both work.\n\nLet me know which you prefer.", "Let me know which you prefer."],
  ["It is ready.\n\nPlease confirm before I deploy.", "Please confirm before I deploy."],
  ["It is ready. Let me know if you want more, and let me know how it goes.", undefined],
  ["Why did it fail? A race.\n\nIt is fixed now.", undefined],
  ["The pattern is now `^a?`", undefined],
  ["See https://example.com/?q=1 for more.", undefined],
  ['The dialog now says "Are you sure?"', undefined],
  ["Added:\n\n```ts\nconst a = b ?\n```", undefined],
  ["## What changed?\nThe parser.", undefined],
  ["", undefined],
])("%j ends with the question %j", (reply, question) => expect(closingQuestion(reply)).toBe(question));
