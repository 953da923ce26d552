import { expect, test } from "vitest";
import { sandbox } from "../../test/support/box.ts";
import { statusLineIn, withoutStatusLine, withStatusLine } from "./statusline.ts";

const settings = (text) => ({ file: "settings.json", text });
const own = `read -r input; echo "it's \${#input} long" # mine`;
const withOwn = `${JSON.stringify({ statusLine: { type: "command", command: own, padding: 1 }, model: "x" }, null, "\t")}\n`;
const stdin = '{"session_id":"s1","context_window":{"used_percentage":7}}';
const commandIn = (text) => JSON.parse(withStatusLine(settings(text))).statusLine.command;

test.each(["{}\n", '\ufeff{\r\n  "model": "x"\r\n}\r\n', withOwn])(
  "it is added once and undone exactly: %j",
  (text) => {
    const added = withStatusLine(settings(text));
    expect(statusLineIn(settings(added))).toBe("ours");
    expect(withStatusLine(settings(added))).toBe(added);
    expect(withoutStatusLine(settings(added))).toBe(text);
    expect(withoutStatusLine(settings(text))).toBe(text);
  },
);

test("the user's own line keeps its input and its place, with Tenterhook or without", async () => {
  const box = sandbox();
  const shown = async (text) => (await box.exec(commandIn(text), { stdin, env: { NO_COLOR: "1" } })).stdout.trimEnd();
  expect(await shown(withOwn)).toBe(`it's ${stdin.length} long`);
  await box.init();
  expect(await shown(withOwn)).toBe(`it's ${stdin.length} long\nload 0 · context 7%`);
  await box.cli(["daemon", "stop"]);
  expect(await shown("")).toBe("load 0 · context 7%");
});

test("a project's line is not allowed to hide the user's own", () => {
  expect(() => withStatusLine(settings("{}"), settings(withOwn))).toThrow("would hide your own");
});
