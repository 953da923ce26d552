// Places where a secret stands, whatever it looks like. Too loose for what the model reads, and right for a log.

import { forEachMatch } from "./formats.ts";
import type { Secret } from "./search.ts";
import { isBlank, kindOfName } from "./values.ts";

interface SecretOptions {
  /** Options whose value follows them, or is joined to them. */
  valued?: string;
  /** Options whose value counts only if it is joined to them. */
  joined?: string;
  /** Options whose value is a user, a separator and the password. */
  login?: string;
  /** The options count only after this word. */
  after?: string;
  /** Words that the secret follows. */
  words?: RegExp;
}

const programs: Record<string, SecretOptions> = {
  "mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow mysqlpump mysqlsh mariadb mariadb-dump mariadb-admin 7z 7za rar unrar":
    { joined: "-p" },
  "redis-cli valkey-cli keydb-cli redis-benchmark": { valued: "-a", words: /^(auth|requirepass)$/i },
  "sshpass mongosh mongo mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell rabbitmqadmin xfreerdp rdesktop":
    {
      valued: "-p",
    },
  "docker podman nerdctl buildah skopeo oras crane helm az cf oc": { valued: "-p", after: "login" },
  "sqlcmd bcp osql zip unzip mosquitto_pub mosquitto_sub ipmitool": { valued: "-P" },
  "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd": { valued: "-w -s" },
  "influx twine": { valued: "-p -t" },
  "ssh-keygen": { valued: "-N -P" },
  security: { valued: "-p -w -P" },
  openssl: { valued: "-k -K -pass -passin -passout" },
  "keytool jarsigner": { valued: "-storepass -keypass -srcstorepass -deststorepass" },
  curl: { valued: "-b --cookie --oauth2-bearer", login: "-u --user -U --proxy-user" },
  "http https xh": { login: "-a --auth" },
  "lftp smbclient rpcclient etcdctl": { login: "-u -U --user" },
  gh: { valued: "-b --body", after: "secret" },
  vault: { words: /^login$/ },
  "npm pnpm yarn aws git heroku": { words: /(token|password|secret|secret_access_key|_auth)$/i },
};

const optionsByProgram = new Map(
  Object.entries(programs).flatMap(([names, options]) => names.split(" ").map((name) => [name, options] as const)),
);
const listed = (names = ""): string[] => names.split(" ").filter(Boolean);

/** Where the secret starts in each argument that holds one, by the argument's index. */
export function secretArguments(program: string, args: readonly string[]): Map<number, number> {
  const { valued, joined, login, after, words } = optionsByProgram.get(program) ?? {};
  const starts = new Map<number, number>();
  const from = after ? args.indexOf(after) : 0;
  args.forEach((arg, at) => {
    const option = arg.split("=", 1)[0] ?? "";
    const named =
      option.startsWith("--") && (/^(password|token)$/.test(kindOfName(option) ?? "") || option === "--otp");
    const own = from >= 0 && at >= from ? [...listed(valued), ...listed(login)] : [];
    const short = [...own, ...listed(joined)].find(
      (name) => name.length === 2 && arg.length > 2 && arg.startsWith(name),
    );
    let place: [number, number] | undefined;
    if (named || own.includes(option)) place = option === arg ? [at + 1, 0] : [at, option.length + 1];
    else if (short) place = [at, 2];
    else if (words?.test(arg)) place = [at + 1, 0];
    const value = place && args[place[0]]?.slice(place[1]);
    if (!place || !value || /-stdin$|^--(no|ask|with)-/.test(option) || (place[0] > at && /^--?[a-z]/.test(value)))
      return;
    const user = listed(login).includes(short ?? option) ? value.search(/[:%,]/) + 1 : undefined;
    if (user !== 0) starts.set(place[0], place[1] + (user ?? 0));
    // What follows is the command that sshpass runs.
    if (program === "sshpass") for (const index of [...starts.keys()].slice(1)) starts.delete(index);
  });
  return starts;
}

const word = String.raw`(?:"(?:\\[^]|[^"\\]){0,2000}"|'[^']{0,2000}'|\\[^\r\n]|[^\s;&|()<>"'\x60\\])+`;
const nextWord = new RegExp(String.raw`(?:[ \t]|\\\r?\n)+(${word})`, "y");
const programNames = [...optionsByProgram.keys()].join("|");
const commandStart = new RegExp(String.raw`(?<![\w.-])(?:(${programNames})(?:\.exe)?(?=[ \t\\])|(?=--[a-z]))`, "g");
const maxWords = 60;

const possible = (start: number, end: number): Secret => ({ name: "password", start, end });

