import type { Config, Layer } from "./types.ts";

export type LayerName = "user" | "project" | "local" | "managed";

/** What one config file adds to a policy. */
export interface PolicyLayer {
  name: LayerName;
  file: string;
  config: Config;
  /** It is the part of an untrusted file, or of an edit to a trusted one, that only tightens. */
  untrusted: boolean;
  /** The keys in which it tried to loosen another layer, each with that layer's name. */
  overruled: Record<string, LayerName>;
}

export interface LayerSource {
  name: LayerName;
  file: string;
  layer: Layer;
  untrusted?: boolean;
}

export const isPersonal = ({ name }: { name: LayerName }): boolean => name === "user" || name === "local";

const configOf = ({ layer, untrusted }: LayerSource): Config => (untrusted ? layer.tightening : layer.all);

/** Takes out of each layer what would loosen the managed layer, and out of a personal one what would loosen the project's. */
export function resolveLayers(sources: readonly LayerSource[]): PolicyLayer[] {
  const isManaged = sources.some(({ name }) => name === "managed");
  const projectKeys = sources.flatMap((source) => (source.name === "project" ? Object.keys(configOf(source)) : []));
  return sources.map((source) => {
    const { name, file, layer, untrusted = false } = source;
    const config: Record<string, unknown> = { ...configOf(source) };
    const overruled: PolicyLayer["overruled"] = {};
    const safeguards = untrusted || name === "managed" ? undefined : layer.safeguards;
    for (const [key, { strict, heldBy }] of Object.entries(safeguards ?? {})) {
      const byProject = isPersonal(source) && heldBy.some((other) => projectKeys.includes(other));
      if (!(isManaged || byProject) || JSON.stringify(strict) === JSON.stringify(config[key])) continue;
      overruled[key] = isManaged ? "managed" : "project";
      if (strict === undefined) delete config[key];
      else config[key] = strict;
    }
    return { name, file, config, untrusted, overruled };
  });
}
