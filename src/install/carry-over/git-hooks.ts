import { join } from "node:path";
import { parse as parseToml } from "smol-toml";
import { readPolicyFile } from "../../config/trust.ts";
import { readYaml } from "../../config/yaml.ts";
import { attempt } from "../../lib/errors.ts";
import { statOf } from "../../lib/fs/files.ts";
import { isRecord, shellQuote } from "../../lib/text/text.ts";
import { asGate } from "./commands.ts";
import type { Found } from "./found.ts";

/** The other git hooks are about a message or a checkout, and not about the code. */
const stages = ["pre-commit", "pre-push"];

type Settings = Record<string, unknown>;

const recordOf = (value: unknown): Settings => (isRecord(value) ? value : {});
const recordsIn = (value: unknown): Settings[] => (Array.isArray(value) ? value.filter(isRecord) : []);
const textsIn = (value: unknown): string[] => [value].flat().filter((item) => typeof item === "string");
const textIn = (root: string, name: string): string | undefined => attempt(() => readPolicyFile(join(root, name)));

/** What `convert` finds in the first of these files that is there. */
function fromFile(root: string, names: string[], convert: (settings: Settings, from: string) => Found[]): Found[] {
  const from = names.find((name) => statOf(join(root, name)));
  if (!from) return [];
  const settings = attempt(() => {
    const text = textIn(root, from) ?? "";
    if (from.endsWith(".toml")) return parseToml(text);
    const { document, faults } = readYaml(text);
    return faults.length ? undefined : recordOf(document.toJS());
  });
  return settings ? convert(settings, from) : [{ from, left: from, why: "it does not parse" }];
}

function lefthookJobs(parent: Settings, from: string, inherited: Settings = {}): Found[] {
  if (parent.skip === true) return [];
  const named = (key: string): Settings[] =>
    Object.entries(recordOf(parent[key])).map(([name, job]) => ({ name, ...recordOf(job) }));
  return [...named("commands"), ...named("scripts"), ...recordsIn(parent.jobs)].flatMap((own): Found[] => {
    const job = { ...inherited, ...own };
    const { name, run, glob, root, env, script, group, skip } = job;
    if (skip === true) return [];
    if (isRecord(group)) return lefthookJobs(group, from, { glob, root, env });
    if (typeof run !== "string") return [{ from, left: String(script ?? name), why: "it has no run command" }];
    const variables = Object.entries(recordOf(env)).map(
      ([key, value]) => `export ${key}=${shellQuote(String(value))}; `,
    );
    const paths = textsIn(glob);
    const fields = {
      ...(typeof name === "string" && { name }),
      ...(paths.length > 0 && { paths }),
      ...(typeof root === "string" && { dir: root.replace(/\/$/, "") }),
    };
    return [asGate(variables.join("") + run, from, fields)];
  });
}

export function lefthook(root: string): Found[] {
  const names = ["lefthook", ".lefthook", ".config/lefthook"].flatMap((name) =>
    ["yml", "yaml", "toml", "json"].map((ending) => `${name}.${ending}`),
  );
  return fromFile(root, names, (settings, from) =>
    stages.flatMap((stage) => lefthookJobs(recordOf(settings[stage]), from)),
  );
}

function huskyScript(text: string, from: string, root: string): Found[] {
  const lines = text
    .replace(/\\\r?\n\s*/g, "")
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line && !/^(#|(\.|source) .*husky\.sh|set -|echo [^|&;]*$)/.test(line));
  if (lines.some((line) => /^((if|for|while|case|cd|export|source|\.) |\w+=\S*$|\w+=["$]|\w+\(\))/.test(line)))
    return [{ from, left: from, why: "its lines depend on each other" }];
  // Husky puts the project's own programs on the PATH, and a gate does not.
  const manifest = recordOf(attempt(() => JSON.parse(textIn(root, "package.json") ?? "")));
  const isOwn = (program: string): boolean =>
    Boolean(statOf(join(root, "node_modules/.bin", program)) || recordOf(manifest.devDependencies)[program]);
  return lines.map((line) => asGate(isOwn(line.split(" ")[0] ?? "") ? `npx --no-install ${line}` : line, from));
}

export const husky = (root: string): Found[] => [
  ...stages.flatMap((stage) => huskyScript(textIn(root, `.husky/${stage}`) ?? "", `.husky/${stage}`, root)),
  // Before version 5, Husky's hooks stood in the manifest.
  ...fromFile(root, ["package.json"], (manifest, from) =>
    stages.flatMap((stage) => huskyScript(textsIn(recordOf(recordOf(manifest.husky).hooks)[stage]).join(), from, root)),
  ).filter((found) => !("left" in found && found.left === "package.json")),
];

/** A hook that is a plain command becomes a gate. The others need the environments that pre-commit makes, so it runs them. */
export const preCommit = (root: string): Found[] =>
  fromFile(root, [".pre-commit-config.yaml"], ({ repos }, from) => {
    const hooks = recordsIn(repos)
      .flatMap((repo) => recordsIn(repo.hooks))
      .filter((hook) => !hook.stages || textsIn(hook.stages).some((stage) => /^(pre-)?(commit|push)$/.test(stage)));
    const plain = hooks.filter(
      ({ entry, language, pass_filenames }) =>
        entry && /^(system|script|unsupported(_script)?)$/.test(String(language)) && pass_filenames === false,
    );
    const own = plain.map(({ id, entry, args }) =>
      asGate([entry, ...textsIn(args).map(shellQuote)].join(" "), from, { name: String(id) }),
    );
    if (plain.length === hooks.length) return own;
    const skipped = plain.length ? `SKIP=${shellQuote(plain.map(({ id }) => id).join())} ` : "";
    return [...own, { from, gate: { name: "pre-commit", run: `${skipped}pre-commit run --all-files` } }];
  });
