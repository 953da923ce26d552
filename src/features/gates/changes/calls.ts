import { pathWithin } from "../../../lib/paths.ts";
import type { Call } from "../../../sdk/call.ts";
import type { Actor } from "../gates.ts";
import { addNote } from "./journal.ts";

const packageCode =
  /(^|\/)(node_modules|site-packages)\/(\.bin\/|(?!\.(?!pnpm)).*\.([cm]?js|py|pth)$)|(^|\/)\.?venv\/bin\//;

function editedBy(call: Call): string[] {
  if (call.kind !== "shell") return call.kind === "write" ? call.paths : [];
  return call.analysis.effects.flatMap((effect) =>
    effect.kind === "write" && effect.how !== "mode" && !effect.command.script ? effect.path : [],
  );
}

/** Notes a call that can write. */
export function noteCall(actor: Actor, call: Call): void {
  const patches = editedBy(call)
    .flatMap((path) => pathWithin(actor.project.root, path) ?? [])
    .filter((path) => packageCode.test(path))
    .slice(0, 10);
  addNote(actor, {
    kind: call.input.run_in_background === true ? "starts" : "runs",
    ...(patches.length && { patches }),
  });
}
