import { structuredPatch } from "diff";
import { paint, print } from "./output.ts";

/** Shows how a file would change. Undefined text stands for no file. */
export function printDiff(file: string, before: string | undefined, after: string | undefined): void {
  print(paint("bold", file), before === undefined ? " (new)" : after === undefined ? " (removed)" : "");
  const plain = (text = ""): string => text.replaceAll("\r\n", "\n");
  for (const { lines } of structuredPatch(file, file, plain(before), plain(after), "", "", { context: 2 }).hunks) {
    for (const line of lines.filter((text) => !text.startsWith("\\"))) {
      print(paint(line.startsWith("+") ? "green" : line.startsWith("-") ? "red" : "dim", line));
    }
  }
}
