const sources = Symbol("getters");

type Getters = Record<string, () => unknown>;
type Got<G extends Getters> = { readonly [Name in keyof G]: ReturnType<G[Name]> };

const descriptors: PropertyDescriptorMap = {};

/**
 * Gives an object fields that are computed when they are read. Getters in an object literal do the same, but are new
 * functions each time, so V8 makes a hash table of every such object. These are shared.
 */
export function withGetters<T extends object, G extends Getters>(target: T, getters: G): T & Got<G> {
  Object.defineProperty(target, sources, { value: getters });
  for (const name in getters) {
    descriptors[name] ??= {
      enumerable: true,
      configurable: true,
      get(this: { [sources]: Getters }) {
        return this[sources][name]?.();
      },
    };
    Object.defineProperty(target, name, descriptors[name]);
  }
  return target as T & Got<G>;
}
