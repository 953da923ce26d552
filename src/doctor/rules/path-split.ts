import { hostNames } from "../../hosts/facts.ts";
import { on } from "../examples.ts";
import { lineOf, ownSources, placeOf, quote, runsOf } from "../questions.ts";
import { defineRule } from "../rule.ts";

export default defineRule({
  id: "path-split",
  severity: "warning",
  summary: "The edited file's path is split at its spaces",
  hosts: hostNames,
  faulty: on("PostToolUse", "jq -r .tool_input.file_path | xargs gofmt -w", "Edit|Write"),
  fixed: on("PostToolUse", 'gofmt -w "$(jq -r .tool_input.file_path)"', "Edit|Write"),
  *hook(hook) {
    const fix = 'Pass it as one quoted word: "$(jq -r .tool_input.file_path)".';
    for (const run of runsOf(hook)) {
      const xargs = run.wrappers.find(({ name }) => name === "xargs");
      if (!xargs || xargs.flags.some((flag) => /^-\w*[0Iid]|^--(null|replace|delimiter)/.test(flag))) continue;
      let feeder = run.upstream;
      while (feeder && feeder.program !== "jq") feeder = feeder.upstream;
      if (feeder && /file_?[pP]ath/.test(lineOf(feeder)) && !lineOf(feeder).includes("@sh"))
        yield {
          at: placeOf(run),
          message: `xargs splits the path at spaces and trips on quotes, so ${quote(run.program)} misses such a file.`,
          fix,
        };
    }
    for (const source of ownSources(hook)) {
      const bare = source.unquoted.find(
        ({ at, end, program }) =>
          program !== "echo" && /^\$\([^()]*jq [^()]*file_path/.test(source.text.slice(at, end)),
      );
      if (bare)
        yield {
          at: source.place(bare.at),
          message: `The path is unquoted, so it is split at spaces and ${quote(bare.program)} misses such a file.`,
          fix,
        };
    }
  },
});
