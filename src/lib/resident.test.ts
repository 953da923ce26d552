import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { resident, residentCache, residentSizes } from "./resident.ts";

test("a part is made on first use, lasts, and shows its size", () => {
  const pool = resident("test.pool", () => new Set());
  const cache = residentCache("test.cache", 2);
  expect(residentSizes()).toEqual({});
  pool().add("worker");
  for (const key of ["a", "b", "c"]) cache(key, "", () => key);
  expect(cache("c", "", () => "computed again")).toBe("c");
  expect(residentSizes()).toEqual({ "test.pool": 1, "test.cache": 2 });
});

test("no module of the daemon keeps a variable of its own", () => {
  const variable = /^(export )?(let |const \w+(: [^=]+)? = (new (Weak)?(Map|Set)(<.*>)?\(\)|memo\b)).*/gm;
  // These run in processes of their own.
  const workers = /\.(test|entry)\.ts$|runner-thread\.ts$/;
  const found = ["daemon", "runtime", "features", "config", "store"].flatMap((folder) =>
    readdirSync(`src/${folder}`, { recursive: true })
      .filter((path) => path.endsWith(".ts") && !workers.test(path))
      .flatMap(
        (path) =>
          readFileSync(`src/${folder}/${path}`, "utf8")
            .match(variable)
            ?.map((line) => `${path}: ${line}`) ?? [],
      ),
  );
  expect(found, "Declare these with `resident` or `residentCache`").toEqual([]);
});
