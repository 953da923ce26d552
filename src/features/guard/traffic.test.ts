import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { sandbox, verdictOf } from "../../../test/support/box.ts";
import { busyProject, judged } from "../../../test/support/busy.ts";
import { gatedProject } from "../../../test/support/gated.ts";
import { answer } from "../../runtime/answer.ts";
import guard from "./index.ts";

// The calls here are data for the guard. Only the set-up is run.

async function use(box, tool_name, tool_input) {
  const body = box.eventText({ hook_event_name: "PreToolUse", tool_name, tool_input });
  const { text } = await answer({ route: "claude", body, env: box.env }, { resident: false, features: [guard] });
  return { verdict: verdictOf(text), text };
}

/** The verdict on each line, in the shape of `expected`. */
async function expectVerdicts(box, expected) {
  const verdicts = {};
  for (const line of Object.keys(expected)) verdicts[line] = (await judged(box, line)).verdict;
  expect(verdicts).toEqual(expected);
}

const said = async (box, line) => (await judged(box, line)).findings.map(({ message }) => message).join("\n");

const reported = readFileSync("test/fixtures/reported-verdicts.jsonl", "utf8")
  .trim()
  .split("\n")
  .map((row) => JSON.parse(row));

test.each(reported)("a reported $kind is a $expect: $input.command", async ({ setup, tool, input, expect: wanted }) => {
  const box = sandbox();
  for (const line of setup) expect((await box.exec(line)).code).toBe(0);
  expect((await use(box, tool, input)).verdict).toBe(wanted === "stop" ? "ask" : "pass");
});

describe("MCP tools", () => {
  const box = busyProject();
  afterAll(box.remove);
  test.each([
    ["cloud__delete_project", { id: "7" }, "ask"],
    ["dns__remove-domain", { name: "example.com" }, "ask"],
    ["mongo__drop-collection", { name: "orders" }, "ask"],
    ["drive__delete_file", { fileId: "1a" }, "ask"],
    ["cloud__manage_volume", { action: "destroy", id: "7" }, "ask"],
    ["api__request", { method: "DELETE", url: "https://api.example.com/projects/7" }, "ask"],
    ["api__graphql_query", { query: "mutation { projectDelete(id: 7) }" }, "ask"],
    ["aws__call_aws", { cli_command: "aws rds delete-db-instance --db-instance-identifier shop" }, "ask"],
    ["api__request", { method: "DELETE", url: "http://localhost:3000/todos/7" }, "pass"],
    ["cloud__list_deleted_projects", {}, "pass"],
    ["cloud__get_delete_status", {}, "pass"],
    ["logs__search", { action: "delete" }, "pass"],
    ["tracker__remove_label_from_issue", { id: 7 }, "pass"],
    ["tracker__create_issue", { title: "delete", body: "Delete the project" }, "pass"],
    ["browser__drag_and_drop", {}, "pass"],
    ["browser__clear_cookies", {}, "pass"],
    ["fs__delete_file", { path: "README.md" }, "pass"],
  ])("%s with %j is a %s", async (name, input, verdict) => {
    expect((await use(box, `mcp__${name}`, input)).verdict).toBe(verdict);
  });
});

