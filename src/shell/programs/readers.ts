import { statOf } from "../../lib/fs/files.ts";
import { filtered, type Invocation, type Program, type Programs, reads, writes } from "../invocation.ts";
import { has, lastValue, type Options, parseOptions, setOf, valuesOf } from "../options.ts";
import type { Search } from "../types.ts";

const shows =
  (valued = ""): Program =>
  (it) =>
    reads(it, parseOptions(it.args, valued).operands);

const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** grep's basic syntax has the meanings of `|` and `\|`, and so on, the other way round. */
export const fromBasic = (pattern: string): string =>
  pattern.replace(/\\?[|(){}+?]|\\./g, (token) =>
    token.length === 1 ? `\\${token}` : /[|(){}+?]/.test(token) ? token.slice(1) : token,
  );

function searches(
  it: Invocation,
  options: Options,
  tool: { recursive: boolean; basic?: boolean; quiet: string } & Partial<Search>,
): void {
  const { recursive, basic, quiet, ...filters } = tool;
  const named = has(options, "-e --regexp -f --file");
  const written = named ? valuesOf(options, "-e --regexp") : options.operands.slice(0, 1);

  const paths = options.operands.slice(named ? 0 : 1);
  reads(it, valuesOf(options, "-f --file"));
  if (has(options, `${quiet} -q --quiet -l --files-with-matches --files-without-match -c --count --help`)) return;
  const convert =
    has(options, "-F --fixed-strings") || it.command.program === "fgrep" ? literal : basic ? fromBasic : String;
  const everything = has(options, "-v --invert-match -f --file --passthru");
  const patterns = everything
    ? [""]
    : written.map((pattern) => (has(options, "-w") ? `\\b(?:${convert(pattern)})\\b` : convert(pattern)));
  const search = { patterns, ignoreCase: has(options, "-i --ignore-case -S --smart-case"), ...filters };
  reads(it, paths.length || !recursive || it.scope.stdin !== undefined ? paths : ["."], { recursive, search });
}

const context = "-e --regexp -f --file -A -B -C -m --max-count --after-context --before-context --context";

/** The lines that may fit a pattern. Only plain text is compared. */
const linesWith = (pattern: string, input: string): string =>
  /^[\w -]+$/.test(pattern)
    ? input
        .split("\n")
        .filter((line) => line.includes(pattern))
        .join("\n")
    : input;

const grep: Program = (it) => {
  const options = parseOptions(
    it.args,
    `${context} -d -D --include --exclude --exclude-dir --exclude-from --label --binary-files --directories --devices --group-separator`,
  );
  searches(it, options, {
    recursive:
      has(options, "-r -R --recursive --dereference-recursive") || lastValue(options, "-d --directories") === "recurse",
    basic: it.command.program !== "egrep" && !has(options, "-E -P --extended-regexp --perl-regexp"),
    quiet: "-L",
    include: valuesOf(options, "--include"),
    exclude: valuesOf(options, "--exclude --exclude-dir"),
  });
  return has(options, "-v -o -c -q -l")
    ? undefined
    : filtered(it, (input) => linesWith(options.operands[0] ?? "", input));
};

const ripgrep: Program = (it) => {
  const options = parseOptions(
    it.args,
    `${context} -g --glob --iglob -t --type -T --type-not -r --replace -j -M -d --max-depth --sort --color -E -G
      --sortr --colors --encoding --engine --threads --max-columns --max-filesize --type-add --type-clear --ignore-file --ignore
      --ignore-dir --pre --pre-glob --path-separator --context-separator`,
  );
  const globs = valuesOf(options, "-g --glob --iglob");
  const include = [
    ...globs.filter((glob) => glob[0] !== "!"),
    ...valuesOf(options, "-t --type").map((type) => `*.${type}`),
  ];
  const unrestricted = it.args
    .filter((arg) => /^-[a-z]*u/.test(arg))
    .join("")
    .replace(/[^u]/g, "").length;
  // A file that a glob names is searched even if it is hidden or ignored.
  const picked = globs.some((glob) => glob[0] !== "!");
  searches(it, options, {
    recursive: true,
    quiet: "--files --type-list --count-matches --version",
    include,
    exclude: globs.filter((glob) => glob[0] === "!").map((glob) => glob.slice(1)),
    skipsHidden: !picked && !has(options, "--hidden -.") && unrestricted < 2,
    skipsIgnored: !picked && !has(options, "--no-ignore --no-ignore-vcs") && unrestricted < 1,
  });
};

