import type { Answered } from "../runtime/answer.ts";
import type { Request } from "../runtime/request.ts";
import { shortHash } from "../system/hash.ts";
import { memo } from "../system/memo.ts";

interface Unpaired {
  route: string;
  answered: Promise<Answered>;
}

/**
 * Some hosts fire an event once for each settings file that registers it. The same event by another route is its twin:
 * no feature sees it again, and it repeats the first answer only before a tool, where silence could let a call through.
 */
export function oncePerEvent(): (request: Request, answer: () => Promise<Answered>) => Promise<Answered> {
  const recent = memo<{ first?: Unpaired }>(100);
  return async ({ route, name = "", body }, answer) => {
    if (route === "query") return answer();
    const slot = recent(shortHash(body.trim()), "", () => ({}));
    const { first } = slot;
    if (first && first.route !== route) {
      slot.first = undefined;
      const { text } = await first.answered;
      return { text: /^(pre|before)(Tool|Skill)|Permission|Worktree/i.test(name) ? text : "" };
    }
    const answered = answer();
    // Only the text is kept: the rest holds the whole event.
    slot.first = {
      route,
      answered: answered.then(
        ({ text }) => ({ text }),
        () => ({ text: "" }),
      ),
    };
    return answered;
  };
}