describe("databases", () => {
  const seed = "async function main() {\n  await prisma.user.deleteMany();\n}\nmain();\n";

  test("the question names the server of the project's config, and never its password", async () => {
    const box = sandbox();
    box.write(".env", 'DATABASE_URL="postgres://app:p@ss/word@db.example.com:5432/shop?sslmode=require"\r\n');
    box.write("package.json", JSON.stringify({ prisma: { seed: "tsx prisma/seed.ts" } }));
    box.write("prisma/seed.ts", seed);
    for (const line of ["npx prisma db seed", "npx prisma migrate reset", `psql "$DATABASE_URL" -c 'TRUNCATE users'`])
      expect(await said(box, line)).toMatch(/^(?!.*word@).* in shop on db\.example\.com:5432 \(from \.env\)/);
  });

  test("a file of the project is saved first, unless the command is sent elsewhere", async () => {
    const box = sandbox();
    box.write(".env", "DATABASE_URL=file:./dev.db\n");
    box.write(".env.production", "DATABASE_URL=postgres://db.example.com/shop\n");
    box.write("prisma/seed.ts", seed);
    const file = box.write("prisma/dev.db", "rows");
    box.write(join(box.home, "other.db"), "rows");
    expect((await judged(box, "npx prisma migrate reset")).atStake).toEqual([file]);
    await expectVerdicts(box, {
      "npx tsx prisma/seed.ts": "pass",
      "sqlite3 prisma/dev.db 'DROP TABLE users'": "pass",
      "sqlite3 ~/other.db 'DROP TABLE users'": "ask",
      "DATABASE_URL=postgres://db.example.com/shop npx tsx prisma/seed.ts": "ask",
      "DATABASE_URL=$LIVE npx tsx prisma/seed.ts": "ask",
      "NODE_ENV=production npx tsx prisma/seed.ts": "ask",
      "npx dotenv -e .env.production -- prisma migrate reset": "ask",
      "psql -c 'DROP TABLE users'": "ask",
    });
    expect((await use(box, "mcp__db__query", { sql: "DROP TABLE users" })).verdict).toBe("ask");
    box.write(".tenterhook/config.yaml", "timeline: false\n");
    await box.trust();
    expect((await use(box, "Bash", { command: "npx prisma migrate reset" })).text).toContain("files.unsaved");
  });

  test("a program on disk counts where it would run, and a test suite's set-up does not", async () => {
    const box = sandbox();
    box.write(
      "server.js",
      'app.post("/reset", async () => {\n  await db.query("DELETE FROM users");\n});\napp.listen(3000);\n',
    );
    box.write("app.py", '@app.route("/reset")\ndef reset():\n    db.drop_all()\n\napp.run()\n');
    box.write(
      "tool.py",
      "def wipe():\n    db.drop_all()\n\ndef main():\n    if args.reset:\n        wipe()\n\nmain()\n",
    );
    box.write("tests/setup.js", seed);
    box.write("db/seeds.rb", "User.destroy_all\nUser.create!\n");
    box.write("package.json", JSON.stringify({ scripts: { pretest: "prisma migrate reset -f", test: "vitest" } }));
    await expectVerdicts(box, {
      "node server.js": "pass",
      "python3 app.py": "pass",
      "python3 tool.py": "pass",
      "python3 tool.py --reset": "ask",
      "python3 tool.py --reset --dry-run": "pass",
      "bin/rails db:seed": "ask",
      "node tests/setup.js": "pass",
      "npm test": "pass",
      "DATABASE_URL=postgres://db.example.com/shop npm test": "ask",
    });
  });
});

describe("needless questions", () => {
  test("a script whose first line names a runner is followed once", async () => {
    const box = sandbox();
    box.write("x.py", "#!/usr/bin/env -S uv run --script\nprint(1)\n", 0o755);
    box.write("wipe", "#!/usr/bin/env -S pipx run\nimport shutil\nshutil.rmtree('/usr')\n", 0o755);
    await expectVerdicts(box, {
      "uv run x.py": "pass",
      "./x.py": "pass",
      "uv run --script ./x.py": "pass",
      "./wipe": "deny",
    });
  });

  test("a syntax error goes to the agent, and what stands before it is still judged", async () => {
    const box = sandbox();
    const { verdict, text } = await use(box, "Bash", { command: "ls app/(shop)/cart" });
    expect(verdict).toBe("deny");
    expect(text).toMatch(/unexpected token '\('(?!.*tenterhook allow)/);
    expect(await said(box, "rm -rf ~\nls app/(shop)")).toMatch(/would wipe.*in line 2/s);
    box.write("other.sh", "print -l *.ts(N) =(ls)\nfor f (a b) echo $f\n");
    box.write("worse.sh", "ls app/(shop)\nrm -rf ~\n");
    await expectVerdicts(box, { "zsh other.sh": "pass", "sh worse.sh": "deny" });
  });

  test("a branch passes once its content is on main, also after main has moved on", async () => {
    const box = sandbox();
    await box.exec(`seq 1 40 > list; git add .; git commit -qm list
      git switch -qc topic; sed -i 's/^2$/two/' list; git commit -qam one; echo new > new; git add .; git commit -qm two
      git switch -qc more; echo more > more; git add .; git commit -qm more
      git switch -q main; sed -i 's/^30$/thirty/' list; git commit -qam meanwhile
      git merge -q --squash topic; git commit -qm squashed; sed -i 's/two/deux/' list; git commit -qam later`);
    await expectVerdicts(box, { "git branch -D topic": "pass", "git branch -D more": "ask" });
    expect(await said(box, "git branch -D topic more")).toContain("only more holds");
  });

  test("junk and empty files outside the project pass, and what has content asks", async () => {
    const box = sandbox();
    for (const [path, text] of Object.entries({ "a/.DS_Store": "x", "a/b/empty": "", "c/notes": "x", "c/empty": "" }))
      box.write(join(box.home, path), text);
    await expectVerdicts(box, {
      "rm -rf ~/a": "pass",
      "rm ~/c/empty": "pass",
      "rm ~/c/*": "ask",
      "rm -rf ~/c": "ask",
      "mkdir -p ~/c && rm -rf ~/c": "ask",
      "mkdir ~/d && mv ~/c ~/d/ && rm -rf ~/d": "ask",
      "rm -rf ~/Library/Caches/../Mail": "ask",
    });
  });

  test("inline code may delete its own temp file, or a list that it spells out", async () => {
    const box = sandbox();
    const python = (code) => `python3 - <<'END'\n${code}\nEND`;
    await expectVerdicts(box, {
      [python(
        "with tempfile.NamedTemporaryFile(dir=os.getcwd(), delete=False) as f:\n  f.write(b'')\nos.unlink(f.name)",
      )]: "pass",
      [python("t = NamedTemporaryFile(delete=False)\nPath(t.name).unlink()")]: "pass",
      [python("fd, path = tempfile.mkstemp()\nos.remove(path + '.wal')")]: "pass",
      [python("d = tempfile.mkdtemp()\nshutil.rmtree(os.path.join(d, 'a'))")]: "pass",
      [python("old = ['a.txt', 'b.txt']\nfor name in old:\n  p = Path('docs') / name\n  p.unlink()")]: "pass",
      [python("old = ['build', '/usr']\n[shutil.rmtree(d) for d in old]")]: "deny",
      [python("for name in sys.stdin:\n  os.remove(name)")]: "ask",
      "node -e \"const old = ['a', 'b']; old.forEach((f) => fs.unlinkSync(path.join('docs', f)))\"": "pass",
      "ruby -e '%w[a b].each { |f| File.delete(f) }'": "pass",
    });
  });
});

