import type { Policy } from "../config/policy.ts";
import type { EventName } from "../contract/events.ts";
import { eventNames } from "../contract/table.ts";
import type { Subscription } from "../hosts/host.ts";
import type { Dirs } from "../lib/dirs.ts";
import { callEnds } from "../sdk/ended.ts";
import type { Feature, Need } from "../sdk/feature.ts";

const defaultDeadlineMs = 5000;

/** Added to the host's timeout, for a stalled machine and for a second try in the hook's own process. */
const marginSeconds = 55;

const hasWayBack = ({ after, filter }: Feature): boolean => Boolean(after ?? filter);

export function needsOf(feature: Feature, policy: Policy, dirs: Dirs): readonly Need[] {
  const handled = (): EventName[] => Object.keys({ ...feature.on, ...feature.settle, ...feature.watch }) as EventName[];
  return (
    feature.needs?.(policy, dirs) ?? [
      ...handled().map((event) => ({ event })),
      ...(hasWayBack(feature) ? callEnds() : []),
    ]
  );
}

export function deadlineOf(feature: Feature, event: EventName, policy: Policy, dirs: Dirs): number {
  const stated = needsOf(feature, policy, dirs).map((need) => (need.event === event && need.deadlineMs) || 0);
  return Math.max(0, ...stated) || feature.deadlineMs || defaultDeadlineMs;
}

/** What to register so that every feature is served under every one of these policies. */
export function subscriptionsFor(
  features: readonly Feature[],
  policies: readonly Policy[],
  dirs: Dirs,
): Subscription[] {
  const needs = policies.flatMap((policy) => features.flatMap((feature) => needsOf(feature, policy, dirs)));
  return eventNames.flatMap((event) => {
    const here = needs.filter((need) => need.event === event);
    if (!here.length) return [];
    const tools = here.every((need) => need.tools)
      ? [...new Set(here.flatMap((need) => need.tools ?? []))].sort()
      : undefined;
    // Features run one after another, so their deadlines add up.
    const totalMs = (policy: Policy): number =>
      features
        .filter(
          (feature) =>
            (feature.on?.[event] ??
              feature.settle?.[event] ??
              (event.startsWith("PostToolUse") && hasWayBack(feature))) &&
            needsOf(feature, policy, dirs).some((need) => need.event === event),
        )
        .reduce((sum, feature) => sum + deadlineOf(feature, event, policy, dirs), 0);
    const seconds = Math.max(...policies.map(totalMs)) / 1000 + marginSeconds;
    return [
      {
        event,
        tools,
        timeoutSeconds: Math.ceil(seconds / 60) * 60,
        hostHookOnly: features.some(
          (feature) =>
            feature.hostHookOnly &&
            policies.some((policy) => needsOf(feature, policy, dirs).some((need) => need.event === event)),
        ),
        dispensable: here.every((need) => need.dispensable),
      },
    ];
  });
}
