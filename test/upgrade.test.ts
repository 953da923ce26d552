import { appendFileSync, cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "./support/box.ts";
import { bash, claude } from "./support/claude.ts";
import { plantSecret } from "./support/leaks.ts";
import { copyPackage } from "./support/package.ts";

/** A built checkout of an earlier commit to upgrade from. Without one, this build under another id stands in. */
const earlier = process.env.TENTERHOOK_TEST_EARLIER;

function installEarlier(folder) {
  const dist = join(copyPackage(folder), "dist");
  if (earlier) {
    rmSync(dist, { recursive: true });
    cpSync(join(earlier, "dist"), dist, { recursive: true });
  } else appendFileSync(join(dist, "build-id"), "-earlier");
}

test.each([[[]], ...(earlier ? [[["--direct"]]] : [])])(
  "after init %j, a session keeps its guard, gate and data while the package is replaced, before and after init",
  async (flags) => {
    const box = sandbox();
    const folder = join(box.root, "lib/node_modules/tenterhook");
    const cli = async (...args) => {
      const result = await box.exec([process.execPath, join(folder, "dist/cli.cjs"), ...args]);
      expect(result, args.join(" ")).toMatchObject({ code: 0 });
      return result.stdout;
    };
    const stages = ["before", "replaced", "registered"];
    const { env, secret } = plantSecret(box);
    const gates = "gates: [{ name: tests, run: 'test ! -e broken' }]\n";
    installEarlier(folder);
    box.write(".tenterhook/config.yaml", `${gates}guard: { protect: [README.md] }\n`);
    for (const stage of stages) box.write(`${stage}/draft.md`, `${stage}\n`);
    await cli("trust", "--yes");
    await cli("init", "--yes", ...flags);
    await cli("memory", "add", "Refunds take five days.");

    const steps = {
      before() {},
      async replaced() {
        rmSync(folder, { recursive: true });
        copyPackage(folder);
        // These migrate what is stored, under the earlier daemon.
        for (const command of [["log"], ["undo", "--list"], ["ps"], ["approvals"], ["trust", "--yes"], ["check"]])
          await cli(...command);
      },
      registered: () => cli("init", "--yes", ...flags),
    };
    const turns = stages.flatMap((stage) => [
      async () => {
        await steps[stage]();
        return [bash(`echo ${stage} > README.md`)];
      },
      [bash(`rm ${stage}/draft.md; touch broken`)],
      "done",
      [bash("rm broken")],
    ]);
    const run = await claude(box, { turns, timeoutMs: 500_000 });

    const refusals = run.toolResults.map(({ content }) => content.includes("policy.protect"));
    expect(refusals).toEqual(stages.flatMap(() => [true, false, false]));
    expect(JSON.stringify(run.requests.at(-1).body).match(/Stop hook feedback/g)).toHaveLength(3);
    const logged = JSON.parse(await cli("log", "--json")).filter(({ verdict }) => verdict === "deny");
    expect(logged.map(({ summary }) => summary.split(" ")[1]).reverse()).toEqual(stages);
    const history = JSON.parse(await cli("undo", "--list", "--json"));
    for (const stage of stages) {
      expect(box.exists(`${stage}/draft.md`)).toBe(false);
      const { id } = history.find(({ label }) => label.includes(`rm ${stage}/`));
      await cli("undo", String(id), "--yes");
      expect(box.read(`${stage}/draft.md`)).toBe(`${stage}\n`);
    }

    const next = await claude(box, { env, turns: [[bash("node show.js 1")]] });
    expect(next.sent).toContain("Refunds take five days.");
    expect([next.sent.includes("charging with"), next.sent.includes(secret)]).toEqual([true, false]);
    expect(JSON.parse(await cli("daemon", "log", "--errors", "--json"))).toEqual([]);
  },
  600_000,
);
