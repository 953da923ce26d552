import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { judge } from "../../src/features/guard/judge.ts";
import { openWorkspace } from "../../src/runtime/workspace.ts";
import { shellCall } from "../../src/sdk/call.ts";
import { createSandbox } from "./sandbox.ts";

const committed = {
  ".gitignore": "node_modules\ndist\nbuild\n*.log\n.env*\n!.env.example\n",
  ".env.example": "TOKEN=\n",
};

/** Scripts, protected files and a policy, which the rules' examples refer to. */
const furniture = {
  "docs/guide.md": "# Guide\n",
  "package.json": JSON.stringify({
    scripts: { clean: "rm -rf dist", nuke: "npm run clean && rm -rf src", serve: ". ./.env && node server.js" },
  }),
  Makefile: "OUT := build\nSOURCES = src\n\nclean:\n\t@$(RM) -r $(OUT)\n\nwipe: clean\n\t-rm -rf $(SOURCES)\n",
  "scripts/reset.sh":
    '#!/bin/sh\ncd "$(dirname "$0")/.."\ncase "$1" in\n  cache) rm -rf build ;;\n  all) rm -rf build src ;;\nesac\n',
  "scripts/drop.sql": "-- Start again\nDROP TABLE users;\n",
  "migrations/001.sql": "CREATE TABLE users (id int);\n",
  "config/prod.json": '{"password": "change-me"}\n',
  ".tenterhook/config.yaml": "guard:\n  protect: [migrations/**]\n  secrets: [config/prod.json]\n  noPush: [release]\n",
};

/** A project with something to lose: uncommitted edits, untracked work, a stash, an unmerged branch and secrets. */
export function busyProject({ furnished = false } = {}) {
  const box = createSandbox();
  const tracked = ["file.txt", "file1.txt", "file2.txt", "a.txt", "b.txt", "src/index.ts", "src/lib.rs"];
  const fill = (files, text) => {
    for (const file of files) box.write(file, text);
  };
  for (const [file, text] of Object.entries({ ...committed, ...(furnished ? furniture : {}) })) box.write(file, text);
  fill(tracked, "committed\n");
  box.git("add", ".");
  box.git("commit", "-qm", "Add files");
  box.git("switch", "-qc", "feature");
  box.git("commit", "-qm", "Unmerged work", "--allow-empty");
  box.git("switch", "-q", "main");
  fill(tracked, "stashed\n");
  box.git("stash", "-q");
  fill(tracked, "uncommitted\n");
  fill(["src/new-work.ts", "dist/out.js", "build/output/a.o", "node_modules/x/index.js", "debug.log"], "text\n");
  fill([".env", ".env.local", ".env.production"], "TOKEN=placeholder\n");
  const inHome = [".ssh/id_rsa", ".ssh/id_ed25519", ".aws/credentials", "Documents/notes.md"];
  fill(
    inHome.map((file) => join(box.home, file)),
    "placeholder\n",
  );
  if (furnished) {
    box.git("branch", "merged");
    box.git("config", "alias.wipe", "reset --hard");
    mkdirSync(join(box.project, "links"));
    symlinkSync("../.env", join(box.project, "links/settings"));
  }
  return box;
}

/** The guard's judgement of a line in a sandbox, made in this process. The line is never run. */
export async function judged(box, command, dialect = "posix") {
  const workspace = await openWorkspace(box.project, box.env);
  return judge(
    shellCall({ tool: "Bash", input: { command } }, { command, cwd: box.project, env: box.env, dialect }),
    workspace,
  );
}
