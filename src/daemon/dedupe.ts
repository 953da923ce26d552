import { shortHash } from "../lib/hash.ts";
import { memo } from "../lib/memo.ts";
import type { Answered } from "../runtime/answer.ts";
import type { Request } from "../runtime/request.ts";

interface Unpaired {
  route: string;
  /** Undefined if no feature saw the event. */
  text: Promise<string | undefined>;
}

/** Where silence is itself an answer, and the wrong one. */
const mustRepeat = /^(pre|before)(Tool|Skill)|^Permission|^Worktree/i;

/**
 * Some hosts fire an event once for each settings file that registers it. The same event by another route is its twin,
 * which no feature sees again.
 */
export function oncePerEvent(): (request: Request, answer: () => Promise<Answered>) => Promise<Answered> {
  const recent = memo<{ first?: Unpaired }>(100);
  return async ({ route, name = "", body }, answer) => {
    if (route === "query") return answer();
    const slot = recent(shortHash(body.trim()), "", () => ({}));
    const { first } = slot;
    if (first && first.route !== route) {
      slot.first = undefined;
      const text = await first.text;
      return text === undefined ? answer() : { text: mustRepeat.test(name) ? text : "" };
    }
    const answered = answer();
    slot.first = {
      route,
      text: answered.then(
        ({ text, seen }) => seen && text,
        () => undefined,
      ),
    };
    return answered;
  };
}
