import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { sandbox } from "../../test/support/box.ts";

const commands = readdirSync("src/cli/commands").map((file) => file.replace(".ts", ""));

test("every command has help with an example", async () => {
  const box = sandbox();
  const { stdout: list } = await box.cli(["--help"]);
  for (const name of commands) {
    expect(list).toMatch(new RegExp(`^  ${name}\\b`, "m"));
    expect(await box.cli([name, "--help"])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/Examples?:\n.*tenterhook /),
    });
  }
});

test.each([
  [["nonsense"]],
  [["log", "--nonsense"]],
  [["init", "--host", "emacs"]],
  [["init", "--managed", "--project"]],
])("%j is wrong usage", async (args) => {
  expect(await sandbox().cli(args)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringMatching(/\w/) });
});

test.each([
  ["uni", "uninstall"],
  ["daemon sto", "stop"],
  ["init --dr", "--dry-run"],
  ["completion ''", "bash zsh fish"],
])("bash completes `tenterhook %s`", async (line, expected) => {
  const script = `source <(tenterhook completion bash); COMP_WORDS=(tenterhook ${line}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _tenterhook; echo "\${COMPREPLY[*]}"`;
  expect((await sandbox().exec(["bash", "--norc", "-c", script])).stdout).toBe(`${expected}\n`);
});

test.each([["pause", "5m"], ["resume"], ["undo", "--list"], ["memory", "list"], ["daemon", "stop"]])(
  "%s takes --yes, though it asks nothing",
  async (...args) => {
    expect(await sandbox().cli([...args, "--yes"])).toMatchObject({ code: 0 });
  },
);

test("with no hook anywhere, doctor says that init is the missing link", async () => {
  const { code, stdout } = await sandbox().cli(["doctor", "--json"]);

  expect(code).toBe(1);
  expect(JSON.parse(stdout).findings).toContainEqual(
    expect.objectContaining({ rule: "registered", severity: "error", fix: "Run `tenterhook init`." }),
  );
});

test("doctor's JSON gives the file and line of a mistake in the config", async () => {
  const box = sandbox();
  const file = box.write(".tenterhook/config.yaml", "# mine\ngate: []\n");
  expect((await box.json(["doctor"])).findings).toContainEqual(
    expect.objectContaining({ rule: "config", file, line: 2 }),
  );
});
