// Which arguments of which programs are passwords.

import { kindOfName } from "./values.ts";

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
  /** Words after which the last argument is the secret. */
  last?: RegExp;
  /** Words after which the value of each `NAME=value` is a secret. */
  pairs?: RegExp;
}

const programs: Record<string, SecretOptions> = {
  "mysql mysqldump mysqlimport mysqlcheck mysqlshow mysqlpump mysqlsh mariadb mariadb-dump 7z 7za rar unrar": {
    joined: "-p",
  },
  "mysqladmin mariadb-admin": { joined: "-p", words: /^password$/ },
  "redis-cli valkey-cli keydb-cli redis-benchmark": { valued: "-a", words: /^(auth|requirepass)$/i },
  "sshpass mongosh mongo mongodump mongorestore mongoexport mongoimport cqlsh cypher-shell rabbitmqadmin xfreerdp rdesktop":
    {
      valued: "-p",
    },
  "docker podman nerdctl buildah skopeo oras crane helm cf oc": { valued: "-p", after: "login" },
  "sqlcmd bcp osql isql zip unzip mosquitto_pub mosquitto_sub ipmitool": { valued: "-P" },
  "ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd": { valued: "-w -s" },
  "influx twine": { valued: "-p -t -password" },
  "doctl vercel": { valued: "-t" },
  "plink pscp putty": { valued: "-pw" },
  "snmpwalk snmpget snmpset": { valued: "-c -A -X" },
  "dotnet nuget": { valued: "-k -ApiKey", after: "push", last: /^user-secrets$/ },
  az: { valued: "-p --value" },
  aws: { valued: "--secret-string --value", words: /(token|password|secret_access_key)$/i },
  htpasswd: { last: /^-\w*b/ },
  rabbitmqctl: { last: /^(add_user|change_password|authenticate_user)$/ },
  mc: { last: /^alias$/ },
  "cargo ngrok nmcli": { words: /^(login|add-authtoken|password)$/ },
  "fly flyctl doppler supabase infisical": { pairs: /^secrets$/ },
  kubectl: { pairs: /^secret$/ },
  "ssh-keygen": { valued: "-N -P" },
  security: { valued: "-p -w -P" },
  openssl: { valued: "-k -K -pass -passin -passout" },
  "keytool jarsigner": { valued: "-storepass -keypass -srcstorepass -deststorepass" },
  curl: { valued: "-b --cookie --oauth2-bearer", login: "-u --user -U --proxy-user" },
  "http https xh": { login: "-a --auth" },
  "lftp smbclient rpcclient etcdctl": { login: "-u -U --user" },
  gh: { valued: "-b --body", after: "secret" },
  "vault bao": { words: /^login$/, pairs: /^(put|patch|write)$/ },
  "npm pnpm yarn git heroku": { words: /(token|password|secret|_auth)$/i },
};

const optionsByProgram = new Map(
  Object.entries(programs).flatMap(([names, options]) => names.split(" ").map((name) => [name, options] as const)),
);
const listed = (names = ""): string[] => names.split(" ").filter(Boolean);

const isAfter = (word = -1, at = 0): boolean => word >= 0 && at > word;
const pair = /^(--from-literal=)?\w[\w.-]*=/;

export const programsWithSecrets: readonly string[] = [...optionsByProgram.keys()];

/** Where the secret starts in each argument that holds one, by the argument's index. */
export function secretArguments(program: string, args: readonly string[]): Map<number, number> {
  const { valued, joined, login, after, words, last, pairs } = optionsByProgram.get(program) ?? {};
  const starts = new Map<number, number>();
  const from = after ? args.indexOf(after) : 0;
  const [lastFrom, pairsFrom] = [last, pairs].map((word) => (word ? args.findIndex((arg) => word.test(arg)) : -1));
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
    else if (isAfter(pairsFrom, at) && pair.test(arg)) place = [at, arg.match(pair)?.[0].length ?? 0];
    else if (isAfter(lastFrom, at - 1) && at === args.length - 1 && arg[0] !== "-") place = [at, 0];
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

/** A parsed command's arguments, for a message that quotes them without their quotes. */
export function withoutPasswords(program: string, args: readonly string[]): string[] {
  const starts = secretArguments(program, args);
  return args.map((arg, at) => {
    const name = arg.match(/^[\w.-]+(?==.)/s)?.[0] ?? "";
    const start = starts.get(at) ?? (/^(password|token)$/.test(kindOfName(name) ?? "") ? name.length + 1 : undefined);
    return start === undefined || arg.startsWith("⟦", start) ? arg : `${arg.slice(0, start)}***`;
  });
}
