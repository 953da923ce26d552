import { expect, test } from "vitest";
import { sandbox } from "../../../test/support/box.ts";
import { blobReader } from "./blobs.ts";

test("blobs come back byte for byte, in any order, whatever their size", async () => {
  const box = sandbox();
  const contents = [
    Buffer.alloc(0),
    Buffer.from([0, 10, 255, 10]),
    Buffer.alloc(300_000, "large\n"),
    ...Array.from({ length: 450 }, (_, index) => Buffer.from(`é ${index} blob 3\n`.repeat(1 + (index % 3)))),
  ];
  const files = contents.map((content, index) => box.write(`f${index}`, content));
  const { stdout } = await box.exec(["git", "hash-object", "-w", "--stdin-paths"], { stdin: files.join("\n") });
  const ids = stdout.trim().split("\n");
  const missing = "0".repeat(40);
  const read = blobReader([missing, ...ids, ids[1]], { cwd: box.project, env: box.env });
  for (const index of [...ids.keys(), 1, 300, 2]) expect((await read(ids[index])).equals(contents[index])).toBe(true);
  await expect(read(missing)).rejects.toThrow("git cat-file failed");
});
