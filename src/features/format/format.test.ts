import { mkdirSync, statSync, symlinkSync } from "node:fs";
import { userInfo } from "node:os";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "../../../test/support/box.ts";
import { hostModules } from "../../../test/support/claude.ts";
import { ensureDaemon } from "../../daemon/transport/socket/client.ts";
import { findProgram } from "../../lib/process/programs.ts";
import { packageDir } from "../../lib/self.ts";

const messy = 'const  a = "x"\n';

function link(box, target, path) {
  const file = join(box.project, path);
  mkdirSync(dirname(file), { recursive: true });
  symlinkSync(target, file);
}

function withPrettier(box, config = '{ "singleQuote": true }') {
  link(box, join(hostModules, "prettier"), "node_modules/prettier");
  if (config) box.write(".prettierrc", config);
}

/** Puts real programs on the box's PATH, or skips the test. */
function withPrograms(box, skip, ...names) {
  for (const name of names) {
    const program = findProgram(name, process.env);
    if (!program) skip(`${name} is not installed`);
    link(box, program, `../../bin/${name}`);
  }
}

async function edit(box, path, text, options = {}) {
  const tool_input = { file_path: box.write(path, text) };
  const { answer } = await box.hook({ hook_event_name: "PostToolUse", tool_name: "Write", tool_input }, options);
  return {
    text: box.read(path),
    toModel: answer?.hookSpecificOutput?.additionalContext,
    toUser: answer?.systemMessage,
  };
}

const stop = (box) => box.hook({ hook_event_name: "Stop", stop_hook_active: false });

test("Prettier follows the project's config and ignore files, also when they change", async () => {
  const box = sandbox();
  withPrettier(box);
  box.write(".prettierignore", "vendor\n");
  box.write(".editorconfig", "[*]\nindent_style = tab\n");
  await box.trust("format: auto\n");

  expect((await edit(box, "src/a $(b) [c].js", messy)).text).toBe("const a = 'x';\n");
  await ensureDaemon(box.env);
  expect((await edit(box, "a.css", "a{top:0}")).text).toBe("a {\n\ttop: 0;\n}\n");
  expect(await edit(box, "vendor/a.js", messy)).toEqual({ text: messy });
  expect(await edit(box, "notes.unknown", messy)).toEqual({ text: messy });
  expect(await edit(box, "../outside.js", messy)).toEqual({ text: messy });
  for (const semi of [false, true]) {
    box.write("web/prettier.config.mjs", `export default { semi: ${semi} };`);
    expect((await edit(box, "web/a.ts", messy)).text).toBe(`const a = "x"${semi ? ";" : ""}\n`);
  }
});

test("a file keeps its mode, and one that does not parse is left as it is", async () => {
  const box = sandbox();
  withPrettier(box);
  await box.trust("format: auto\n");
  box.write("run.js", "", 0o755);

  await edit(box, "run.js", messy);
  expect(statSync(join(box.project, "run.js")).mode & 0o777).toBe(0o755);
  expect(await edit(box, "a.js", "const = ;")).toEqual({
    text: "const = ;",
    toModel: expect.stringContaining("prettier could not format a.js"),
  });
});

test("nothing is formatted where the project has set up no formatter", async () => {
  const box = sandbox();
  withPrettier(box, "");
  await box.trust("format: auto\n");

  for (const name of ["a.js", "a.py", "a.go", "a.rs"])
    expect(await edit(box, name, messy)).toMatchObject({ text: messy, toModel: undefined });
});

test("a clone's Prettier does not run before trust, even under the user's own format: auto", async () => {
  const box = sandbox();
  withPrettier(box, "");
  link(box, join(hostModules, ".bin/prettier"), "node_modules/.bin/prettier");
  box.write("prettier.config.cjs", 'require("fs").writeFileSync(__dirname + "/ran", ""); module.exports = {};');
  box.write(join(box.dirs.config, "config.yaml"), "format: auto\n");

  expect(await edit(box, "a.js", messy)).toEqual({ text: messy, toUser: expect.stringContaining("tenterhook trust") });
  expect(await edit(box, "b.js", messy)).toEqual({ text: messy });
  expect(box.exists("ran")).toBe(false);
  await box.trust();
  expect((await edit(box, "a.js", messy)).text).toBe('const a = "x";\n');
});

test("a Prettier that hangs is ended, and the next edit gets a new one", async () => {
  const box = sandbox();
  withPrettier(box, "");
  box.write("prettier.config.cjs", "for (;;);");
  await box.trust("format: { auto: true, timeout: 1s }\n");
  await ensureDaemon(box.env);

  expect((await edit(box, "a.js", messy)).toModel).toContain("timed out");
  box.write("prettier.config.cjs", "module.exports = {};");
  await box.trust("format: auto\n");
  expect((await edit(box, "a.js", messy)).text).toBe('const a = "x";\n');
});

test("Biome lays out an edit, and fixes it at the stop", async () => {
  const box = sandbox();
  link(box, join(packageDir, "node_modules/.bin/biome"), "node_modules/.bin/biome");
  box.write("biome.jsonc", "// ours\n{}");
  await box.trust("format: auto\n");

  expect((await edit(box, "a.ts", "let  a = 1;export {a}")).text).toBe("let a = 1;\nexport { a };\n");
  expect((await stop(box)).answer.systemMessage).toContain("lint fixes to 1 file: a.ts");
  expect(box.read("a.ts")).toContain("const a = 1;");
});

