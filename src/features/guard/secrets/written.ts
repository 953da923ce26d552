// What a call would put into a file.

import { lazy } from "../../../lib/memo.ts";
import { secretKind } from "../../../lib/secrets/paths.ts";
import { isRecord } from "../../../lib/text/text.ts";
import type { Effect } from "../../../shell/types.ts";
import { linesAddedBy } from "../added-lines.ts";
import type { Target } from "../places.ts";
import { shownOfFile, throughPipeline } from "./filters.ts";
import { filesWrittenBy, listsVariables } from "./flow.ts";
import type { Outgoing } from "./patches.ts";
import { outgoingAt, type SecretScene, textAt } from "./scene.ts";

/** The lines of `env` or `printenv` that reach a file, at once or through a pipeline. */
function variablesWrittenBy(write: Effect, { analysis, workspace: { env } }: SecretScene): string[] {
  return analysis.commands.flatMap((source) => {
    if (!listsVariables(source) && source.program !== "printenv") return [];
    const printed = listsVariables(source)
      ? Object.entries(env).map(([name, value]) => `${name}=${value}`)
      : source.args.map((name) => env[name] ?? "");
    const { lines, last } = throughPipeline(printed, source, analysis);
    return filesWrittenBy(last, analysis).includes(write) ? lines : [];
  });
}

/** What a file will hold, or failing that the text that the call adds to it. */
export function writtenTo(target: Target, scene: SecretScene): Pick<Outgoing, "text" | "line" | "before"> {
  const { call, analysis } = scene;
  const { effect, path } = target;
  const before = outgoingAt(path);
  const variables = variablesWrittenBy(effect, scene);
  if (variables.length) return { text: variables.join("\n"), before };
  const edits = (Array.isArray(call.input.edits) ? call.input.edits : [call.input]).filter(isRecord);
  const edited = edits.reduce(
    (text, { old_string: from, new_string: to }) =>
      typeof from === "string" ? text.replace(from, () => String(to)) : text,
    before,
  );
  const whole =
    call.kind === "shell" ? analysis.written?.get(effect.path) : (call.input.content ?? (edited !== before && edited));
  if (typeof whole === "string") return { text: whole, line: 1, before };
  const inPlace = call.kind === "shell" && /^(sed|perl|awk|yq)$/.test(effect.command.program);
  return { text: (inPlace ? effect.command.args : linesAddedBy(call, analysis, target)).join("\n"), before };
}

const maxReads = 200;

/**
 * Gives what reaches a file from other files, by a copy, a move or a pipeline. Env and key files have rules of their own.
 */
export function copiesIn({ analysis, workspace }: SecretScene): (target: Target) => { from: string; text: string }[] {
  const contentOf = (path: string): string => (!secretKind(path, workspace.dirs.home) && textAt(path)) || "";
  const flows = lazy(() =>
    analysis.effects
      .flatMap((read) => (read.kind === "read" && read.how === "show" ? read : []))
      .slice(0, maxReads)
      .map((read) => {
        const last = shownOfFile("", read.command, analysis)?.last;
        return { read, writes: last ? filesWrittenBy(last, analysis) : [] };
      }),
  );
  return ({ effect }) =>
    effect.kind === "write" && effect.from
      ? [{ from: effect.from, text: contentOf(effect.from) }]
      : flows()
          .filter(({ writes }) => writes.includes(effect))
          .map(({ read: { path, command } }) => ({
            from: path,
            text: shownOfFile(contentOf(path), command, analysis)?.lines.join("\n") ?? "",
          }));
}
