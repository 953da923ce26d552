import { expect, test } from "vitest";
import { matcherOfGlobs } from "./globs.ts";

const paths = ["a.ts", "src/.b.ts", "src/gen/c.ts", "web/src/d.md"];

test.each([
  [["*.ts"], ["a.ts", "src/.b.ts", "src/gen/c.ts"]],
  [["./*.{ts,md}"], ["a.ts"]],
  [["/src", "!gen/"], ["src/.b.ts"]],
  [["!*.ts"], ["web/src/d.md"]],
  [[], paths],
])("%j selects %j", (globs, selected) => expect(paths.filter(matcherOfGlobs(globs))).toEqual(selected));
