import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { closeStore } from "../src/features/timeline/store/database.ts";
import { attempt } from "../src/lib/errors.ts";
import { createSandbox } from "./support/sandbox.ts";
import { gitStateOf, sessionIn, treeOf } from "./support/timeline.ts";

// TIMELINE_RUNS and TIMELINE_SEED give a longer or another run.
const [numRuns, seed] = [Number(process.env.TIMELINE_RUNS ?? 4), Number(process.env.TIMELINE_SEED ?? 1)];

const path = fc
  .array(fc.constantFrom("a", "b", "c d"), { minLength: 1, maxLength: 3 })
  .map((parts) => `'${parts.join("/")}'`);
const withParents = (to, line) => `mkdir -p "$(dirname ${to})"; ${line}`;

const change = fc.oneof(
  { weight: 4, arbitrary: fc.tuple(path, fc.nat(99)).map(([to, text]) => withParents(to, `echo ${text} > ${to}`)) },
  fc.tuple(path, fc.nat(3)).map(([to, more]) => withParents(to, `seq ${60_000 + more} > ${to}`)),
  { weight: 2, arbitrary: path.map((gone) => `rm -rf ${gone}`) },
  fc.tuple(path, path).map(([from, to]) => `mv -f ${from} ${to}`),
  fc.tuple(path, path).map(([from, to]) => `cp -R ${from} ${to}`),
  fc.tuple(fc.constantFrom("a", "b", "nowhere"), path).map(([target, at]) => `rm -rf ${at}; ln -s ${target} ${at}`),
  path.map((folder) => `rm -rf ${folder}; mkdir -p ${folder}`),
  fc.tuple(fc.constantFrom("700", "755", "750"), path).map(([mode, at]) => `chmod ${mode} ${at}`),
  fc.constantFrom("echo b >> .gitignore", "rm -f .gitignore"),
);

const gitCommand = fc.constantFrom(
  "git add -A",
  "git add -A; git commit -qm Work",
  "git commit -qam Amended --amend",
  "git stash -qu",
  "git stash pop -q",
  "git stash drop -q",
  "git reset -q --hard",
  "git reset -q --hard HEAD~",
  "git clean -qfdx",
  "git switch -qfC topic",
  "git switch -qf main",
  "git merge -q topic",
  "git branch -qD topic",
  "git gc -q --prune=now",
  "rm -rf .git",
);

const line = fc
  .array(fc.oneof({ weight: 2, arbitrary: change }, gitCommand), { minLength: 1, maxLength: 4 })
  .map((parts) => parts.join("; "));

const step = fc.record({
  /** What the person does before the call. */
  person: fc.option(line, { freq: 2 }),
  agent: line,
  fault: fc.constantFrom("none", "none", "no end", "kill before", "kill during", "kill after"),
  undo: fc.constantFrom("now", "now", "and again", "never"),
});

async function play(steps, withDaemon) {
  const box = createSandbox();
  try {
    if (withDaemon) await box.init();
    const agent = sessionIn(box, withDaemon ? { send: box.relay } : { resident: false });
    const kill = () => (withDaemon ? attempt(() => process.kill(box.daemonPid(), "SIGKILL")) : closeStore(box.dirs));
    // Git must not find a repository above the box once .git is gone.
    const env = { GIT_CEILING_DIRECTORIES: box.home };
    const state = async () => ({ tree: treeOf(box.project), git: box.exists(".git") && (await gitStateOf(box)) });
    const undo = async (id, ...flags) => {
      const result = await box.cli(["undo", id, "--json", ...flags]);
      expect(result).toMatchObject({ code: 0, stderr: "" });
    };
    const newest = async () => (await box.json(["undo", "--list"]))[0]?.id;
    for (const [index, { person, agent: command, fault, undo: when }] of steps.entries()) {
      if (person) await box.exec(["bash", "-c", person], { env });
      const before = await state();
      if (fault === "kill before") kill();
      const began = Date.now();
      const end = await agent.begin("Bash", { command: `program-${index}` });
      const running = box.exec(["bash", "-c", command], { env });
      if (fault === "kill during") kill();
      await running;
      if (fault !== "no end") await end();
      if (fault === "kill after") kill();
      const after = await state();

      if (when !== "never" && JSON.stringify(after) !== JSON.stringify(before)) {
        // On a busy machine a call can last so long that its files may be the person's, and undo asks.
        await undo(await newest(), ...(Date.now() - began > 6000 ? ["--yes"] : []));
        expect(await state()).toEqual(before);
        if (when === "and again") {
          await undo(await newest());
          expect((await state()).tree).toEqual(after.tree);
        }
      }
      if (fault === "no end") await agent.stop();
    }
    expect(
      Object.keys(treeOf(join(box.project), { git: true })).filter((name) => /tenterhook-|draft/.test(name)),
    ).toEqual([]);
  } finally {
    closeStore(box.dirs);
    await box.remove();
  }
}

test.each([true, false])(
  "after each undo, the tree and git are byte for byte what they were; daemon: %s",
  { timeout: 120_000 + numRuns * 60_000 },
  (withDaemon) =>
    fc.assert(
      fc.asyncProperty(fc.array(step, { minLength: 6, maxLength: 10 }), (steps) => play(steps, withDaemon)),
      { seed: seed + Number(withDaemon), numRuns, endOnFailure: true },
    ),
);
