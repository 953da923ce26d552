import { expect, test } from "vitest";
import { ruleFit } from "./rules.ts";

const places = { cwd: "/p/web", projectDir: "/p", home: "/h" };

test.each([
  ["*.env", "/p/web/a/B.ENV", "yes"],
  [".env", "/other/.env", "yes"],
  ["src/**", "/p/web/src/a/b.ts", "yes"],
  ["src/**", "/p/web/lib/src/b.ts", "no"],
  ["**/*.ts", "/p/web/a.ts", "yes"],
  ["**", "/p/web/a.ts", "yes"],
  ["/docs", "/p/docs/a.md", "yes"],
  ["~/.ssh/*", "/h/.ssh/id", "yes"],
  ["//etc/**", "/etc/hosts", "yes"],
  ["*.{ts,js}", "/p/web/a.ts", "no"],
  ["#notes", "/p/web/#notes", "yes"],
  ["app/(shop)/*", "/p/web/app/(shop)/page.tsx", "yes"],
  ["*.ts", "/p/web", "no"],
])("Read(%s) on %s: %s", (pattern, path, fit) =>
  expect(ruleFit(`Read(${pattern})`, { tool_name: "Read", tool_input: { file_path: path } }, places)).toBe(fit),
);
