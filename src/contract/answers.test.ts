import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "../../test/support/box.ts";
import { packageDir } from "../lib/self.ts";

test("an answer that the event cannot give does not compile", async () => {
  const box = sandbox();
  const handlers = [
    'PreToolUse: ({ call }) => (call.kind === "shell" ? deny(call.command) : undefined)',
    'Stop: async () => [block("Red."), tellUser("Not verified.")]',
    'Stop: () => deny("No.")',
    'PostToolUse: () => ask("Sure?")',
    'SessionEnd: () => tellUser("Bye.")',
    "SessionStart: ({ call }) => void call",
  ];
  const imports = `import { ask, block, defineHook, deny, tellUser } from ${JSON.stringify(join(packageDir, "dist/types/index.js"))};`;
  box.write(
    "hook.ts",
    [imports, ...handlers.map((handler) => `defineHook({ name: "x", on: { ${handler} } });`)].join("\n"),
  );
  const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "preserve", "--pretty", "false"];
  const { stdout } = await box.exec([
    process.execPath,
    join(packageDir, "node_modules/typescript/bin/tsc"),
    ...flags,
    "hook.ts",
  ]);

  expect([...stdout.matchAll(/^hook\.ts\((\d+),/gm)].map(([, line]) => handlers[line - 2])).toEqual(handlers.slice(2));
});
