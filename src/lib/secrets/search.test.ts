import fc from "fast-check";
import { expect, test } from "vitest";
import { secretsIn } from "./find.ts";
import { hide, maskFor } from "./mask.ts";
import { searchFor } from "./search.ts";

const masked = (text, ...values) =>
  hide(text, secretsIn(text, searchFor(values.map((value) => ({ name: "KEY", value })))), maskFor);

const drawn = (alphabet, minLength, maxLength) =>
  fc.string({ unit: fc.noBias(fc.constantFrom(...alphabet)), minLength, maxLength, size: "max" });
const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
const value = fc.oneof(
  drawn(alphanumeric, 8, 80),
  drawn("0123456789abcdef", 16, 64),
  drawn(`${alphanumeric}+/=`, 12, 60),
  drawn(`${alphanumeric}!"#$%&'()*+,/:;<=>?@[\\]^{|}~é€ПАР`, 8, 40),
  fc
    .tuple(drawn(alphanumeric, 4, 12), fc.constantFrom(" ", "\n"), drawn(alphanumeric, 4, 12))
    .map((parts) => parts.join("")),
);
const filler = fc.string({ unit: fc.constantFrom(..."ab Z09\n\t=:/\\\"'%&{}é😀"), maxLength: 120, size: "max" });

const base64 = (text) => Buffer.from(text).toString("base64");
const fromBase64 = (text) =>
  [0, 1, 2, 3].map((skip) => Buffer.from(text.replace(/[^\w+/-]/g, "").slice(skip), "base64").toString());
