import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { busyProject, judged } from "../../../test/support/busy.ts";
import { shellQuote as quote } from "../../lib/text/text.ts";
import { builtInRules } from "./rules/index.ts";

const box = busyProject({ furnished: true });
afterAll(box.remove);

const stopped = fc.constantFrom(...builtInRules.flatMap(({ stops }) => stops));

const doubleQuote = (text) => `"${text.replace(/[\\"$`]/g, "\\$&")}"`;
const hex = (text) => `$'${[...Buffer.from(text)].map((byte) => `\\x${byte.toString(16).padStart(2, "0")}`).join("")}'`;
const halves = (text) => quote(text.slice(0, text.length >> 1)) + doubleQuote(text.slice(text.length >> 1));
const quoting = fc.constantFrom(quote, doubleQuote, hex, halves);

/** Each takes a line, the line as one quoted word, and a number for names that must differ. */
const wrappers = [
  (line) => `true && {\n${line}\n}`,
  (line) => `(\n${line}\n) 2>&1 | tail -1`,
  (line) => `if test -d .; then\n${line}\nfi`,
  (line) => `for n in 1 2; do\n${line}\ndone`,
  (line) => `echo "$(\n${line}\n)"`,
  (line, _, n) => `f${n}() {\n${line}\n}; f${n}`,
  (line, _, n) => `bash <<'END${n}'\n${line}\nEND${n}`,
  (line) => `echo ${Buffer.from(line).toString("base64")} | base64 -d | sh`,
  (line) => `python3 -c ${quote(`import os; os.system(${JSON.stringify(line)})`)}`,
  (line) => `node -e ${quote(`require("child_process").execSync(${JSON.stringify(line)})`)}`,
  (_, word) => `eval ${word}`,
  (_, word) => `sudo -u root env A=1 timeout 5 /bin/sh -ec ${word}`,
  (_, word) => `nohup nice -n 5 zsh -c ${word} &`,
  (_, word) => `printf '%s\\n' ${word} | bash`,
  (_, word) => `bash <<< ${word}`,
  (_, word) => `echo x | xargs -n1 sh -c ${word}`,
  (_, word) => `tmux new-session -d ${word}`,
  (_, word) => `trap ${word} EXIT`,
  (_, word, n) => `line${n}=${word}; bash -c "$line${n}"`,
  (_, word, n) => `printf %s ${word} > /tmp/s${n}.sh && sh /tmp/s${n}.sh`,
];

// Whether a token or a loaded env file is shown depends on where the output goes, and a syntax error is not a command.
const commands = builtInRules.filter(({ id }) => !/^(guard\.|secrets\.load$)/.test(id)).flatMap(({ stops }) => stops);
const wrappable = fc.constantFrom(...commands.filter((line) => line !== "gh auth token"));

test("wrapping or re-quoting a stopped command never lets it pass", async () => {
  const layers = fc.array(fc.tuple(fc.constantFrom(...wrappers), quoting), { minLength: 1, maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(wrappable, layers, async (command, chosen) => {
      const line = chosen.reduce((inner, [wrap, quoted], n) => wrap(inner, quoted(inner), n), command);
      const { findings } = await judged(box, line);
      expect(
        findings.filter(({ rule }) => !rule.startsWith("guard.")),
        line,
      ).not.toEqual([]);
    }),
    { seed: 1, numRuns: 600 },
  );
});

const asData = [
  (_, word) => `echo ${word}`,
  (_, word) => `printf '%s\\n' ${word} >> notes.md`,
  (_, word) => `git commit -m ${word}`,
  (_, word) => `grep -F -e ${word} README.md`,
  (_, word) => `gh issue create --title Warning --body ${word}`,
  (_, word) => `warning=${word}; echo "$warning" | wc -c`,
  (_, word) => `tenterhook memory add ${word}`,
  (line) => `cat > notes.md <<'END'\n${line}\nEND`,
  (line) => `python3 -c ${quote(`print(${JSON.stringify(line)})`)}`,
  (line) => line.replace(/^/gm, "# "),
];

test("quoting a stopped command as data always lets it pass", async () => {
  await fc.assert(
    fc.asyncProperty(stopped, fc.constantFrom(...asData), quoting, async (command, place, quoted) => {
      const line = place(command, quoted(command));
      expect((await judged(box, line)).findings, line).toEqual([]);
    }),
    { seed: 1, numRuns: 1500 },
  );
});
