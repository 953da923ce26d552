import { readFile, stat } from "node:fs/promises";
import { resolve } from "node:path";
import type Anthropic from "@anthropic-ai/sdk";
import { run } from "../../lib/process/run.ts";
import { clip } from "../../lib/text/text.ts";
import type { Job } from "./job.ts";

const maxFileBytes = 16 * 2 ** 20;
const maxResultLength = 50_000;

const tool = (name: string, description: string, field: string): Anthropic.Tool => ({
  name,
  description,
  input_schema: { type: "object", properties: { [field]: { type: "string" } }, required: [field] },
});

/** The host also offers an agent hook Bash, Edit and Write. A judge that may change what it judges is not copied. */
export const readOnlyTools = [
  tool("Read", "Read a text file.", "file_path"),
  tool("Glob", "List the repository's files that match a glob, such as src/**/*.ts.", "pattern"),
  tool("Grep", "Find the lines in the project's files that match an extended regular expression.", "pattern"),
];

export async function useTool(
  name: string,
  input: Record<string, unknown>,
  { event, env, signal }: Job,
): Promise<string> {
  const git = async (...args: string[]): Promise<string> => {
    const { stdout, stderr, error } = await run(["git", "-c", "core.fsmonitor=", ...args], {
      cwd: event.cwd,
      env,
      signal,
    });
    if (error || (stderr && !stdout)) throw new Error(error ?? stderr);
    return clip(stdout, maxResultLength) || "Nothing found.";
  };
  if (name === "Glob") return git("ls-files", "-co", "--exclude-standard", "--", `:(glob)${input.pattern}`);
  if (name === "Grep") return git("grep", "--no-index", "--exclude-standard", "-nIE", "-e", String(input.pattern));
  if (name !== "Read") throw new Error(`There is no tool named ${name}. The tools here only read.`);
  const path = resolve(event.cwd, String(input.file_path));
  const stats = await stat(path);
  if (!stats.isFile() || stats.size > maxFileBytes) throw new Error(`${path} is not a file of up to 16 MiB.`);
  return clip(await readFile(path, "utf8"), maxResultLength);
}
