import type { Command } from "commander";

/** The completions of the last of `words`, which follow the program's name. */
export function completions(program: Command, words: readonly string[]): string[] {
  const typed = words.at(-1) ?? "";
  const command = words
    .slice(0, -1)
    .reduce((parent, word) => parent.commands.find((child) => child.name() === word) ?? parent, program);
  const takingValue = command.options.find(({ long, required }) => required && long === words.at(-2));
  const flags = [...command.options.flatMap(({ long, hidden }) => (long && !hidden ? long : [])), "--help"];
  const names = [
    ...command.commands.map((child) => child.name()),
    ...command.registeredArguments.flatMap(({ argChoices }) => argChoices ?? []),
  ];
  const candidates = takingValue ? (takingValue.argChoices ?? []) : typed.startsWith("-") ? flags : names;
  return candidates.filter((candidate) => candidate.startsWith(typed));
}

/** Each script asks the CLI for candidates, so it never goes stale. With no candidates, the shell offers files. */
export const completionScripts = {
  bash: `_tenterhook() { COMPREPLY=($(tenterhook completion bash -- "\${COMP_WORDS[@]:1:COMP_CWORD}")); }
complete -o default -F _tenterhook tenterhook`,
  zsh: `_tenterhook() { compadd -- \${(f)"$(tenterhook completion zsh -- "\${(@)words[2,CURRENT]}")"} || _files }
compdef _tenterhook tenterhook`,
  fish: `complete -c tenterhook -a '(tenterhook completion fish -- (commandline -opc)[2..] (commandline -ct | string collect --allow-empty))'`,
};
