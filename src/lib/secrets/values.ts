// What a name and a value say about being a secret.

/** For each letter from a to z, the letters that often follow it in English words and in identifiers. */
const followers =
  `bcdfgiklmnprstuvwxy aeilorsuy acehiklortu adeiorsu acdefgilmnpqrstvwxy aefilortu aeghilnorsu aeiotu abcdefglmnoprstvxz
  aeosu aeis adeilostuy abeilmopsu acdefgiklnopstuvy abcdfgiklmnoprstuvw aehiloprstu lu acdegiklmnorstuvy acehiloprstuy
  acehiloprstuy abcdefgilmnprst aeio aehinor aceipt elmnops aeo`.split(/\s+/);

const isLower = (code: number): boolean => code >= 97 && code <= 122;
const isUpper = (code: number): boolean => code >= 65 && code <= 90;
const isDigit = (code: number): boolean => code >= 48 && code <= 57;

/** Whether enough neighbouring characters are pairs that words, names and numbers do not have. */
export function looksRandom(value: string): boolean {
  if (new Set(value.slice(0, 64)).size < 6) return false;
  if (/^(?=.*\d)(?=.*[a-f])[\da-f-]{16,}$/i.test(value)) return true;
  let [pairs, odd] = [0, 0];
  for (let at = 1; at < Math.min(value.length, 200); at++) {
    const [a, b] = [value.charCodeAt(at - 1), value.charCodeAt(at)];
    const letters = Number(isLower(a) || isUpper(a)) + Number(isLower(b) || isUpper(b));
    const digits = Number(isDigit(a)) + Number(isDigit(b));
    if (!letters || letters + digits < 2) continue;
    pairs++;
    if (digits) odd++;
    else if (isLower(a) && isUpper(b)) odd += 0.6;
    else if (!followers[(a | 32) - 97]?.includes(String.fromCharCode(b | 32))) odd++;
  }
  return pairs >= 6 && odd / pairs >= 0.42;
}

const wordsOf = (text: string): string[] =>
  (text.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? []).map((word) => word.toLowerCase());

const among = (words: string): RegExp => new RegExp(`^(?:${words.trim().split(/\s+/).join("|")})$`);

