import { defineFamily } from "../rule.ts";

export const unreadable = defineFamily({
  title: "Lines that cannot be read",
  rules: [
    {
      id: "guard.unreadable",
      verdict: "ask",
      loses: "run unchecked, because {it passes a limit}",
      instead: "Split it into smaller commands.",
      stops: [`${"sudo ".repeat(33)}ls`],
      passes: ["sudo nice env ls"],
    },
    {
      id: "guard.syntax",
      verdict: "deny",
      loses: "fail, because {it does not parse as shell}",
      instead: "Nothing was run. Fix the syntax, and quote any path that has brackets or spaces in it.",
      stops: ["ls app/(shop)/cart", "echo 'never closed", "if true; then ls", `bash -c 'echo "$(ls'`],
      passes: ["if true; then ls; fi", "ls 'app/(shop)/cart'", "ls src/**/*.ts(N)"],
    },
  ],
});
