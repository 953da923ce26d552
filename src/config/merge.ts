import { isRecord } from "../lib/text/text.ts";
import type { Config } from "./types.ts";

function merge(earlier: unknown, later: unknown): unknown {
  if (Array.isArray(earlier) && Array.isArray(later)) {
    const seen = new Set(earlier.map((item) => JSON.stringify(item)));
    return [...earlier, ...later.filter((item) => !seen.has(JSON.stringify(item)))];
  }
  if (!isRecord(earlier) || !isRecord(later)) return later ?? earlier;
  const keys = new Set([...Object.keys(earlier), ...Object.keys(later)]);
  return Object.fromEntries([...keys].map((key) => [key, merge(earlier[key], later[key])]));
}

/** Lists add up, maps merge, and for anything else the later layer wins. */
export const mergeConfigs = (layers: readonly Config[]): Config =>
  layers.reduce((all, layer) => merge(all, layer) as Config, {});