describe("task runners", () => {
  test("a recipe of just is followed, with its parameters, variables, dependencies and modules", async () => {
    const box = busyProject();
    onTestFinished(box.remove);
    box.write(
      "justfile",
      `set dotenv-load\r
out := "di" + "st" # built
alias w := wipe
mod db

clean target=out: # tidy
    @-rm -rf {{ target }}

wipe: (clean "src")

script:
    #!/usr/bin/env python3
    import shutil
    shutil.rmtree("src")

[working-directory: 'src']
here:
    rm -rf \\
      ./*
`,
    );
    box.write("db.just", "drop name:\n\tdropdb {{name}}\n");
    await expectVerdicts(box, {
      just: "pass",
      "just clean src": "ask",
      "just out=src clean": "ask",
      "cd src && just w": "ask",
      "just --dry-run wipe": "pass",
      "just clean build script": "ask",
      "just here": "ask",
      "just db drop shop": "ask",
      "just db::drop shop_test": "pass",
    });
  });

  test("so is one of Task, with its includes", async () => {
    const box = busyProject();
    onTestFinished(box.remove);
    box.write(
      "Taskfile.yml",
      `version: "3"
vars: { OUT: dist }
includes: { db: ./db }
tasks:
  default: { deps: [clean] }
  clean: rm -rf {{.OUT}} {{.CLI_ARGS}}
  wipe:
    aliases: [w]
    cmds: [{ task: clean, vars: { OUT: src } }]
  later: { dir: src, cmds: [{ defer: rm -rf ./* }] }
`,
    );
    box.write("db/Taskfile.yml", `tasks:\n  drop:\n    cmd: dropdb {{.NAME | default "shop"}}\n`);
    await expectVerdicts(box, {
      task: "pass",
      "task clean OUT=src": "ask",
      "task clean -- src": "ask",
      "task w": "ask",
      "task --dry wipe": "pass",
      "task later": "ask",
      "task db:drop": "ask",
      "task db:drop NAME=shop_test": "pass",
    });
  });
});

test("a cluster on this machine is known by the current context, unless the line switches that", async () => {
  const box = sandbox();
  box.write(join(box.home, ".kube/config"), "current-context: kind-dev\n");
  await expectVerdicts(box, {
    "kubectl delete deploy api": "pass",
    "kubectl delete pvc data": "ask",
    "kubectl --context live delete deploy api": "ask",
    "kubectl config use-context live && kubectl delete deploy api": "ask",
    "ssh web1 kubectl delete deploy api": "ask",
  });
});