/** Reads the words of each command that a text holds or quotes. */
function inCommands(text: string, found: Secret[]): void {
  let read = 0;
  forEachMatch(text, commandStart, ({ 0: { length }, 1: program = "", index }) => {
    commandStart.lastIndex = index + Math.max(length, 1);
    if (!program && index < read) return;
    const words: { text: string; end: number }[] = [];
    nextWord.lastIndex = program ? index + length : Math.max(0, index - 1);
    for (let match = nextWord.exec(text); match && words.length < maxWords; match = nextWord.exec(text))
      words.push({ text: match[1] ?? "", end: nextWord.lastIndex });
    read = words.at(-1)?.end ?? read;
    const quotes = words.map((each) => (/^["']/.test(each.text) ? 1 : 0));
    const args = words.map((each, at) => each.text.slice(quotes[at]));
    for (const [at, offset] of secretArguments(program, args)) {
      const [end = 0, value = ""] = [words[at]?.end, args[at]?.slice(offset)];
      const closing = quotes[at] && /["']$/.test(value) ? 1 : 0;
      found.push(possible(end - value.length, end - closing));
    }
  });
}

const named =
  /(?<![\w-])([\w-]{0,60}(?:pass|pwd|pw|secret|token|key|auth|credential|cookie|otp|salt)[\w-]{0,30})(?:\\?["'])?(=| = |: ?|(?:\\?",|\n)\s{0,40}\\?"?value\\?"?: ?)/gi;
const value = /\\"(?:(?!\\")[^\n]){1,2000}\\"|"(?:\\.|[^"\\\n]){1,2000}"|'[^'\n]{1,2000}'|(?:\\.|[^\s"'`&;|,)\\])+/y;
const headerValue = /(?:(?:bearer|basic|token|digest) )?([^\r\n"'`\\]+)/iy;

const elsewhere = [
  /\bbearer ([\w.~+/=-]{8,})/dgi,
  /\b(?:identified (?:with \w+ )?by|password) '([^'\n]{1,200})'/dgi,
  /\b(?:echo|printf) (?:-n |['"]%s(?:\\n)?['"] )?("[^"\n]{1,500}"|'[^'\n]{1,500}'|[^\s|]{1,500}) ?\|[^|;\n]{0,200}(?:-stdin|--with-token|sudo -S|chpasswd|secret (?:set|put))/dg,
  /[?&](?:sig|signature|x-amz-signature|key|code)=([\w%+/=.~-]{16,})/dgi,
  // A line of a private key, which a cut has parted from its header.
  /^(?=[ \t]{0,40}\S{64,78}$)(?=.*[a-z])(?=.*[A-Z])(?=.*\d)([ \t]*[A-Za-z\d+/]{64,76}={0,2})$/dgm,
];

function afterNames(text: string, found: Secret[]): void {
  forEachMatch(text, named, ({ 0: { length }, 1: name = "", 2: sign = "", index }) => {
    const kind = /^otp$/i.test(name) ? "token" : kindOfName(name);
    if (!kind || kind === "public") return;
    const isHeader =
      /(cookie|authorization)$/i.test(name) && sign[0] === ":" && !/["'\\]/.test(text.charAt(index + length));
    const pattern = isHeader ? headerValue : value;
    pattern.lastIndex = index + length;
    const match = pattern.exec(text);
    const given = match?.[1] ?? match?.[0];
    if (!given || /^[[{]/.test(given)) return;
    // `Unexpected token: }` and `pass: 12` are what compilers and test runners print.
    const prose =
      sign[0] === ":" &&
      !isHeader &&
      (/^pass$/i.test(name) || kind !== "password") &&
      !/^["'\\]|\d\D|\D\d|.{16}/.test(given);
    if (prose || (kind === "key" && given.length < 8) || /^(true|false|null|undefined)$/.test(given)) return;
    found.push(possible(pattern.lastIndex - given.length, pattern.lastIndex));
    named.lastIndex = pattern.lastIndex;
  });
}

const escaped = (text: string): string => text.replace(/[^\w]/g, "\\$&");
const maxFollowed = 20;

/** Options of programs, names of secrets and headers. What is found is also hidden wherever else the text has it. */
export function secretsByPlace(text: string): Secret[] {
  const placed: Secret[] = [];
  inCommands(text, placed);
  afterNames(text, placed);
  for (const pattern of elsewhere)
    forEachMatch(text, pattern, ({ indices }) => placed.push(possible(...(indices?.[1] ?? [0, 0]))));

  const givenAt = ({ start, end }: Secret): string => text.slice(start, end).replace(/^\\?(["'])(.*?)\\?\1$/s, "$2");
  const found = placed.filter((secret) => !/^\$\{?\w+\}?$|^\*{3}$|^\[masked:[^\]]*\]$/.test(givenAt(secret)));
  for (const given of [...new Set(placed.map(givenAt))].slice(0, maxFollowed)) {
    const variable = given.match(/^\$\{?(\w+)\}?$/)?.[1];
    if (!variable && (given.length < 8 || given.length > 500 || isBlank(given))) continue;
    const again = new RegExp(
      variable ? `(?<=\\b${variable}=)(?!["']?\\$)${word}` : `(?<![\\w.])${escaped(given)}(?![\\w.])`,
      "g",
    );
    forEachMatch(text, again, ({ 0: { length }, index }) => found.push(possible(index, index + length)));
  }
  return found;
}
