// Regular expressions that users write, where a host's own format calls for them. They are tested on names.

import { createRequire } from "node:module";
import { attempt } from "../errors.ts";
import { lazy } from "../memo.ts";

const load = lazy(() => createRequire(import.meta.url));

/** This gives V8's regular expressions the flag `l`, for its engine that takes linear time. */
const enableLinearEngine = lazy(() => load()("node:v8").setFlagsFromString("--enable-experimental-regexp-engine"));

const shortName = 128;
const deadlineMs = 200;

/** Few repeats, and few groups, none of them repeated: on a short name even backtracking ends at once. */
const isSimple = (source: string): boolean =>
  source.length < 500 &&
  !/\)[*+{]/.test(source) &&
  source.split("(").length <= 4 &&
  (source.includes("(") ? [source] : source.split(/(?<!\\)\|(?![^[]*\])/)).every(
    (part) => part.split(/[*+?{]/).length <= 4,
  );

/**
 * Tests texts as `new RegExp(source)` would, in linear time. Undefined if the source is no regular expression.
 * The linear engine lacks lookarounds, backreferences and large counts, so those get a deadline, and fit if they miss it.
 */
export function boundedRegex(source: string): ((text: string) => boolean) | undefined {
  const plain = attempt(() => new RegExp(source));
  if (!plain) return undefined;
  return (text) => {
    if (text.length <= shortName && isSimple(source)) return plain.test(text);
    enableLinearEngine();
    const linear = attempt(() => new RegExp(source, "l"));
    if (linear) return linear.test(text);
    const vm: typeof import("node:vm") = load()("node:vm");
    return attempt(() => vm.runInNewContext("plain.test(text)", { plain, text }, { timeout: deadlineMs })) ?? true;
  };
}
