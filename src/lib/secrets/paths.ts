import { allFacts } from "../../hosts/facts.ts";
import { patternOf } from "../../hosts/paths.ts";
import { attempt } from "../errors.ts";
import { readText, statOf } from "../fs/files.ts";
import { appStores, homeStores, settingsFolders } from "./stores.ts";

export type SecretKind = "env" | "key" | "store" | "system";

const example =
  /(^|[._-])(example|sample|template|tmpl|tpl|dist|default(?!_cred)|schema|stub)s?([._-]|$)|\.(pub|md|[cm]?[jt]sx?|py|go|rs|rb)$/;

const byName: [SecretKind, RegExp][] = [
  ["env", /^\.env([._-].*|~)?$|.\.env$|^\.dev\.vars$|^\.flaskenv$/],
  [
    "key",
    /^id_(rsa|dsa|ecdsa|ed25519|xmss)|_(rsa|dsa|ecdsa|ed25519)$|^ssh_host_\w+_key$|\.(p12|pfx|jks|keystore|ppk|p8|kdbx|keytab)$|^secring\.gpg$/,
  ],
  [
    "store",
    /^([._]netrc|\.git-credentials|\.pgpass|\.my(login)?\.cnf|\.pypirc|\.vault[-_](token|pass\w*)|\.htpasswd|\.s3cfg|\.boto|\.dockercfg|\.terraformrc|\.?credentials(\.(json|toml|ya?ml|csv|db|tfrc\.json))?|\.?secrets\.(json|toml|ya?ml)|client_secret.*\.json|service[-_]?account.*\.json|application_default_credentials\.json|kubeconfig|.*\.tfstate(\.backup)?|wallet\.dat|logins\.json|key4\.db|login data)$/,
  ],
];

const anyOf = (paths: readonly string[]): string => `(${paths.join("|").toLowerCase().replaceAll(".", "\\.")})`;
const settings = anyOf(settingsFolders);

/** Folders in which nearly everything is a credential. */
const folders = String.raw`\.(ssh|gnupg|aws|azure|kube|password-store)|${settings}/(gcloud|op|sops|gnupg|keyrings|microsoft/(credentials|protect|vault))|library/(keychains|cookies)|etc/ssl/private`;
const inFolder = new RegExp(`/(${folders})(/|$)`);
const harmless =
  /\/(known_hosts[\w.]*|authorized_keys2?|allowed_signers|\.(ssh|aws|azure)\/config(\.d\/.*)?|[\w-]+\.conf|pubring\.\w+|\.kube\/(http-)?cache\/.*|gcloud\/(configurations|logs)\/.*|rc)$/;

const stores = new RegExp(
  String.raw`/(${anyOf(homeStores.filter((path) => path.includes("/")))}|${settings}/${anyOf(appStores)}|\.databrickscfg|huggingface/token|secrets/kubernetes\.io/serviceaccount/token)$|^/(var/)?run/secrets/.`,
);
const browserCookies = new RegExp(
  String.raw`/(${settings}|\.mozilla|library/containers)/.*/(cookies(\.sqlite|\.binarycookies)?|local state)$`,
);
const hostLogins = new RegExp(`/${patternOf(allFacts.flatMap(({ credentials }) => credentials))}$`);
const system =
  /^(\/private)?\/etc\/(g?shadow-?|master\.passwd|security\/opasswd|sudoers)$|^\/proc\/[^/]+\/environ$|\/system32\/config\/(sam|security)$/;

/** Files that hold a credential only sometimes, with what shows that they do, and whether to assume so if they are not there. */
const byContent: [SecretKind, name: RegExp, content: RegExp, assumed: RegExp][] = [
  ["key", /\.(pem|key)$/, /PRIVATE KEY|^[\w+/=]{32,}\s*$/, /^(?!.*(cert|chain|pub|bundle|\bca\b|csr|crt))/],
  ["store", /^\.(npmrc|yarnrc\.yml)$/, /(_auth(Token)?|_password|npmAuthToken)\s*[=:]\s*["']?[^\s$"']/, /$^/],
  [
    "env",
    /^\.envrc$/,
    /(KEY|TOKEN|SECRET|PASSW(OR)?D|PASSPHRASE|_PASS|_PWD|_PAT\b)\w*=["']?[^\s$"']|:\/\/[^\s:/]*:[^\s$@/]+@/i,
    /$^/,
  ],
];

/** Whether a name alone could make a file a secret. It spares a folder's other files any further look. */
export const mayBeSecret = (name: string): boolean =>
  byName.some(([, pattern]) => pattern.test(name)) || byContent.some(([, pattern]) => pattern.test(name));

/** What kind of credential a file holds, judged by its path. Public keys and example files hold none. */
export function secretKind(path: string, home?: string): SecretKind | undefined {
  const lower = path.toLowerCase().replaceAll("\\", "/").replace(/\/$/, "");
  const name = lower.slice(lower.lastIndexOf("/") + 1);
  if (system.test(lower)) return "system";
  if (stores.test(lower) || browserCookies.test(lower) || hostLogins.test(lower) || (home && path === `${home}/.npmrc`))
    return "store";
  if (example.test(name) || lower.includes("/node_modules/")) return undefined;
  if (inFolder.test(lower))
    return harmless.test(lower) ? undefined : /\/\.(ssh|gnupg)\b|ssl/.test(lower) ? "key" : "store";
  const named = byName.find(([, pattern]) => pattern.test(name))?.[0];
  // `.env` is also a usual name for a Python environment, and templates and workflows hold no values.
  if (named) return statOf(path)?.isDirectory() || /\/(templates|workflows)\/secrets\./.test(lower) ? undefined : named;
  const [kind, , content, assumed] = byContent.find(([, pattern]) => pattern.test(name)) ?? [];
  if (!kind) return undefined;
  const stats = statOf(path);
  if (!stats) return assumed?.test(name) ? kind : undefined;
  return stats.isFile() && stats.size < 2 ** 16 && content?.test(attempt(() => readText(path)) ?? "")
    ? kind
    : undefined;
}

const testWord =
  /(^|[/._-])((unit|self)?test(s|ing|data|suite|cases?|utils?)?|specs?(?!\.md$)|e2e|regress|cypress|expected|golden|fixtures?|mocks?|snapshots?|cassettes?|conftest)([/._-]|$)/i;

/** Whether a path from a project's top is a test, or a test's data or settings. */
export const isTestPath = (path: string): boolean =>
  testWord.test(path) || /[a-z](Tests?|Spec)\.\w+$|^x?t\/|\.t$/.test(path);