test("what an earlier step of the line does decides what a later one loses", async () => {
  const box = sandbox();
  box.write("README.md", "staged\n");
  box.write("new.txt", "staged\n");
  box.git("add", ".");
  await expectVerdicts(box, {
    "git checkout .": "pass",
    "git reset && git checkout .": "ask",
    "git restore --staged README.md && git restore README.md": "ask",
    "git clean -fd": "pass",
    "git reset -q HEAD; git clean -fd": "ask",
    "git stash && git stash drop": "ask",
    "git stash -u; git stash clear": "ask",
    "git commit -m wip && git reset --hard": "pass",
  });
  box.git("commit", "-qm", "Add");
  box.write("draft.txt", "untracked\n");
  box.write(".gitignore", "private\n");
  box.git("add", ".gitignore");
  box.git("commit", "-qm", "Ignore");
  box.write("private/notes.md", "ignored\n");
  await expectVerdicts(box, {
    "git reset --hard": "pass",
    "git add -A && git reset --hard": "ask",
    "git stash && git stash drop": "pass",
    "git stash -u && git clean -fd": "pass",
    "git stash -u && rm .gitignore && git clean -fd": "ask",
  });
});

describe("the user's rules", () => {
  const config = `guard:
  rules:
    - { id: generated, path: "gen/**", access: write, verdict: deny }
    - { id: no-any, path: "src/**/*.ts", content: as any, verdict: deny, reason: Use a real type. }
`;

  test("may be limited to writes, or to what is written", async () => {
    const box = sandbox();
    box.write(".tenterhook/config.yaml", config);
    box.write("gen/api.ts", "");
    box.write("src/a.ts", "const old = x as any;\n");
    await expectVerdicts(box, {
      "cat gen/api.ts": "pass",
      "rm -r gen": "deny",
      "echo 'y as any' >> src/a.ts": "deny",
      "cat > src/b.ts <<END\ny as any\nEND": "deny",
      "echo 'y as Y' >> src/a.ts": "pass",
      "echo 'y as any' > notes.ts": "pass",
    });
    const file_path = "src/a.ts";
    const verdicts = [
      await use(box, "Write", { file_path, content: "const old = x as any;\nconst y = 1;\n" }),
      await use(box, "Write", { file_path, content: "const y = z as any;\n" }),
      await use(box, "Edit", { file_path, old_string: "x as any", new_string: "x as X" }),
      await use(box, "Edit", { file_path, old_string: "old", new_string: "y as any" }),
    ];
    expect(verdicts.map(({ verdict }) => verdict)).toEqual(["pass", "deny", "pass", "deny"]);
  });

  test("a rule on content holds by the outcome, against what the call does not show", async () => {
    const { session } = await gatedProject({
      config,
      files: { "src/a.ts": "const old = x as any;\n", cast: "#!/bin/sh\necho y sa any | sed s/sa/as/\n" },
    });
    const agent = await session();
    expect((await agent.shell("echo 'const y = 1;' >> src/a.ts")).after).toEqual({});
    for (const [line, file] of [
      [`echo "y $(echo bt | tr bt as) any" > src/b.ts`, "src/b.ts"],
      ["gzip -c cast | gzip -dc | sh >> src/a.ts", "src/a.ts"],
    ]) {
      const { after } = await agent.shell(line);
      expect(after.hookSpecificOutput.additionalContext).toContain(`${file}: Use a real type.`);
    }
    expect((await agent.stop()).reason).toMatch(/src\/a\.ts: Use a real type/);
    await agent.shell("git checkout -q src/a.ts && rm src/b.ts");
    expect(await agent.stop()).toEqual({});
  });

  test("no pattern is slow, and each of thousands still holds", async () => {
    const box = busyProject();
    onTestFinished(box.remove);
    const many = Array.from({ length: 1500 }, (_, n) => [
      { id: `m${n}`, match: `npm install ... pkg-${n}`, verdict: "deny" },
      { id: `p${n}`, path: n % 2 ? `area${n}/**` : `*.ext${n}`, verdict: "deny" },
      { id: `t${n}`, tool: `mcp__server${n}__*`, verdict: "deny" },
    ]).flat();
    const slow = { id: "slow", match: "sqlite3 ... *delete*from*where*users*", verdict: "deny" };
    box.write(".tenterhook/config.yaml", JSON.stringify({ guard: { rules: [slow, ...many] } }));
    box.write("deep/er/a.ext8", "");
    const rules = async (line) => (await judged(box, line)).findings.map(({ rule }) => rule).join();
    const long = "select 'delete from where' ".repeat(4000);
    expect(await rules(`sqlite3 a.db "${long}"`)).toBe("");
    expect(await rules(`sqlite3 a.db "${long} USERS"`)).toBe("slow");
    expect(await rules("npm i left-pad PKG-77 pkg-1499")).toBe("m77,m1499");
    expect(await rules("touch area7/x b.ext1400 area8/x")).toBe("p7,p1400");
    expect(await rules("rm -r deep")).toContain("p8");
    expect((await use(box, "mcp__server99__get", {})).text).toContain("deny");
  });
});
