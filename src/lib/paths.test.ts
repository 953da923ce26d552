import fc from "fast-check";
import { expect, test } from "vitest";
import { normalEnv } from "./env.ts";
import { foldName, pathRules } from "./paths.ts";

const [windows, unix] = [pathRules(true), pathRules(false)];

test.each([
  String.raw`C:\work\app\src\a.ts`,
  "c:/work/app/src/a.ts",
  String.raw`src\a.ts`,
  String.raw`.\lib\..\src\a.ts`,
  String.raw`C:src\a.ts`,
  String.raw`\work\app\src\a.ts`,
  "/c/work/app/src/a.ts",
  "/C:/work/app/src/a.ts",
  "/cygdrive/c/work/app/src/a.ts",
  "/mnt/c/work/app/src/a.ts",
  String.raw`\\?\C:\work\app\src\a.ts`,
  String.raw`\\localhost\c$\work\app\src\a.ts`,
  String.raw`C:\..\work\\app\src.\a.ts. `,
  "src/a.ts::$DATA",
])("on Windows, %s has the one form", (path) => {
  expect(windows.resolvePath(String.raw`C:\work\app`, path)).toBe("C:/work/app/src/a.ts");
});

test.each([
  ["/c", "C:/"],
  ["D:", "D:/"],
  ["d:x", "D:/x"],
  ["../../../..", "C:/"],
  [String.raw`\\nas\share\..\x`, "//nas/share/x"],
  [String.raw`\\?\UNC\nas\share`, "//nas/share"],
  ["/tmp/x", "/tmp/x"],
  ["/dev/null", "/dev/null"],
])("on Windows, %s is %s", (path, expected) => {
  expect(windows.resolvePath("C:/work/app", path)).toBe(expected);
});

test("a path in the one form stays as it is", () => {
  const parts = fc.constantFrom("C:", "c", "\\", "/", "..", ".", "a b", "é", "x.", "//", "tmp");
  const property = fc.property(fc.array(parts), (words) => {
    const once = windows.resolvePath("C:/work", `./${words.join("")}`);
    expect(windows.resolvePath("D:/other", once)).toBe(once);
  });
  fc.assert(property, { seed: 1 });
});

test("Windows compares paths without regard to case or spelling, and other systems do not", () => {
  expect(windows.pathWithin(String.raw`C:\Work\App`, "/c/work/app/Src/a.ts")).toBe("Src/a.ts");
  expect(windows.pathWithin("C:/", "C:/a")).toBe("a");
  expect(windows.pathWithin("C:/work", "D:/work/a")).toBeUndefined();
  expect(windows.within("C:/work/app", "C:/work/apple")).toBe(false);
  expect(unix.within("/work", "/Work/a")).toBe(false);
  expect(unix.pathWithin("/work", "/work/..a/b\\c")).toBe("..a/b\\c");
  expect(unix.resolvePath("/work", "/c/x")).toBe("/c/x");
  expect(foldName("CAFE\u0301")).toBe(foldName("caf\u00e9"));
});

test("on Windows a variable is found whatever its spelling, and the later of two wins", () => {
  expect(normalEnv({ Path: "a", SystemRoot: "b", PATH: "c" }, true)).toEqual({ PATH: "c", SYSTEMROOT: "b" });
  expect(normalEnv({ Path: "a" }, false)).toEqual({ Path: "a" });
});
