import type { Policy } from "../../config/policy.ts";
import type { EventName } from "../../contract/events.ts";
import type { Given } from "../../contract/outcome.ts";
import type { Dirs } from "../../lib/dirs.ts";
import { resident } from "../../lib/resident.ts";
import { plural } from "../../lib/text/text.ts";
import type { Check, Need, Workspace } from "../../sdk/feature.ts";
import { type AnyContext, answersOfReports, deliver } from "./deliver.ts";
import { type Library, libraryOf, type Manifest, manifestOf, reload } from "./library.ts";
import { startupMs } from "./pool.ts";
import { type HookSet, lastUserSet, projectSet, userSet } from "./sets.ts";

/** The user's hooks, then the project's. */
export function librariesOf({ pin }: Policy, dirs: Dirs, own: HookSet | null = userSet(dirs)): Library[] {
  return [own, pin && projectSet(pin, dirs)].flatMap((set) => (set?.files.length ? libraryOf(set) : []));
}

/** As they were at the last look, which `answer` or `prepare` has just taken. */
const lastLibraries = (policy: Policy, dirs: Dirs): Library[] => librariesOf(policy, dirs, lastUserSet(dirs) ?? null);

export async function answerFrom(library: Library, context: AnyContext, showOutput?: boolean): Promise<Given[]> {
  const { dirs, env, resident } = context;
  const { hooks, broken } = await manifestOf(library, { dirs, env, showOutput }, resident);
  return answersOfReports(await deliver(library, hooks, "on", context, showOutput), broken, context);
}

export const watchFrom = (library: Library, context: AnyContext, showOutput?: boolean): Promise<unknown> =>
  deliver(library, library.manifest?.hooks ?? [], "watch", context, showOutput);

export async function answer(context: AnyContext): Promise<Given[]> {
  const answers = await Promise.all(
    librariesOf(context.policy, context.dirs).map((library) => answerFrom(library, context)),
  );
  return answers.flat();
}

export function watch(context: AnyContext): Promise<unknown> | undefined {
  const libraries = lastLibraries(context.policy, context.dirs);
  return libraries.length ? Promise.all(libraries.map((library) => watchFrom(library, context))) : undefined;
}

/** Loads the hooks. A broken file gets another try. */
export const prepare = (policy: Policy, dirs: Dirs): Promise<Manifest[]> =>
  Promise.all(
    librariesOf(policy, dirs).map((library) =>
      // There is no session here whose environment could be used.
      library.manifest?.broken.length === 0 ? library.manifest : reload(library, { dirs, env: process.env }),
    ),
  );

const knownNeeds = resident("user-hooks.needs", () => new WeakMap<Manifest, Need[]>());

/** One need for each event and set of tools, since every event asks for them. */
function needsOf(manifest: Manifest): Need[] {
  const merged = new Map<string, Need>();
  for (const { on, watch: watched, deadlineMs } of manifest.hooks) {
    for (const [event, tools] of [...Object.entries(on), ...Object.entries(watched)]) {
      const key = `${event} ${tools}`;
      const longest = Math.max(merged.get(key)?.deadlineMs ?? 0, deadlineMs + 2 * startupMs);
      merged.set(key, { event: event as EventName, tools: tools ?? undefined, deadlineMs: longest });
    }
  }
  knownNeeds().set(manifest, [...merged.values()]);
  return [...merged.values()];
}

export const needs = (policy: Policy, dirs: Dirs): Need[] =>
  lastLibraries(policy, dirs).flatMap(({ manifest }) =>
    manifest ? (knownNeeds().get(manifest) ?? needsOf(manifest)) : [],
  );

export async function health({ policy, dirs }: Workspace): Promise<Check[]> {
  const manifests = await prepare(policy, dirs);
  const names = manifests.flatMap(({ hooks }) => hooks.map(({ name }) => name));
  const loaded: Check = {
    name: "hooks",
    status: "ok",
    message: `Loaded ${plural(names.length, "hook")}: ${names.join(", ")}.`,
  };
  const failures = manifests
    .flatMap(({ broken }) => broken)
    .map(
      ({ path, message }): Check => ({
        name: "hooks",
        status: "error",
        message: `${path}: ${message}`,
        fix: "Correct the file, then run `tenterhook test` and `tenterhook trust`.",
      }),
    );
  return [...(names.length ? [loaded] : []), ...failures];
}
