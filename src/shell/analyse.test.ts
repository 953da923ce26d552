import fc from "fast-check";
import { expect, test } from "vitest";
import { sandbox } from "../../test/support/box.ts";
import { analyse } from "./analyse.ts";
import { matches } from "./match.ts";

const place = { cwd: "/", env: { HOME: "/home/dev", OUT: "out dir", API_TOKEN: "hidden" } };
const lastArgs = (line) => analyse(line, place).commands.at(-1).args;
const effects = (line, where = place) =>
  analyse(line, where).effects.map(({ kind, path, action }) => `${kind} ${path ?? action}`);

test.each([
  ['p ~/a "~" $OUT "$OUT"', ["/home/dev/a", "~", "out", "dir", "out dir"]],
  ["p a{1..3} {x,y{1,2}}", ["a1", "a2", "a3", "x", "y1", "y2"]],
  ['f=src/a.test.ts; p "${f%.*}" "${f##*/}" "${none:-d}"', ["src/a.test", "a.test.ts", "d"]],
  ['a=(1 "2 3"); p "${a[@]}" ""', ["1", "2 3", ""]],
  ['p "$UNSET/x" "$API_TOKEN" "$(date)"', ["⟦UNSET⟧/x", "⟦API_TOKEN⟧", "⟦date-output⟧"]],
  ["p $(realpath /srv || echo /srv)/a", ["/srv/a"]],
  ["(v=inner); v=outer; (v=inner); p $v", ["outer"]],
  ["if q; then v=1; else v=2; fi; p $v", ["⟦v⟧"]],
])("%s expands as a shell would", (line, args) => expect(lastArgs(line)).toEqual(args));

test.each([
  ["cd /etc && cat hosts > /tmp/h", ["write /tmp/h", "read /etc/hosts"]],
  [
    "find /srv -name keep -prune -o \\( -name '*.a' -o -name '*.b' \\) -delete",
    ["delete /srv/**/*.a", "delete /srv/**/*.b"],
  ],
  ["printf 'retry\\n' >&2 2>/dev/null", []],
  ["sudo npm --tag next publish && git push && docker push app", ["remote publish", "remote push", "remote publish"]],
  ["npm publish --dry-run", []],
])("%s has its effects", (line, expected) => expect(effects(line)).toEqual(expected));

test("scripts are followed through package scripts and Make, also with Windows line ends", () => {
  const box = sandbox();
  box.write("package.json", `\uFEFF${JSON.stringify({ scripts: { prerelease: "make ship", release: "echo done" } })}`);
  box.write("Makefile", "ship:\r\n\t./ship.sh\r\n");
  box.write("ship.sh", "#!/usr/bin/env bash\r\nif true; then\r\n  npm publish\r\nfi\r\n");
  const { commands, problems } = analyse("npm run release", { cwd: box.project, env: box.env });
  expect(problems).toEqual([]);
  expect(commands.filter((command) => matches("npm publish", command))).toMatchObject([{ script: "ship.sh" }]);
});

test.each([
  ["npm install", "npm --loglevel warn i -D x", true],
  ["npm install", "npm run install", false],
  ["git push --force|-f", "git -C a push -uf origin", true],
  ["git push ... main", "git push origin main", true],
  ["git push * main", "git push origin mainline", false],
  ["rm -rf", "rm -f -r a", true],
  ["kubectl delete", "kubectl --context delete get pods", false],
  ["kubectl apply --context=prod*", "kubectl --context prod-1 apply", true],
  ["deploy --stage=prod*", "deploy --stage prod-1", true],
  ["./deploy.sh !--staging", "scripts/deploy.sh --staging", false],
  ["npm publish", "npm publish --help", false],
])("the pattern %s against %s", (pattern, line, expected) => {
  expect(analyse(line, place).commands.some((command) => matches(pattern, command))).toBe(expected);
});

test("no text makes it throw", () => {
  const words =
    "rm git find xargs sh -c -e eval cd make npm run python3 pwsh ssh docker exec tar constructor __proto__ ( ) { } [ $ ${ $( ` ' \" \\ ; | & < << > * ~ = , {} -- - / . a \n".split(
      " ",
    );
  const lines = fc.array(fc.tuple(fc.constantFrom(...words), fc.constantFrom(" ", " ", "")), { maxLength: 12 });
  fc.assert(
    fc.property(lines, (parts) => Array.isArray(analyse(parts.flat().join(""), place).commands)),
    { seed: 1, numRuns: 5000 },
  );
});
