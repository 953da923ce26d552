import { setFlagsFromString } from "node:v8";

/**
 * Most of a call's code runs once a call, so V8 would interpret it for a whole session. On the command line, a flag that a
 * later V8 has dropped would keep the process from starting.
 */
export function compileEagerly(): void {
  setFlagsFromString("--always-sparkplug");
  setFlagsFromString("--no-lazy-feedback-allocation");
}
