import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parseConfig } from "../src/config/parse.ts";
import { describeProblem } from "../src/config/types.ts";
import { sections } from "../src/features/sections.ts";
import { analyse } from "../src/shell/analyse.ts";
import { sandbox } from "./support/box.ts";

const pages = ["README.md", ...readdirSync("docs").flatMap((name) => (name.endsWith(".md") ? join("docs", name) : []))];
const read = (page) => readFileSync(page, "utf8");
const blocks = (page, language) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, "gm"))].map(([, text]) => text);

test.each(pages)("each config in %s is valid, and each link leads somewhere", (page) => {
  const problems = blocks(page, "yaml").flatMap((text) => parseConfig(text, page, "user", sections).problems ?? []);
  const links = [...read(page).matchAll(/\]\((?!https?:|#)([^)#\s]+)/g)].map(([, path]) => join(dirname(page), path));

  expect(problems.map(describeProblem)).toEqual([]);
  expect(links.filter((path) => !existsSync(path))).toEqual([]);
});

test("the README lists every page, and the config page every key", () => {
  expect(pages.slice(1).filter((page) => !read("README.md").includes(`(${page})`))).toEqual([]);
  expect(sections.map(({ key }) => key).filter((key) => !read("docs/config.md").includes(`\`${key}\``))).toEqual([]);
});

test("each command line in the docs names a real command and real flags", async () => {
  const box = sandbox();
  const lines = pages
    .flatMap((page) => blocks(page, "sh"))
    .flatMap((text) => analyse(text, { cwd: box.project, env: box.env }).commands);
  const helps = new Map();
  const unknown = [];
  for (const { args } of lines.filter(({ program }) => program === "tenterhook")) {
    const own = args.slice(0, args.includes("--") ? args.indexOf("--") : undefined);
    const path = own
      .slice(0, 2)
      .filter((word) => /^[a-z]+$/.test(word))
      .join(" ");
    if (!helps.has(path)) helps.set(path, (await box.cli([...path.split(" ").filter(Boolean), "--help"])).stdout);
    const help = helps.get(path);
    const known =
      help.startsWith(`Usage: tenterhook ${path.split(" ")[0]}`) &&
      own.every((word) => !word.startsWith("--") || help.includes(word.split("=")[0]));
    if (!known) unknown.push(args.join(" "));
  }
  expect(helps.size).toBeGreaterThan(20);
  expect(unknown).toEqual([]);
});

test("the README's session prints what it shows", async () => {
  const box = sandbox();
  box.write("README.md", "uncommitted work\n");
  const steps = blocks("README.md", "console").flatMap((text) => text.split(/^\$ /m).slice(1));
  expect(steps).not.toEqual([]);
  for (const [command, ...shown] of steps.map((step) => step.trim().split("\n"))) {
    const { stdout } = await box.exec(command);
    for (const line of shown.filter((text) => text.trim() !== "…")) expect(stdout).toContain(line);
  }
});
