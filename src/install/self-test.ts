import { hostNamed } from "../hosts/index.ts";
import type { Way } from "../hosts/own-entry.ts";
import type { Workspace } from "../sdk/feature.ts";
import { isWrong, type Probe, probeHandler } from "./probe.ts";
import type { Target } from "./records.ts";
import { handlersFor } from "./routes.ts";

export interface SelfTest {
  /** The target, with `way` set to one that works. */
  target: Target;
  probes: Probe[];
  /** Why the requested `way` failed, if it did. */
  fault?: string;
  /** False if no `way` that is allowed in this settings file works. */
  works: boolean;
}

/** Tries the handler that `init` is about to register, and takes the Node route where that one does not work. */
export async function selfTest(target: Target, workspace: Workspace): Promise<SelfTest> {
  const host = hostNamed(target.host);
  const tryWay = (way: Way): Promise<Probe[]> => {
    const handler = handlersFor(host, target.scope, way, workspace.dirs)(host.events.PreToolUse ?? "");
    return probeHandler(host, handler, workspace);
  };
  const probes = await tryWay(target.way ?? "relay");
  if (!probes.some(isWrong)) return { target, probes, works: true };

  // A wrong verdict that Node gives too comes from a hook or a pause, and not from the route.
  const byNode = target.way === "node" ? probes : await tryWay("node");
  const nodeWorks = !byNode.some(({ failed }) => failed);
  const bad = probes.find((probe, index) => probe.failed || (nodeWorks && probe.got !== byNode[index]?.got));
  if (!bad) return { target, probes, works: true };
  const fault = `\`${bad.command}\` got "${bad.got}"`;
  return nodeWorks && target.scope === "user"
    ? { target: { ...target, way: "node" }, probes: byNode, fault, works: true }
    : { target, probes, fault, works: false };
}