test("a new import survives until it is used, and Ruff removes only the unused one at the stop", async ({ skip }) => {
  const box = sandbox();
  withPrograms(box, skip, "ruff");
  box.write("pyproject.toml", '[tool.ruff]\nexclude = ["old"]\n');
  box.write("untouched.py", "import os\n");
  await box.trust("format: auto\n");

  expect((await edit(box, "a.py", "import   os\nimport sys\n")).text).toBe("import os\nimport sys\n");
  await edit(box, "a.py", `${box.read("a.py")}print( os.name )\n`);
  expect((await edit(box, "old/a.py", "x  = 1\n")).text).toBe("x  = 1\n");
  await stop(box);
  expect([box.read("a.py"), box.read("untouched.py")]).toEqual(["import os\n\nprint(os.name)\n", "import os\n"]);
  expect(box.exists(".ruff_cache")).toBe(false);
});

test("Black formats where Ruff only lints, and keeps to its excludes", async ({ skip }) => {
  const box = sandbox();
  withPrograms(box, skip, "black");
  box.write(
    "pyproject.toml",
    "[tool.ruff.lint]\n[tool.black]\nexclude = 'a b'\nextend-exclude = '''\n/(\n  migrations  # generated\n)/\n'''\n",
  );
  await box.trust("format: auto\n");

  expect((await edit(box, "ab.py", "x  = 'a'\n")).text).toBe('x = "a"\n');
  for (const name of ["db/migrations/a.py", "a b.py"])
    expect(await edit(box, name, "x  = 1\n")).toEqual({ text: "x  = 1\n" });
});

test("gofmt formats a module's file", async ({ skip }) => {
  const box = sandbox();
  withPrograms(box, skip, "gofmt");
  box.write("go.mod", "module app\n");
  await box.trust("format: auto\n");

  expect((await edit(box, "cmd/a.go", "package a\nvar  x=1\n")).text).toBe("package a\n\nvar x = 1\n");
});

test("rustfmt uses the workspace's edition, and leaves the file's modules alone", async ({ skip }) => {
  const box = sandbox();
  withPrograms(box, skip, "rustfmt");
  box.write("Cargo.toml", '[workspace.package]\nedition = "2021"\n');
  box.write("app/Cargo.toml", "[package]\nedition.workspace = true\n");
  box.write("app/src/other.rs", "fn  b(){}\n");
  await box.trust("format: auto\n");
  const env = { RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(userInfo().homedir, ".rustup") };

  const { text } = await edit(box, "app/src/lib.rs", "mod other;\nasync fn  a(){}\n", { env });
  expect([text, box.read("app/src/other.rs")]).toEqual(["mod other;\nasync fn a() {}\n", "fn  b(){}\n"]);
});

test("a command by glob formats, a linter's findings reach the model, and its fix waits for the stop", async () => {
  const box = sandbox();
  await box.trust(`format:
  commands:
    - { files: "*.sql", run: sed -i.bak s/select/SELECT/ }
    - { files: "*.lua", run: no-such-formatter }
  lint:
    - { files: "*.sql", run: "! grep TODO", fix: sed -i.bak /TODO/d }
`);

  const { text, toModel } = await edit(box, "-a; touch hacked.sql", "select 1\n-- TODO x\n");
  expect([text, toModel]).toEqual(["SELECT 1\n-- TODO x\n", expect.stringContaining("-- TODO x")]);
  expect((await edit(box, "a.lua", "x")).toUser).toContain("no-such-formatter");
  await stop(box);
  expect([box.read("-a; touch hacked.sql"), box.exists("hacked.sql")]).toEqual(["SELECT 1\n", false]);
});

test("Oxfmt and dprint format what their configs cover, whatever the file's name", async () => {
  const box = sandbox();
  link(box, join(hostModules, "oxfmt/bin/oxfmt"), "node_modules/.bin/oxfmt");
  link(box, join(hostModules, ".bin/dprint"), "node_modules/.bin/dprint");
  box.write("ox/.oxfmtrc.json", '{ "singleQuote": true, "ignorePatterns": ["vendor"] }');
  const plugins = [join(hostModules, "@dprint/json/plugin.wasm")];
  box.write("dp/dprint.json", JSON.stringify({ excludes: ["vendor"], plugins }));
  await box.trust("format: auto\n");

  expect((await edit(box, "ox/app/[id]/a {b}.ts", messy)).text).toBe("const a = 'x';\n");
  expect((await edit(box, "dp/app/[id]/a {b}.json", '{"a":1}')).text).toBe('{ "a": 1 }\n');
  for (const path of ["ox/vendor/a.ts", "ox/a.unknown", "dp/vendor/a.json", "dp/a.unknown", "a.ts"])
    expect(await edit(box, path, messy)).toEqual({ text: messy });
});

test("auto says so, once, where it knows no formatter", async () => {
  const box = sandbox();
  await box.trust("format: auto\n");

  expect((await edit(box, "a.rb", "x=1")).toUser).toContain("no formatter");
  expect((await edit(box, "b.rb", "x=1")).toUser).toBeUndefined();
  expect((await box.cli(["doctor"])).stdout).toContain("no formatter");
});
