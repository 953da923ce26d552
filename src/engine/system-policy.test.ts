import { expect, test, vi } from "vitest";
import { managedInForce } from "./system-policy.ts";

const profile = "/Library/Managed Preferences/com.anthropic.claudecode.plist";

// Only a Mac has the profile and plutil.
vi.mock("../lib/fs/files.ts", async (original) => ({ ...(await original()), statOf: (path) => path === profile }));
vi.mock("node:child_process", () => ({
  spawnSync: (program, args) =>
    program === "/usr/bin/plutil" && args.at(-1) === profile
      ? { status: 0, stdout: '{"allowManagedHooksOnly":true}' }
      : { status: 1, stdout: "" },
}));

test("on macOS a configuration profile takes the place of the managed files", () => {
  const files = [{ scope: "managed", file: "managed-settings.json" }];
  const found = managedInForce(files, "darwin");

  expect(found.map(({ file }) => file)).toEqual([profile]);
  expect(JSON.stringify(found)).toContain("allowManagedHooksOnly");
  expect(managedInForce(files, "linux")).toBe(files);
});
