#!/usr/bin/env node
const [name, ...rest] = process.argv.slice(2);

// A host waits for `hook`, so its usual forms skip the loading of the command-line parser.
const hookFlags =
  name === "hook" &&
  rest
    .join(" ")
    .match(/^(?:--host ((?:claude|codex|gemini|copilot|cursor)(?::\w+)?|query))?(?: --event (\w+))?( --relayed)?$/);
if (hookFlags) {
  const { runHook } = await import("../daemon/hook-process.ts");
  await runHook({ host: hookFlags[1] ?? "claude", event: hookFlags[2], relayed: Boolean(hookFlags[3]) });
} else {
  const { runProgram } = await import("./program.ts");
  await runProgram(process.argv.slice(2));
}

export {};
