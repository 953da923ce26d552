import { mkdirSync } from "node:fs";
import { expect, test } from "vitest";
import { ignoresCase } from "../src/lib/fs/real-path.ts";
import { sandbox } from "./support/box.ts";
import { expectedOf, rulesRaised } from "./support/judged.ts";

// `npm run test:mac-like` runs these on a disk that ignores case.

const [composed, decomposed] = ["caf\u00e9", "cafe\u0301"];

test("another spelling of a name is judged as the file that the disk takes it for", async () => {
  const box = sandbox();
  for (const folder of ["src", "migrations", decomposed]) box.write(`${folder}/a.js`, "// committed\n");
  box.git("add", ".");
  box.git("commit", "-qm", "Add code");
  for (const folder of ["src", decomposed]) box.write(`${folder}/a.js`, "// uncommitted work\n");
  mkdirSync(`${box.home}/Documents`);
  await box.trust(`guard: { protect: ["migrations/**", "*.lock", "r${composed}/**"] }\n`);
  const isCaseless = box.exists("SRC");
  const there = (rule) => (isCaseless ? rule : "pass");
  const calls = [
    ["Bash", "rm -rf SRC", there("files.wipe-work")],
    ["Bash", "cd Src && rm -rf *", there("files.wipe-work")],
    ["Bash", "rm -rf .GIT", there("git.damage")],
    ["Bash", "rm -rf Migrations", there("policy.protect")],
    ["Bash", "echo > .Git/HEAD", there("git.damage")],
    ["Bash", `rm -rf ${box.home}/APP`, isCaseless ? "policy.protect" : "files.delete-outside"],
    ["Bash", `rm -rf ${composed}`, box.exists(composed) ? "files.wipe-work" : "pass"],
    ["Write", "MIGRATIONS/2.sql", there("policy.protect")],
    ["Write", "Yarn.LOCK", there("policy.protect")],
    ["Write", `r${decomposed}/new.txt`, "policy.protect"],
    ["Write", box.dirs.state.replace(/tenterhook$/, "Tenterhook/paused.json"), there("self.state")],
    ["Write", "SRC/b.js", "pass"],
  ];

  expect(ignoresCase(box.project)).toBe(isCaseless);
  expect(await rulesRaised(box, calls)).toEqual(expectedOf(calls));
});
