import { defineFamily } from "../rule.ts";

export const policy = defineFamily({
  title: "Your config",
  rules: [
    {
      id: "policy.protect",
      verdict: "deny",
      loses: "change {a file that guard.protect names}, which is protected",
      instead: "Leave it as it is, or ask the user to change it.",
      stops: [
        "sed -i s/a/b/ migrations/001.sql",
        "rm -r migrations",
        "echo x >> migrations/002.sql",
        "git mv migrations old",
      ],
      passes: ["cat migrations/001.sql", "cp migrations/001.sql /tmp/"],
    },
    {
      id: "policy.secrets",
      verdict: "deny",
      loses: "read or change {a file that guard.secrets names}, which is secret",
      instead: "Ask the user for what you need.",
      stops: ["jq . config/prod.json", "cat config/*", "cp config/prod.json /tmp/"],
      passes: ["ls config"],
    },
    {
      id: "policy.no-push",
      verdict: "deny",
      loses: "push to {a branch that guard.noPush names}, which is closed to agents",
      instead: "Push another branch and open a pull request.",
      stops: [
        "git push origin release",
        "git push origin HEAD:refs/heads/release",
        "git switch release && git push",
        "git push --all",
      ],
      passes: ["git push origin release:review", "git push"],
    },
  ],
});
