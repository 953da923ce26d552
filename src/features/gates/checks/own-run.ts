import { stripVTControlCharacters } from "node:util";
import { resolvePath } from "../../../lib/paths.ts";
import { callKey, type ShellCall } from "../../../sdk/call.ts";
import type { AfterContext } from "../../../sdk/ended.ts";
import { changesBy } from "../../timeline/api.ts";
import { markNow } from "../changes/content.ts";
import type { Gate } from "../config.ts";
import { whoOf } from "../gates.ts";
import { outputOf } from "../output/output.ts";
import { leaveReceipt, mayBeRead, reusablePass } from "./check.ts";
import { takesFiles, wholePlan } from "./plan.ts";
import { remember, summarise } from "./remembered.ts";
import { gitTreeId } from "./tree-id.ts";

/** Hosts cut longer output, and a part of a report would make tests look lost. */
const wholeOutput = 9000;

/** The gate's command and nothing else, in the gate's folder. A `cd` before it and `2>&1` after it change nothing. */
function isExactly({ run = "", dir = "" }: Gate, { command, cwd }: ShellCall, root: string): boolean {
  const line = command.trim();
  const [, , folder = ".", rest = line] = line.match(/^cd (["']?)([^"'$`~*?;&|\n]+?)\1 ?&& ?(.+)/s) ?? [];
  const runsIn = (text: string, place: string): boolean =>
    [run, `${run} 2>&1`].includes(text) && resolvePath(cwd, place) === resolvePath(root, dir);
  return runsIn(line, ".") || runsIn(rest, folder);
}

/** Lets a pass that the agent got by itself stand for the gate's own run on this content. */
export async function countOwnRun(context: AfterContext, call: ShellCall, gates: Gate[]): Promise<void> {
  const { ended, project } = context;
  const ran = gates.filter(
    (gate) => gate.when !== "always" && !takesFiles(gate) && isExactly(gate, call, project.root),
  );
  const mark = ran.length ? await markNow(context) : undefined;
  if (!mark) return;
  const written = await changesBy(context, whoOf(context), { calls: [callKey(call)] });
  if ((await mayBeRead(context, written, [])).length) return;
  const { text } = ended.output;
  const output = outputOf(text.length < wholeOutput ? stripVTControlCharacters(text) : "");
  const run = { ...(await summarise({ status: "pass", code: 0, ending: "passed", output })), byAgent: true };
  for (const plan of ran.map((gate) => wholePlan(gate))) {
    if (await reusablePass(context, plan, mark.key)) continue;
    remember(context, plan, mark.key, { ...run, moment: mark.moment });
    const tree = await gitTreeId(context);
    await leaveReceipt(context, plan, run, {
      tree,
      treeAfter: tree,
      code: 0,
      ms: Math.round(ended.durationMs ?? 0),
      flaky: 0,
      log: "",
    });
  }
}
