// The Claude Agent SDK under Tenterhook's policy: the guard, the gates and a trusted project's hooks run in this
// process, with no `init` and no entry in any settings file.
//
//   node agent-sdk.mjs "Fix the failing test"
import { query } from "@anthropic-ai/claude-agent-sdk";
import { policyHooks } from "tenterhook/engine";

const options = {
  hooks: await policyHooks(),
  allowedTools: ["Bash", "Read", "Edit", "Write"],
  permissionMode: "default",
  // With the user's settings loaded, an installed Tenterhook would judge each call a second time.
  settingSources: [],
};

for await (const message of query({ prompt: process.argv[2], options })) {
  if (message.type === "result") console.log(message.result);
}
