import { basename } from "node:path";
import type { Invocation, Word } from "./facts.ts";

/** Programs that run the rest of their line, each with its flags that take a value. */
const wrappers = new Map<string, string[]>([
  ["env", ["-u", "-C"]],
  ["exec", ["-a"]],
  ["command", []],
  ["nohup", []],
  ["setsid", []],
  ["nice", ["-n"]],
  ["sudo", ["-u", "-g"]],
  ["timeout", ["-s", "-k"]],
  ["gtimeout", ["-s", "-k"]],
  ["xargs", ["-I", "-n", "-P", "-L", "-d", "-E", "-s"]],
]);

export function unwrap(all: Word[]): Pick<Invocation, "program" | "words" | "wrappers"> {
  const found: Invocation["wrappers"] = [];
  let start = 0;
  for (;;) {
    const name = basename(all[start]?.text ?? "");
    const valued = wrappers.get(name);
    const flags: string[] = [];
    let next = start + 1;
    for (; valued && /^-|^\w+=/.test(all[next]?.text ?? ""); next++) {
      flags.push(all[next]?.text ?? "");
      if (valued.includes(all[next]?.text ?? "")) next++;
    }
    if (name.endsWith("timeout")) next++;
    if (!valued || next >= all.length || (name === "command" && flags.length))
      return { program: name, words: all.slice(start), wrappers: found };
    found.push({ name, flags });
    start = next;
  }
}
