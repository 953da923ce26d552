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

test.each([
  ["*.@(ts|md)", "a.md", true],
  ["{src,web/{a,b}}/*.ts", "web/b/x.ts", true],
  ["v{1..3}/*", "v4/a", false],
  ["src/!(*.test).ts", "src/a.test.ts", false],
  ["src/!(*.test).ts", "src/a.ts", true],
  ["app/[id]/page.tsx", "app/[id]/page.tsx", true],
  ["app/\\[id\\]/*", "app/[id]/page.tsx", true],
  ["app/(shop)/**", "app/(shop)/cart/page.tsx", true],
  [`${"*a".repeat(30)}*b`, "a".repeat(250), false],
  [`${"*a?".repeat(30)}*b`, "a".repeat(250), false],
])("%s against %s", (glob, path, fits) => expect(matcherOfGlobs([glob])(path)).toBe(fits));
