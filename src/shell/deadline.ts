import { createRequire } from "node:module";
import { codeOf } from "../lib/errors.ts";
import { LimitPassed } from "./scope.ts";

const cpuMs = 600;

/**
 * Stops work that no count of steps can bound, inside the parser or a regular expression. It goes by the processor's
 * time, so work that a busy machine held up is started again with longer to run.
 */
export function withDeadline(work: () => void): void {
  const vm: typeof import("node:vm") = createRequire(import.meta.url)("node:vm");
  for (let timeout = cpuMs + 100; ; timeout *= 3) {
    const before = process.cpuUsage();
    try {
      vm.runInNewContext("work()", { work }, { timeout });
      return;
    } catch (error) {
      if (codeOf(error) !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      const { user, system } = process.cpuUsage(before);
      if ((user + system) / 1000 > cpuMs / 2 || timeout > 5000) throw new LimitPassed("it takes too long to follow");
    }
  }
}
