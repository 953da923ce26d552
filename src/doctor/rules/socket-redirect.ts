import { hole } from "../code/holes.ts";
import { on } from "../examples.ts";
import { defineRule } from "../rule.ts";

const line = JSON.stringify({ type: "user", message: { role: "user", content: "build finished" } });
const send = `node -e 'net.connect(process.env.CLAUDE_CODE_MESSAGING_SOCKET).end(process.argv[1] + "\\n")' '${line}'`;

export default defineRule({
  id: "socket-redirect",
  severity: "error",
  summary: "A redirect cannot post to the messaging socket",
  faulty: on("PostToolUse", 'echo "build finished" > "$CLAUDE_CODE_MESSAGING_SOCKET"', "Bash"),
  fixed: on("PostToolUse", send, "Bash"),
  *hook({ sources }) {
    for (const source of sources) {
      const run = source.invocations.find(({ writes }) =>
        writes.some(({ text }) => text === hole("CLAUDE_CODE_MESSAGING_SOCKET")),
      );
      if (run)
        yield {
          at: source.place(run.at),
          message: "A redirect cannot open a socket, so the command fails and nothing is posted to the session.",
          fix: 'Use `tenterhook post "<text>"`, or send a JSON line with nc -U.',
        };
    }
  },
});