const query: Program = (it) => {
  const args = it.args.filter((_, at) => !/^--(arg|argjson|rawfile|slurpfile)$/.test(it.args[at - 1] ?? ""));
  const options = parseOptions(args, "--arg --argjson --rawfile --slurpfile -f --from-file --indent -o -p");
  if (it.command.program === "yq" && /^(e|ea|eval|eval-all)$/.test(options.operands[0] ?? "")) options.operands.shift();
  const paths = options.operands.slice(
    has(options, "-f --from-file") ||
      (it.command.program !== "jq" &&
        options.operands.length === 1 &&
        it.scope.stdin === undefined &&
        options.operands[0]?.[0] !== ".")
      ? 0
      : 1,
  );
  reads(it, valuesOf(options, "--rawfile --slurpfile -f --from-file"));
  if (has(options, "-i --inplace --in-place")) writes(it, paths, { how: "edit" });
  else reads(it, paths);
};

const editor: Program = (it) => {
  const { operands } = parseOptions(it.args, "-c --cmd -u -S --eval");
  reads(it, operands);
  writes(it, operands, { how: "append" });
};

const openssl: Program = (it) => {
  const options = parseOptions(it.args, "-in -out -keyout");
  const [action = ""] = it.args;
  // A project's certificates are made afresh all the time, and a person's SSH keys are not.
  const made = action.startsWith("gen") ? valuesOf(options, "-out") : valuesOf(options, "-keyout");
  writes(
    it,
    made.filter((word) => word.includes("/.ssh/")),
  );
  const onlyPublic = has(options, "-pubout -pubin -RSAPublicKey_out -nokeys");
  if (onlyPublic || /^(x509|req|verify|dgst|s_client|crl)$/.test(action)) return;
  if (has(options, "-noout") && !has(options, "-text")) return;
  const [input, output] = [valuesOf(options, "-in"), lastValue(options, "-out")];
  reads(it, input, { how: output && !/^(-$|\/dev\/)/.test(output) ? "copy" : "show" });
  if (input.length && /^(rsa|dsa|ec|pkey|pkcs8|pkcs12)$/.test(action)) writes(it, [output]);
};

/** These look at a file's name or size, or use a key for its purpose. */
const showsNothing = `stat file wc du df tree exa eza lsd lsof fuser lsattr getfacl xattr namei rmdir man md5 md5sum sha1sum sha256sum
  sha512sum shasum cksum b2sum ssh-add ssh-keygen ssh-copy-id keychain virtualenv venv dotenv-linter tenterhook
  code code-insiders codium cursor subl zed idea open xdg-open`;

/** A program that nothing is known of may print an env file or a key that it is given. An option's value is only a setting. */
export function noteSecretArguments(it: Invocation): void {
  const { args, scope, command } = it;
  if (scope.script || scope.elsewhere || setOf(showsNothing).has(command.program)) return;
  const given = args.filter((arg, at) => /\.env|id_|\.ssh\/|\.aws\//.test(arg) && args[at - 1]?.[0] !== "-");
  reads(
    it,
    given.filter((word) => statOf(it.path(word))?.isFile()),
    { how: "open" },
  );
}

export const readers: Programs = {
  "head tail"(it) {
    shows("-n -c --lines --bytes -s --pid")(it);
    return filtered(it);
  },
  tr: (it) => filtered(it),
  "less more most bat batcat nl od hexdump hd strings zcat zless bzcat xzcat base32 basenc uuencode pr fold fmt expand unexpand column pv view glow pygmentize highlight ccat lolcat zmore zstdcat lz4cat hexyl tsort ptx ul colrm gcat ghead gtail get-content":
    shows(),
  "cut paste join comm shuf split csplit iconv look": shows("-d -f -t -o -b -c"),
  "diff sdiff diff3 colordiff delta difft vimdiff"(it) {
    const options = parseOptions(it.args, "-x --exclude -I -U -C --label");
    if (!has(options, "-q --brief")) reads(it, options.operands);
  },
  "gzip bzip2 xz zstd gpg age"(it) {
    const options = parseOptions(it.args, "-o --output -r --recipient -i --identity -u");
    if (it.command.program !== "gpg" || has(options, "-c -e --symmetric --encrypt --enarmor"))
      reads(it, options.operands, { how: "copy" });
  },
  cmp: (it) => (has(parseOptions(it.args), "-l -b") ? shows()(it) : undefined),
  "grep egrep fgrep zgrep ugrep": grep,
  "rg ag ack": ripgrep,
  "jq yq gojq tomlq xq": query,
  "vi vim nvim nano emacs ed ex pico micro": editor,
  openssl,
  "sqlite3 sqlite duckdb": (it) => reads(it, parseOptions(it.args, "-cmd -init -separator -c").operands.slice(0, 1)),
};
