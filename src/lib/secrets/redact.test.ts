import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { redact } from "./redact.ts";

const token = `ghp_${randomBytes(18).toString("hex")}`;

test("a secret across the limit leaves no part of itself", async () => {
  expect(await redact(`sent ${token} and then much more`, 20)).toBe("sent *** and then m…");
});

test("nor does one across the end of what is read, when masks bring that into view", async () => {
  const text = `token=${"a1".repeat(10_035)} ${token} end`;
  expect(await redact(text, 100)).toBe("token=*** …");
});

test("a private key's line is masked without its header", async () => {
  expect(await redact(`got\r\n  aA1${randomBytes(48).toString("base64").slice(3)}\r\n`, 200)).toBe("got\r\n  ***\r\n");
});
