import { posix } from "node:path";
import { optionsOf } from "../grammar.ts";
import { deletes, type Invocation, type Program, type Programs, reads, writes } from "../invocation.ts";
import { has, lastValue, parseOptions, valuesOf } from "../options.ts";
import { downloaded } from "../unknown.ts";
import { destinations } from "./files.ts";

const isRemote = (word: string): boolean => /^[^/]+:/.test(word);

/** `scp` and its like, where a word such as `host:path` or `s3://bucket` is on another machine. */
export function copyBetweenMachines(
  it: Invocation,
  operands: readonly string[],
  recursive: boolean,
  exclude: string[] = [],
  skipsIgnored = false,
): undefined {
  const target = operands.at(-1) ?? "";
  const sources = operands.slice(0, -1);
  const search = { patterns: [], exclude, skipsIgnored };
  reads(
    it,
    sources.filter((word) => !isRemote(word)),
    { how: isRemote(target) ? "send" : "copy", recursive, search },
  );
  if (isRemote(target)) return void it.note({ kind: "remote", action: "change", what: it.command.program });
  for (const { from, to } of destinations(it, [...sources.map((word) => word.replace(/^[^/]+:/, "")), target])) {
    if (!recursive || !from.endsWith("/")) it.note({ kind: "write", how: "replace", path: to, from, recursive });
  }
}

const rsync: Program = (it) => {
  const options = parseOptions(
    it.args,
    "-e --rsh --exclude --include -f --filter --exclude-from --files-from --rsync-path --chmod --port",
  );
  const { operands, flags } = options;
  const [sources, target = ""] = [operands.slice(0, -1), operands.at(-1)];
  if (has(options, "-n --dry-run --list-only") || !sources.length) return;
  const skipsIgnored = valuesOf(options, "-f --filter --exclude-from").some((rule) =>
    /^((:|dir-merge,)n?-n? )?\.gitignore$/.test(rule),
  );
  copyBetweenMachines(
    it,
    operands,
    has(options, "-r -a --recursive --archive"),
    valuesOf(options, "--exclude"),
    skipsIgnored,
  );
  if (has(options, "--remove-source-files"))
    deletes(
      it,
      sources.filter((word) => !isRemote(word)),
      { recursive: true, movedTo: it.path(target) },
    );
  if (isRemote(target)) return;
  // Files that are fetched into a temp folder, and removed at their source, are as good as deleted.
  if (has(options, "--remove-source-files") && /^\/(var\/)?tmp\//.test(it.path(target)))
    for (const [host = "", path = ""] of sources.filter(isRemote).map((word) => word.split(":")))
      it.run(["ssh", host, "rm", "-r", path]);
  for (const source of sources) {
    const whole = /(^|\/)\.?$/.test(source);
    const folder = whole ? target : `${target}/${posix.basename(source)}`;
    if ([...flags.keys()].some((flag) => flag.startsWith("--del") && flag !== "--delay-updates"))
      deletes(it, [folder], { recursive: true });
    else if (whole) writes(it, [folder], { recursive: true, from: it.path(source) });
  }
};

/** Notes a download into files, or gives it as the output. */
function download(it: Invocation, targets: readonly string[]): string {
  writes(it, targets);
  for (const word of targets) it.scope.progress.written.set(it.path(word), downloaded);
  return targets.every((word) => word === "-" || word === "/dev/stdout") ? `${downloaded}\n` : "";
}

const fileNameIn = (url: string): string => posix.basename(url.replace(/[?#].*/s, ""));

const curl: Program = (it) => {
  const options = optionsOf(it.command);
  const bodies = valuesOf(
    options,
    "-d --data --data-binary --data-ascii --data-urlencode --json -F --form -H --header",
  );
  const attached = bodies.map((body) => body.match(/^(?:[\w.[\]-]*=?@|[\w.[\]-]+=<)"?([^;"]+)/)?.[1]);
  const home = (word?: string): string | undefined => word?.replace(/^~(?=\/)/, it.scope.progress.home);
  reads(it, [...attached.map(home), ...valuesOf(options, "-T --upload-file")], { how: "send" });
  reads(
    it,
    options.operands.map((url) => url.match(/^file:\/\/(.+)/i)?.[1]),
  );
  return download(it, [
    ...valuesOf(options, "-o --output"),
    ...(has(options, "-O --remote-name") ? options.operands.map(fileNameIn) : []),
  ]);
};

const wget: Program = (it) => {
  const options = optionsOf(it.command);
  reads(it, valuesOf(options, "--post-file --body-file -i --input-file"), { how: "send" });
  const target = lastValue(options, "-O --output-document");
  if (target !== undefined) return download(it, [target]);
  for (const url of options.operands) it.scope.progress.written.set(it.path(fileNameIn(url)), downloaded);
  return "";
};

/** The lines that `aws ssm send-command` or `ecs execute-command` runs. */
function runOnInstances(it: Invocation): void {
  const options = parseOptions(it.args, "--parameters --command");
  const list = lastValue(options, "--parameters")?.match(/commands"?\s*[=:]\s*(.*)/s)?.[1] ?? "";
  const quoted = [...list.matchAll(/"((?:[^"\\]|\\.)*)"|'([^']*)'/g)].map(([, a, b]) => a ?? b ?? "");
  const lines = [...(/^[["']/.test(list) ? quoted : [list]), ...valuesOf(options, "--command")];
  for (const line of lines.filter(Boolean)) it.run(["ssh", "an AWS instance", line]);
}

/** Cloud tools that copy files under a subcommand such as `s3 cp`. */
const cloudCopy: Program = (it) => {
  const options = optionsOf(it.command);
  const at = options.operands.slice(0, 2).findIndex((word) => /^(cp|mv|sync|rsync|copy|copyto|move)$/.test(word));
  if (options.operands[1] === "send-command" || options.operands[1] === "execute-command") runOnInstances(it);
  if (at >= 0 && !has(options, "--dryrun --dry-run"))
    copyBetweenMachines(it, options.operands.slice(at + 1, at + 3), true, valuesOf(options, "--exclude"));
};

export const transfers: Programs = {
  scp(it) {
    const options = parseOptions(it.args, "-i -P -o -F -J -l -c -S");
    copyBetweenMachines(it, options.operands, has(options, "-r"));
  },
  rsync,
  curl,
  wget,
  "http https xh fetch"(it) {
    reads(
      it,
      it.args.map((arg) => arg.match(/^[\w-]*=?@(.+)/)?.[1]),
      { how: "send" },
    );
    return download(it, []);
  },
  "nc ncat netcat socat"(it) {
    reads(
      it,
      it.args.map((arg) => arg.match(/^(?:file|g?open):([^,]+)/i)?.[1]),
      { how: "send" },
    );
    return `${downloaded}\n`;
  },
  "aws gsutil rclone mc s3cmd": cloudCopy,
  gh(it) {
    const options = optionsOf(it.command);
    const [noun, verb, ...rest] = options.operands;
    if ((noun === "gist" && verb === "create") || (noun === "release" && /^(upload|create)$/.test(verb ?? "")))
      reads(it, rest, { how: "send" });
    reads(it, valuesOf(options, "--body-file --notes-file --input"), { how: "send" });
  },
  "mail mailx mutt": (it) => reads(it, valuesOf(parseOptions(it.args, "-a -A -s"), "-a -A"), { how: "send" }),
};
