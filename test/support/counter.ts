import { join } from "node:path";

/** Gives the user a hook that notes events. Returns a function that takes the events noted since its last call. */
export function countEvents(box) {
  const file = box.write(join(box.home, "seen"), "");
  box.write(
    join(box.dirs.config, "hooks/counter.ts"),
    `import { appendFileSync } from "node:fs";
const note = ({ event }) => appendFileSync(${JSON.stringify(file)}, event.hook_event_name + " ");
export default { name: "counter", on: { SessionStart: note, PreToolUse: note, PostToolUse: note, Stop: note } };`,
  );
  return () => {
    const seen = box.read(file).split(" ").filter(Boolean);
    box.write(file, "");
    return seen;
  };
}
