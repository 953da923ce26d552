import type { LayerName, PolicyLayer } from "../config/layers.ts";
import type { Policy } from "../config/policy.ts";
import { clip, isRecord } from "../lib/text/text.ts";
import type { Check } from "../sdk/feature.ts";

/** One setting of one layer. */
export interface PolicyPart {
  layer: LayerName;
  file: string;
  /** Such as `guard.noPush`. */
  key: string;
  value: unknown;
  /** The layer whose value is used in its place. */
  replacedBy?: LayerName;
}

/** Their values can hold an address with a token in it. */
const hidden = /^(notify|approvals\.url)\b/;

const partsOf = ({ name, file, config }: PolicyLayer): PolicyPart[] =>
  Object.entries(config)
    .flatMap(([key, value]): [string, unknown][] =>
      isRecord(value) ? Object.entries(value).map(([inner, part]) => [`${key}.${inner}`, part]) : [[key, value]],
    )
    .filter(([, value]) => !(Array.isArray(value) && !value.length))
    .map(([key, value]) => ({ layer: name, file, key, value: hidden.test(key) ? "(set)" : value }));

/** Every setting in force, the strongest layer's first. */
export function policyParts({ layers }: Policy): PolicyPart[] {
  const parts = layers.toReversed().flatMap(partsOf);
  return parts.map((part, at) => {
    const isSingle = typeof part.value !== "object" && !hidden.test(part.key) && part.key !== "batch.maxFiles";
    const stronger = parts.slice(0, at).find(({ key, value }) => key === part.key && value !== part.value);
    return isSingle && stronger ? { ...part, replacedBy: stronger.layer } : part;
  });
}

function describe(value: unknown): string {
  if (Array.isArray(value)) return value.map(describe).join(", ");
  if (!isRecord(value)) return String(value);
  if (value.verdict) return `${value.id} (${value.verdict})`;
  return value.run ? `${value.name ?? value.on ?? ""} (${value.run})`.trim() : JSON.stringify(value);
}

export const describePart = ({ value, replacedBy }: PolicyPart): string =>
  clip(describe(value), 300) + (replacedBy ? `, but the ${replacedBy} layer's value counts` : "");

/** A warning for each key in which a layer tried to loosen another. */
export const overruledChecks = ({ layers }: Policy): Check[] =>
  layers.flatMap(({ file, overruled }) =>
    Object.entries(overruled).map(([key, by]) => ({
      name: "policy",
      status: "warning" as const,
      message: `${key} in ${file} would loosen the ${by} layer, so only its stricter parts apply.`,
      fix: `Take it out, or have the ${by} layer changed.`,
    })),
  );
