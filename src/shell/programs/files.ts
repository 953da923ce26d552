import { posix } from "node:path";
import { isAbsolutePath, joinPath } from "../../lib/paths.ts";
import {
  deletes,
  filtered,
  type Invocation,
  isFolder,
  type Program,
  type Programs,
  reads,
  writes,
} from "../invocation.ts";
import { has, hasAbbreviated, lastValue, type Options, parseOptions, valuesOf } from "../options.ts";
import { contentOf, trimSlash } from "../scope.ts";
import { isKnown } from "../unknown.ts";

const rm: Program = (it) => {
  const options = parseOptions(it.args);
  if (it.args[0] === "--help") return;
  deletes(it, options.operands, { recursive: hasAbbreviated(options, "-r -R --recursive") });
};

/** Each source of a copy or a move, with the place that it ends up at. */
export function destinations(
  it: Invocation,
  operands: readonly string[],
  options?: Options,
): { from: string; to: string }[] {
  const folder = options && lastValue(options, "-t --target-directory");
  const sources = folder === undefined ? operands.slice(0, -1) : operands;
  const target = it.path(folder ?? operands.at(-1) ?? "");
  const into =
    !(options && has(options, "-T --no-target-directory")) &&
    (folder !== undefined || sources.length > 1 || target.endsWith("/") || isFolder(it.scope, target));
  return sources.filter(Boolean).map((source) => ({
    from: it.path(source),
    to: into ? trimSlash(joinPath(target, posix.basename(source))) : target,
  }));
}

const copyValued = "-t --target-directory -S --suffix";
const keepsOld = (options: Options): boolean =>
  has(options, "-n --no-clobber -b --backup -i --interactive") && !has(options, "-f");

function carryContent({ scope }: Invocation, from: string, to: string): void {
  const content =
    scope.progress.written.get(from) ?? (/\.(ba)?sh$/.test(from + to) ? contentOf(scope, from) : undefined);
  if (content !== undefined) scope.progress.written.set(to, content);
}

const cp: Program = (it) => {
  const options = parseOptions(
    it.args,
    `${copyValued} ${it.command.program === "install" ? "-m --mode -o --owner -g --group" : ""}`,
  );
  if (it.command.program === "install" && has(options, "-d")) return writes(it, options.operands, { how: "create" });
  const recursive = has(options, "-r -R -a --recursive --archive") || it.command.program === "ditto";
  for (const { from, to } of destinations(it, options.operands, options)) {
    const shown = /^\/dev\/(stdout|stderr|tty|fd)/.test(to);
    it.note({ kind: "read", how: shown ? "show" : "copy", path: from, recursive });
    it.note({ kind: "write", how: keepsOld(options) ? "create" : "replace", path: to, from, recursive });
    carryContent(it, from, to);
  }
};

const mv: Program = (it) => {
  const options = parseOptions(it.args, copyValued);
  for (const { from, to } of destinations(it, options.operands, options)) {
    const movedTo = to.startsWith("/dev/null") ? undefined : to;
    it.note({ kind: "delete", path: trimSlash(from), recursive: true, movedTo });
    it.note({ kind: "write", how: keepsOld(options) ? "create" : "replace", path: to, from });
    if (it.scope.progress.moves.size < 100) it.scope.progress.moves.set(to, trimSlash(from));
    carryContent(it, from, to);
  }
};

const ln: Program = (it) => {
  const options = parseOptions(it.args, copyValued);
  if (has(options, "-n --no-dereference")) options.flags.set("-T", []);
  const operands = options.operands.length === 1 ? [...options.operands, "."] : options.operands;
  for (const { from, to } of destinations(it, operands, options)) {
    if (posix.basename(from) !== posix.basename(to)) it.note({ kind: "read", how: "copy", path: from });
    it.note({ kind: "write", how: has(options, "-f --force") ? "replace" : "create", path: to });
    if (it.scope.progress.links.size < 100 && isKnown(to)) it.scope.progress.links.set(to, trimSlash(from));
  }
};