const wrapped = (text, width, by) => text.replace(new RegExp(`.{${width}}`, "g"), `$&${by}`);
const fromUrl = (text) => [...new URLSearchParams(`a=${text}`).values()];
const fromJson = (text) => [
  text.replace(/\\u(.{4})|\\(.)/g, (_, hex, one) =>
    hex ? String.fromCharCode(Number.parseInt(hex, 16)) : one === "n" ? "\n" : one,
  ),
];
const asciiJson = (text) =>
  JSON.stringify(text).replace(/[^ -~]|[<>&]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** Each encodes the value together with its surroundings, and has a decoder that is not the product's. */
const encodings = {
  plain: [String, (text) => [text]],
  base64: [base64, fromBase64],
  base64url: [(text) => Buffer.from(text).toString("base64url"), fromBase64],
  "wrapped base64": [(text) => wrapped(base64(text), 76, "\r\n"), fromBase64],
  "base64 in YAML": [(text) => wrapped(base64(text), 64, "\n    "), fromBase64],
  "base64 in a URL": [(text) => encodeURIComponent(base64(text)), (text) => fromUrl(text).flatMap(fromBase64)],
  "wrapped base64 in JSON": [
    (text) => JSON.stringify(wrapped(base64(text), 60, "\n")),
    (text) => fromJson(text).flatMap(fromBase64),
  ],
  hex: [
    (text) => Buffer.from(text).toString("hex"),
    (text) => text.split(/\[.*?\]/).map((part) => Buffer.from(part, "hex").toString()),
  ],
  "base64 twice": [(text) => base64(`auth:${base64(text)}`), (text) => fromBase64(text).flatMap(fromBase64)],
  "hex as openssl prints it": [
    (text) => wrapped(Buffer.from(text).toString("hex").replace(/../g, "$&:"), 45, "\n    "),
    (text) => text.split(/\[.*?\]/).map((part) => Buffer.from(part.replace(/\W/g, ""), "hex").toString()),
  ],
  "hex with spaces": [
    (text) => Buffer.from(text).toString("hex").toUpperCase().replace(/../g, "$& "),
    (text) => text.split(/\[.*?\]/).map((part) => Buffer.from(part.replace(/\W/g, ""), "hex").toString()),
  ],
  URL: [encodeURIComponent, fromUrl],
  "URL in lower case": [(text) => encodeURIComponent(text).replace(/%../g, (code) => code.toLowerCase()), fromUrl],
  form: [(text) => new URLSearchParams({ a: text }).toString().slice(2), fromUrl],
  JSON: [JSON.stringify, fromJson],
  "JSON in ASCII": [(text) => asciiJson(text).replaceAll("/", "\\/"), fromJson],
  "JSON in JSON": [(text) => JSON.stringify(JSON.stringify(text)), (text) => fromJson(text).flatMap(fromJson)],
  "JSON in a URL": [(text) => encodeURIComponent(JSON.stringify(text)), (text) => fromUrl(text).flatMap(fromJson)],
};

test.each(Object.entries(encodings))("no value survives as %s", (_, [encode, decode]) => {
  const property = fc.property(
    value,
    fc.array(value, { maxLength: 3 }),
    filler,
    filler,
    filler,
    (secret, others, before, after, around) => {
      const block = encode(before + secret + after);
      expect(decode(block).some((text) => text.includes(secret))).toBe(true);
      const result = masked(`${around}\n${block}\n${around}`, ...others, secret);
      expect(result).toContain("[masked:KEY]");
      expect(result.split("\n").length).toBe(`${around}\n${block}\n${around}`.split("\n").length);
      const left = decode(result.slice(around.length + 1, -around.length - 1)).join("\0");
      const parts = Array.from({ length: secret.length - 5 }, (_, at) => secret.slice(at, at + 6));
      expect(parts.filter((part) => left.includes(part) && !(before + after).includes(part))).toEqual([]);
    },
  );
  fc.assert(property, { seed: 16, numRuns: 120 });
});

test("text without the value is left as it is", () => {
  const property = fc.property(drawn(alphanumeric, 20, 40), filler, (secret, text) => masked(text, secret) === text);
  fc.assert(property, { seed: 16, numRuns: 300 });
});

test("what a program leaves of a value that it cuts, folds or colours is masked too", () => {
  const secret = fc.sample(drawn(alphanumeric, 48, 48), { seed: 16, numRuns: 1 })[0];
  expect(masked(`'${secret.slice(0, 18)}...${secret.slice(-17)}'`, secret)).toBe("'[masked:KEY]...[masked:KEY]'");
  expect(masked(`a ${secret.slice(0, 44)}\n${secret.slice(44)} b`, secret)).toBe("a [masked:KEY]\n[masked:KEY] b");
  expect(masked(`${secret.slice(0, 9)}\x1b[01;31m\x1b[K${secret.slice(9)}.`, secret)).toBe("[masked:KEY].");
  for (const by of ["\\\n", "\\\r\n", '" +\n  "', "\n    12\t", "\n+", "\n# ", "\x1b[38:5:1m", "\x1b(B\x1b[m"])
    expect(masked(wrapped(secret, 10, by), secret), by).toMatch(/^(\s*\[masked:KEY\])+$/);
  for (const by of ["\n", "\0"]) expect(masked(`Summer${by}2024`, "Summer2024")).not.toMatch(/Summer|2024/);
  expect(masked("Summer\\\n+2024", "Summer+2024")).not.toMatch(/Summer|2024/);
  expect(masked("a correct horse", "correcthorse")).toBe("a correct horse");
});

test("a value is found at any place of a long line, among values of any length", () => {
  const property = fc.property(value, drawn(alphanumeric, 6, 20), fc.nat(700), (secret, other, indent) => {
    const around = "-, ".repeat(300).slice(0, indent);
    const text = JSON.stringify(`"${around}${wrapped(secret, 7, "\n")}${around}"`);
    return /^"\\"[-, ]*\[masked:KEY\](\\n)?[-, ]*\\""$/.test(masked(text, secret, other));
  });
  fc.assert(property, { seed: 16, numRuns: 300 });
});

test("a plainly random cookie is masked, and the rest of its header stays", () => {
  const id = fc.sample(drawn(alphanumeric, 32, 32), { seed: 16, numRuns: 1 })[0];
  for (const [header, name] of [
    ["< Set-Cookie: sessionid=ID; Path=/; HttpOnly", "sessionid"],
    ["> cookie: theme=dark; _ga=GA1.2.1043286945.1700000000; connect.sid=ID; lang=en", "connect.sid"],
    ['* Added cookie _app_session="ID" for domain app.internal', "_app_session"],
    ['{"Cookie":"a=1; session=ID"}', "session"],
    ["'set-cookie': [\n  'SID=ID; Secure'", "SID"],
  ])
    expect(masked(header.replace(/\bID/, id))).toBe(header.replace(/\bID/, `[masked:cookie.${name}]`));
});

test("each row of a value in OpenSSL's dump is masked", () => {
  const secret = fc.sample(drawn(alphanumeric, 20, 20), { seed: 16, numRuns: 1 })[0];
  const rows = `GET /?k=${secret} HTT`.match(/.{16}/g).map((row, at) => {
    const hex = Buffer.from(row).toString("hex").replace(/../g, "$& ");
    return `00${at}0 - ${hex.slice(0, 23)}-${hex.slice(24)}  ${row}`;
  });
  expect(masked(rows.join("\n"), secret)).toBe("0000 - [masked:KEY]\n0010 - [masked:KEY]");
});
