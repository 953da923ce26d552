import { Argument, type Command } from "commander";
import { describe } from "../command.ts";
import { completionScripts, completions } from "../complete.ts";
import { print } from "../output.ts";

export default (command: Command): Command =>
  describe(
    command,
    "Set up",
    "Print the script that completes commands and flags",
    "source <(tenterhook completion bash)",
  )
    .addArgument(new Argument("<shell>").choices(Object.keys(completionScripts)))
    .argument("[words...]", "the line so far, which the script passes")
    .action(async (shell: keyof typeof completionScripts, words: string[]) => {
      if (!words.length) return print(completionScripts[shell]);
      const { loadProgram } = await import("../program.ts");
      for (const candidate of completions(await loadProgram(words.length > 1 ? words[0] : undefined), words))
        print(candidate);
    });
