import type { Call, ShellCall } from "../../sdk/call.ts";
import type { SimpleCommand } from "../../shell/types.ts";

const sendsNoWork = /^(--(delete|dry-run|help)|unpublish|deprecate)$/;

/** The commands of a line that push, open or merge a pull request, publish or release. */
export const sendingCommands = ({ analysis }: ShellCall): SimpleCommand[] =>
  analysis.effects.flatMap((effect) => {
    if (effect.kind !== "remote" || effect.command.elsewhere) return [];
    const { action, what, command } = effect;
    const sends = /^(push|publish|release)$/.test(action) || /^(gh|glab) [pm]r create/.test(what);
    const deletes = action === "push" && command.args.some((arg) => arg === "-d" || arg === "-n");
    return sends && !deletes && !command.args.some((arg) => sendsNoWork.test(arg)) ? command : [];
  });

export const sendsWork = (call: Call): boolean =>
  call.kind === "shell"
    ? sendingCommands(call).length > 0
    : call.kind === "mcp" && /^(create_(pull|merge)_request|push_files|git_push)$/.test(call.name);
