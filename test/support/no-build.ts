import { vi } from "vitest";

// A stale `dist` must not let a test of the quick tier pass that would fail in a fresh clone.
vi.mock("../../src/lib/self.ts", async (importOriginal) => {
  const refuse = () => {
    throw new Error("This test needs the build, so it cannot be in the quick tier. See vitest.quick.config.ts.");
  };
  const needsBuild = ["buildId", "installedDir", "programPath", "startDetached"].map((name) => [name, refuse]);
  return { ...(await importOriginal()), ...Object.fromEntries(needsBuild), packageDir: "/the-quick-tier-has-no-build" };
});
