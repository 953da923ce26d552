import { Failure } from "../../../lib/errors.ts";
import { findProgram } from "../../../lib/process/programs.ts";
import { clip } from "../../../lib/text/text.ts";
import { defineChannel, escapeMarkup } from "../define-channel.ts";

const appleScript = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run";

function commandFor(title: string, body: string): [string, ...string[]] {
  if (process.platform === "darwin") return ["osascript", "-e", appleScript, "--", title, body];
  // notify-send reads backslash escapes in the body, and the desktop reads markup there.
  return ["notify-send", "--app-name=Tenterhook", "--", title, escapeMarkup(body).replaceAll("\\", "\\\\")];
}

export default defineChannel({
  key: "desktop",
  schema: ({ z }) => ({ desktop: z.literal(true) }),
  variables: ["PATH", "HOME", "DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"],
  async send(_, { title, body }, { env, timeoutMs }) {
    const { run } = await import("../../../lib/process/run.ts");
    const command = commandFor(title, clip(body, 500));
    if (!findProgram(command[0], env)) throw new Failure(`${command[0]} is not on the PATH`);
    const { code, stderr, error } = await run(command, { cwd: "/", env, timeoutMs });
    if (code !== 0) throw new Failure(`${command[0]} failed: ${error ?? (stderr.trim() || "it gave no reason")}`);
  },
});
