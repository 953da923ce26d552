import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { findSecrets, maskSecrets } from "./mask.ts";

// Put together here, so that no scanner takes this file for a leak.
const real = [
  `AKIA${"QWERTYUIOP234567"}`,
  `ghp_${"a1B2c3D4e".repeat(4)}`,
  `eyJ${"hbGciOiJIUzI1NiJ9"}.eyJ${"zdWIiOiIxMjM0In0"}.${"x7Yz".repeat(8)}`,
  "password: t0psecret99",
  "postgres://app:t0psecret99@db.internal/app",
];

test.each(real)("finds and masks credential %#", async (secret) => {
  expect(await findSecrets(`use ${secret} here`)).not.toEqual([]);
  expect(await maskSecrets(`use ${secret} here`)).not.toContain(secret);
});

test.each([
  ["rsa", "pkcs1", { modulusLength: 1024 }],
  ["ec", "sec1", { namedCurve: "P-256" }],
  ["ed25519", "pkcs8", {}],
])("a private key in base64 is masked, and its public key is not: %s", async (kind, type, options) => {
  const { privateKey, publicKey } = generateKeyPairSync(kind, options);
  const lineOf = (key, type) => `data: ${btoa(key.export({ type, format: "pem" }))}`;
  expect(await maskSecrets(lineOf(privateKey, type))).toBe("data: ***");
  expect(await findSecrets(lineOf(publicKey, "spki"))).toEqual([]);
});

test.each(["password: $DB_PASSWORD1", "token=<your-token-1>", "api_key = config.key2()", "the token is in the vault"])(
  "finds none in %s",
  async (text) => expect(await findSecrets(text)).toEqual([]),
);

test.each([
  `The key is ${"AKIA"}Q3EGRW7XN5TPLM2D.`,
  "DB_PASSWORD=hunter2hunter2",
  "The staging password is Tr0ub4dor&3.",
  '{"api_key": "9f8e7d6c5b4a39281706"}',
  `Stripe uses ${"sk_live"}_${"a1B2".repeat(6)}`,
  `Send Bearer eyJ${"a1".repeat(8)}.eyJ${"b2".repeat(8)}.${"c3".repeat(8)}`,
  "postgres://app:s3cr3tpassw0rd@db.internal:5432/app",
  `-----BEGIN OPENSSH ${"PRIVATE"} KEY-----\n${"b3BlbnNzaC1r".repeat(3)}`,
])("%s holds a secret", async (text) => expect(await findSecrets(text)).not.toEqual([]));

test.each([
  "The token: expires after 15 minutes.",
  "The password is stored in 1Password.",
  "Set API_KEY=$STRIPE_KEY_V2 or token=<your-token-123>.",
  "secret: process.env.OAUTH2_SECRET, token = getToken2024()",
  "private_key: /etc/keys/id_ed25519",
  "Commit 3fa2b1c4d5e6f708192a3b4c5d6e7f8091a2b3c4 fixed the token refresh.",
])("%s holds none", async (text) => expect(await findSecrets(text)).toEqual([]));

test.each(["TestVeryVeryBigBytes", "TestBase64Decode", "TestUTF8/case_12", "ExampleSum256", "FuzzParseV2Header"])(
  "the name of Go's passing test %s is no password",
  async (name) => {
    const printed = `=== RUN   ${name}\n--- PASS: ${name} (0.00s)\n    --- PASS: ${name} (0.00s)\n`;
    expect(await findSecrets(printed, "sure")).toEqual([]);
    expect(await maskSecrets(printed)).toBe(printed);
  },
);

test.each(["PASS: Testarossa1984", "--- PASS: hunter2hunter2"])("%s is still a password", async (text) =>
  expect(await maskSecrets(text)).toMatch(/PASS: \*{3}$/),
);
