import { readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";

const pageSize = 4096;

function overwrite(file, start, length) {
  writeFileSync(file, readFileSync(file).fill("damaged", start, start + length));
}

/** The first leaf of a table in the second half of the file that holds this text. */
function middleLeaf(file, text) {
  const bytes = readFileSync(file);
  let start = Math.floor(bytes.length / pageSize / 2) * pageSize;
  while (start < bytes.length && !(bytes[start] === 13 && bytes.subarray(start, start + pageSize).includes(text)))
    start += pageSize;
  return start;
}

/** Ways to damage a closed SQLite file whose largest table has `MARK` in its rows, and the share of rows that each leaves. */
export const damages = {
  "a bad page in the middle": { share: 0.98, damage: (file) => overwrite(file, middleLeaf(file, "MARK"), pageSize) },
  "a bad header": { share: 1, damage: (file) => overwrite(file, 0, 100) },
  "a bad first page": { share: 0.6, damage: (file) => overwrite(file, 0, pageSize) },
  "a cut": { share: 0.6, damage: (file) => truncateSync(file, Math.floor(statSync(file).size * 0.9)) },
};