const reference =
  /^(\$\{.*\}|\$\(.*\)|\$[A-Z_][A-Z\d_]*|\$[a-z_]+|%\w+%|%s|%\(\w+\)s|#?\{.*\}|<.*>|\[.*\]|(op|vault|ref\+\w+):\/\/.*)$/s;
const fillIn =
  /change.?(me|this|it)|replace.?(me|this|with)|(^|[^a-z])(your|todo|tbd|fixme|insert)([^a-z]|$)|x{5}|\*{3}|\.{3}|…|\[masked:/i;

/** Nothing, a reference to a value kept elsewhere, or a request to fill one in. */
export const isBlank = (value: string): boolean => !value || reference.test(value) || fillIn.test(value);

const madeUpMark = /example|placeholder|redacted|0{10}|1234567890|0123456789|abcdefghij|deadbeefdead/i;
const madeUpWord = among(
  `dummy fake sample mock your test testing dev development local insecure unsafe invalid not unused here foo bar baz`,
);
const commonWord = among(`
  (my|top|super|some|very|the|new|old|no)?(secret|pass(word|wd|phrase)?|pwd?|key|token|user(name)?|admin|root|value)+ a my top super some very
  the new old no api jwt app auth access session cookie db database sql postgres(ql)? mysql mariadb mongo(db)? redis rabbitmq guest elastic
  minio(admin)? keycloak oracle docker homestead laravel wordpress django rails vagrant default production staging true false none null
  undefined required optional enabled disabled string random strong secure keyboard cat abc xyz qwerty bearer basic authorization include omit
  same origin 0 1 2 12 123 1234 12345 123456 1234567 12345678 123456789`);

/** Also a value that is made up, or that everybody uses, such as `postgres` or `test-secret`. */
export function isPlaceholder(value: string): boolean {
  if (isBlank(value) || madeUpMark.test(value) || /^(.)\1*$/.test(value)) return true;
  if (value.length > 100 || value.split(/[^a-z\d]+/i).some((part) => part.length >= 10 && looksRandom(part)))
    return false;
  const words = wordsOf(value);
  return (
    words.length > 0 && (words.every((word) => commonWord.test(word)) || words.some((word) => madeUpWord.test(word)))
  );
}

const passwordWord = among(`\\w*pass(word|wd|phrase) pass pwd pw mnemonic \\w*secret`);
const tokenWord =
  among(`(api|auth|access|refresh|bot)?token (api|access|secret|private|master|app)key credentials? creds
  pat auth authorization cookie salt pepper`);
const keyOwner =
  among(`api secret private access master signing sign encryption encrypt auth license licence app admin service
  client consumer account subscription deploy hmac jwt session shared ssh role webhook`);
const publicWord =
  among(`public pub publishable anon site page next continuation cursor sync cancel cancellation idempotency
  cache sort partition primary foreign gpg config recaptcha starship format`);
const aboutSecret = among(`
  ids? ur[il]s? paths? files? dirs? folder names? types? kind ttl expiry expires? expiration lifetime timeout age length len size
  limit count min max header prefix suffix field param method mode provider backend driver store storage helper command cmd sock socket host
  domain port endpoint issuer audience scopes? algorithm alg version region arn ref enabled required policy rounds user username email
  hash sha sha\\d+ digest checksum fingerprint commit revision uuid guid address cert certificate authority regex pattern label format
  strategy realm env source location model error`);

/** Words after a secret's name that say which one it is, or how it is written. */
const variant = among(
  `\\d+ base b value raw plain prod production live stag(e|ing) dev test old new primary secondary admin root ro rw`,
);

/**
 * `password` and `token` name a secret. `key` is a name such as `STRIPE_KEY` or `AUTH_HEADERS`, which does only if its
 * value looks the part. `public` names something about a secret, or something that is meant to be seen.
 */
export function kindOfName(name: string): "password" | "token" | "key" | "public" | undefined {
  const all = wordsOf(name.slice(-100));
  const words = all.slice(0, all.findLastIndex((word) => !variant.test(word)) + 1);
  const [last = "", owner = ""] = words.toReversed();
  if (aboutSecret.test(last) || /^(old)?pwd$/i.test(name)) return "public";
  // A form's token is no login, and an agent that tests the form has to send it back.
  if (/(csrf|xsrf|authenticity|forgery)\w*token$/i.test(words.join(""))) return "public";
  if (passwordWord.test(last) || (last === "key" && owner === "secret")) return "password";
  if (words.some((word) => publicWord.test(word))) return "public";
  if (tokenWord.test(last) || (last === "key" && keyOwner.test(owner))) return "token";
  return words.some((word, at) => passwordWord.test(word) || tokenWord.test(word) || (word === "key" && at > 0))
    ? "key"
    : undefined;
}

/** A path, a URL, a host or an address. */
export const isPlace = (value: string): boolean =>
  /^(~|\.{1,2}|[a-z]:)[\\/]|^[a-z][\w+.-]*:\/\/|^\/(?:[a-z.][a-z\d._-]*|Users|Library|Applications|Volumes)(\/[\w .@-]*)*$|^[a-z\d_.@:/-]+\.[a-z]{2,8}(:\d+)?$|^[\w./-]+\.(pem|key|json|txt|p12)$/.test(
    value,
  );

export const hasLetterAndDigit = (value: string): boolean => /\d/.test(value) && /[a-z]/i.test(value);

const goPass = /(?<=--- )PASS: (?:Test|Example|Fuzz)/y;

/** Whether the name at `index` is the verdict in Go's `--- PASS: TestName`, which gives no password. */
export function isGoPass(text: string, index: number): boolean {
  goPass.lastIndex = index;
  return goPass.test(text);
}

/** What only an example has for a password: `proxypass`, or a run along the alphabet or the keyboard. */
export const isExample = (value: string): boolean =>
  /^[a-z]*(pass(word|wd)?|secret|pwd)$|abcdef\d*$|^abcdef|^abc123|123abc$|qwerty/.test(value);
