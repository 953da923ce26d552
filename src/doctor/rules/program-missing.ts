import { hostNames } from "../../hosts/facts.ts";
import { statOf } from "../../lib/fs/files.ts";
import { findProgram } from "../../lib/process/programs.ts";
import { valueAt } from "../../lib/text/json-edit.ts";
import { beforeBash, guard } from "../examples.ts";
import { builtins } from "../programs.ts";
import { quote } from "../questions.ts";
import { defineRule } from "../rule.ts";
import { shebangOf } from "../scripts.ts";

/** Code that looks for a program, or changes where programs are found, may do without it. */
const provides = (text: string, program: string): boolean =>
  /\bPATH=|\b(source|eval|uname|OSTYPE)\b|(^|[\s;])\. /.test(text) ||
  new RegExp(`\\b(command -v|which|type|hash)[ ("']+(${program.replace(/\W/g, "\\$&")}\\b|\\$)`).test(text);

export default defineRule({
  id: "program-missing",
  severity: "error",
  summary: "The hook needs a program that is not installed",
  hosts: hostNames,
  faulty: beforeBash(guard.replace("grep", "gerp")),
  fixed: beforeBash(guard),
  *hook({ file, sources }, { env }) {
    if (!file.inPlace || valueAt(valueAt(file.tree, "env"), "PATH") || process.platform === "win32") return;
    const searched = { PATH: `${env.PATH}:${file.pluginRoot}/bin` };
    const asked = new Set<string>(builtins);
    for (const source of sources.filter(({ syntaxErrors, language }) => !syntaxErrors.length && language !== "other")) {
      const shebang =
        source.script?.text === source.text && !source.script.interpreter ? shebangOf(source.text) : undefined;
      if (shebang?.program && !(shebang.path ? statOf(shebang.path) : findProgram(shebang.program, searched)))
        yield {
          at: source.place(0),
          message: `${shebang.path ?? shebang.program} is not installed, so the script never starts.`,
          fix: "Install it, or change the `#!` line.",
        };
      if (source.language !== "sh" && source.language !== "bash") continue;
      const started = source.invocations.flatMap((run) =>
        [...run.wrappers.map(({ written }) => written), run.words[0]?.text ?? ""].map((program) => ({
          ...run,
          program,
        })),
      );
      for (const { program, at, status, branch } of started) {
        if (asked.has(program) || !/^\w[\w.+-]*$/.test(program)) continue;
        asked.add(program);
        const hasFallback = status === "tested" && /^[^\n;]*\|\|/.test(source.text.slice(at, at + 400));
        if (findProgram(program, searched) || hasFallback || sources.some(({ text }) => provides(text, program)))
          continue;
        // A notifier that is missing is often another system's.
        const lesser =
          branch || /^(osascript|afplay|say|notify-send|paplay|terminal-notifier|powershell.*|pwsh)$/.test(program);
        yield {
          at: source.place(at),
          severity: lesser ? "warning" : undefined,
          message: `${quote(program)} is not on this machine's PATH, so that command fails, and the action goes ahead without it.`,
          fix: `Install ${program}, or have the hook check for it with \`command -v\`.`,
        };
      }
    }
  },
});