const changesMode: Program = (it) => {
  // A mode such as `-x` looks like an option.
  const args = it.args.map((arg) => (/^-[rwxXstia]+$/.test(arg) ? `a${arg}` : arg));
  const options = parseOptions(args, "-m -x");
  const named = has(options, "--reference") || it.command.program === "setfacl";
  writes(it, options.operands.slice(named ? 0 : 1), {
    how: "mode",
    recursive: hasAbbreviated(options, "-R --recursive"),
  });
};

const dd: Program = (it) => {
  const operand = (name: string): string | undefined =>
    it.args.findLast((arg) => arg.startsWith(`${name}=`))?.slice(name.length + 1);
  reads(it, [operand("if")], { how: operand("of") ? "copy" : "show" });
  writes(it, [operand("of")]);
};

const sed: Program = (it) => {
  const args = it.args
    .filter((arg, at) => arg !== "" || it.args[at - 1] !== "-i")
    .map((arg) => arg.replace(/^(-[nErsuz]*i)\S+$/, "$1"));
  const options = parseOptions(args, "-e --expression -f --file -l");
  const scripted = has(options, "-e --expression -f --file");
  const paths = options.operands.slice(scripted ? 0 : 1);
  for (const script of scripted ? valuesOf(options, "-e --expression") : options.operands.slice(0, 1)) {
    const [, letter, rest = ""] = script.match(/^[\d,$]*([rwe]) +(.+)$/) ?? [];
    if (letter === "e") it.shell(rest);
    else if (letter) (letter === "r" ? reads : writes)(it, [rest]);
  }
  reads(it, valuesOf(options, "-f --file"));
  if (has(options, "-i -I --in-place")) return writes(it, paths, { how: "edit" });
  reads(it, paths);
  // Only a replacement of plain text, or of the start of each line, is worked out.
  const [, , from, to = ""] = options.operands[0]?.match(/^s([/|#])(\^|[\w -]+)\1([^\\&|#]{0,200})\1g?$/) ?? [];
  return filtered(it, (input) => (from ? input.replace(new RegExp(from, "gm"), () => to) : input));
};

const tar: Program = (it) => {
  const args = it.args.map((arg, at) =>
    at === 0 && /^[a-zA-Z]+$/.test(arg) ? `-${arg.replace(/f(.+)/, "$1f")}` : arg,
  );
  const options = parseOptions(args, "-f --file -C --directory --exclude -T -X --transform --strip-components");
  const [archive, folder] = [lastValue(options, "-f --file"), lastValue(options, "-C --directory")];
  if (has(options, "-x --extract")) return writes(it, [folder], { how: "append" });
  if (!has(options, "-c --create -r --append -u")) return;
  const members = options.operands.map((word) => (folder && !isAbsolutePath(word) ? `${folder}/${word}` : word));
  const exclude = valuesOf(options, "--exclude");
  reads(it, members, {
    how: archive && archive !== "-" ? "copy" : "send",
    recursive: true,
    search: { patterns: [], exclude },
  });
  writes(it, [archive]);
  if (has(options, "--remove-files")) deletes(it, members, { recursive: true });
};

const zip: Program = (it) => {
  const options = parseOptions(it.args, "-x -i -P");
  if (it.command.program !== "zip" && options.operands.shift() !== "a") return;
  const [archive, ...members] = options.operands;
  reads(it, members, { how: "copy", recursive: true });
  writes(it, [archive], { how: "append" });
  if (has(options, "-m --move")) deletes(it, members, { recursive: true });
};

/** A program that picks the files to delete from these folders by itself. */
function deletesSomeIn(it: Invocation, folders: readonly string[], dryRun = ""): undefined {
  if (has(parseOptions(it.args), dryRun)) return;
  deletes(
    it,
    folders.map((folder) => `${folder}/**`),
  );
}

/** The files that a diff changes. It is in `file`, or else on the input. */
export function patchedFiles(it: Invocation, file: string | undefined): string[] {
  const diff = file && file !== "-" ? contentOf(it.scope, it.path(file)) : it.scope.stdin;
  return [...(diff ?? "").matchAll(/^--- (?:a\/)?([^\t\n]+).*\n\+\+\+ (?:b\/)?([^\t\n]+)/gm)].flatMap((names) =>
    names.slice(1),
  );
}

export const files: Programs = {
  "rm srm": rm,
  unlink: (it) => deletes(it, it.args),
  "rimraf del-cli premove": (it) => deletes(it, parseOptions(it.args).operands, { recursive: true }),
  "trash trash-put": (it) =>
    deletes(it, parseOptions(it.args).operands, { recursive: true, movedTo: `${it.scope.progress.home}/.Trash` }),
  shx: (it) => it.run(it.args),
  "shred wipe"(it) {
    const options = parseOptions(it.args, "-n --iterations -s --size --random-source");
    deletes(it, options.operands, { recursive: has(options, "-r") });
  },
  "cp install ditto": cp,
  mv,
  ln,
  "chmod chown chgrp chattr chflags setfacl": changesMode,
  "dd dcfldd dc3dd": dd,
  ddrescue: (it) => writes(it, parseOptions(it.args, "-b -c -i -o -r -s").operands.slice(1, 2)),
  sed,
  "tar bsdtar": tar,
  "zip 7z 7za": zip,
  unzip: (it) => writes(it, valuesOf(parseOptions(it.args, "-d"), "-d"), { how: "append" }),
  truncate(it) {
    const options = parseOptions(it.args, "-s --size -r --reference");
    writes(it, options.operands, { how: lastValue(options, "-s --size")?.startsWith("+") ? "append" : "replace" });
  },
  // It asks before it overwrites a key, and reads the answer from its input.
  "ssh-keygen"(it) {
    const options = parseOptions(it.args, "-f -t -b -C -N -P");
    if (/^y/im.test(it.scope.stdin ?? "") && !has(options, "-l -y -R -F")) writes(it, valuesOf(options, "-f"));
  },
  "tmpwatch tmpreaper": (it) =>
    deletesSomeIn(it, parseOptions(it.args, "-x --exclude --protect").operands.slice(1), "-t --test"),
  "fdupes jdupes": (it) =>
    has(parseOptions(it.args), "-d --delete") ? deletesSomeIn(it, parseOptions(it.args, "-o -X").operands) : undefined,
  gio: (it) =>
    /^(remove|rm)$/.test(it.args[0] ?? "") ? deletes(it, parseOptions(it.args).operands.slice(1)) : undefined,
  fallocate(it) {
    const options = parseOptions(it.args, "-o --offset -l --length");
    if (has(options, "-p -z -c --punch-hole --zero-range --collapse-range")) writes(it, options.operands);
  },
  "qemu-img"(it) {
    const options = parseOptions(it.args, "-f -F -o -b -O");
    const [action, image] = options.operands;
    if (action === "create" || (action === "resize" && has(options, "--shrink"))) writes(it, [image]);
    else if (action === "convert") writes(it, options.operands.slice(2).slice(-1));
  },
  touch: (it) => writes(it, parseOptions(it.args, "-d -r -t").operands, { how: "create" }),
  mkdir(it) {
    const { operands } = parseOptions(it.args, "-m --mode");
    writes(it, operands, { how: "create" });
    for (const word of operands) {
      let folder = trimSlash(it.path(word));
      for (let up = 0; up < 20 && folder.length > 1; up++, folder = posix.dirname(folder))
        it.scope.progress.made.add(folder);
    }
    return "";
  },
  sd(it) {
    writes(it, parseOptions(it.args, "-f -n").operands.slice(2), { how: "edit" });
  },
  patch(it) {
    const options = parseOptions(it.args, "-i --input -p -d -o");
    if (has(options, "--dry-run")) return;
    writes(it, options.operands.slice(0, 1), { how: "edit" });
    writes(it, patchedFiles(it, lastValue(options, "-i --input") ?? options.operands[1]), { how: "edit" });
  },
  "dos2unix unix2dos": (it) => writes(it, parseOptions(it.args, "-i -p -d -o").operands.slice(0, 1), { how: "edit" }),
};
