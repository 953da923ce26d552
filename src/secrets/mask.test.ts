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

test.each(["password: $DB_PASSWORD1", "token=<your-token-1>", "api_key = config.key2()", "the token is in the vault"])(
  "finds none in %s",
  async (text) => expect(await findSecrets(text)).toEqual([]),
);
