import { eventNames } from "../../contract/table.ts";
import type { Feature } from "../../sdk/feature.ts";
import type { AnyContext } from "./deliver.ts";

type Handler = (context: AnyContext) => unknown;

const onEveryEvent = (handler: Handler): object => Object.fromEntries(eventNames.map((event) => [event, handler]));

/** Users' hooks as a feature. Each has a deadline of its own, and the runner checks its answers against the event. */
export const hooksFeature = (on: Handler, watch: Handler = () => {}): Feature => ({
  name: "custom",
  deadlineMs: Number.POSITIVE_INFINITY,
  on: onEveryEvent(on),
  watch: onEveryEvent(watch),
});
