import { events } from "../../contract/table.ts";
import { argumentsOf } from "../code/facts.ts";
import { on } from "../examples.ts";
import { installs, isChecker, startsAgent, waitsOnNetwork } from "../programs.ts";
import { isAsync, lineOf, quote, type Run, runsOf } from "../questions.ts";
import { defineRule } from "../rule.ts";

const limitsItself = (run: Run): boolean =>
  run.wrappers.some(({ name }) => name.endsWith("timeout")) ||
  argumentsOf(run).some((text) => /^(-[a-zA-Z]*[mT]\d*|--max-time|--timeout.*)$|ConnectTimeout/.test(text));

export default defineRule({
  id: "timeout-missing",
  severity: "warning",
  summary: "A hook has no timeout where the default hurts",
  faulty: on("Stop", "curl -s -d done https://ntfy.example.com/builds"),
  fixed: on("Stop", { command: "curl -s -d done https://ntfy.example.com/builds", timeout: 10 }),
  *hook(hook) {
    const { event, handler } = hook;
    if (!event || handler.timeout !== undefined || isAsync(hook)) return;
    const runs = runsOf(hook).filter(({ background, source }) => !background && !source.launch?.by.background);
    if (event === "SessionEnd") {
      const slow = runs.find((run) => waitsOnNetwork(run) || isChecker(run) || startsAgent(run) || installs(run));
      if (slow)
        yield {
          message: `With no timeout, a SessionEnd hook is killed after about 1.5 s, which cuts ${quote(lineOf(slow))} short.`,
          fix: 'Set "timeout" to the seconds that it needs.',
        };
      return;
    }
    const holdsUp = Object.keys(events[event].can).length > 0 && events[event].timeout === undefined;
    const remote = runs.find(
      (run) => waitsOnNetwork(run) && !limitsItself(run) && !run.source.script?.text?.includes("timeout"),
    );
    if (holdsUp && remote)
      yield {
        message: `${quote(lineOf(remote))} has no time limit and the hook has no timeout, so a stalled connection holds the session for up to 10 minutes.`,
        fix: 'Set "timeout", or "async": true.',
      };
  },
});
