import { scripted } from "../examples.ts";
import { quote } from "../questions.ts";
import { defineRule } from "../rule.ts";

const foreign =
  /^\s*& |\$env:\w+|%(CLAUDE_\w+|USERPROFILE|APPDATA|CD)%|^\s*(Write-Host|Write-Output|Get-\w+|Start-Process|New-Object)\b|^\s*if (not )?exist /;

export default defineRule({
  id: "windows-syntax",
  severity: "error",
  summary: "Backslashes, PowerShell or cmd syntax go to a POSIX shell",
  faulty: scripted('"$CLAUDE_PROJECT_DIR"\\guard.sh'),
  fixed: scripted(),
  *hook({ sources: [source], scripts }) {
    if (!source?.editable) return;
    const [syntax] = /^\s*(cmd|powershell|pwsh)\b/.test(source.text)
      ? []
      : (source.text.replace(/'[^']*'/g, "").match(foreign) ?? []);
    if (syntax)
      yield {
        message: `${quote(syntax)} is PowerShell or cmd syntax, but hooks run in \`sh\`, or in Git Bash on Windows, where it fails.`,
        fix: 'Use POSIX syntax, or set "shell": "powershell".',
      };
    const words = [
      ...scripts.filter(({ from }) => from === source).map(({ word }) => word),
      ...source.invocations.flatMap(({ words }) => words),
    ];
    for (const { at, end } of words) {
      const written = source.text.slice(at, end);
      if (
        !/\\[\w.]/.test(written.replace(/"[^"]*"|'[^']*'/g, "")) ||
        !/^[A-Za-z]:\\|\.(sh|py|[cm]?[jt]s|ps1|exe|bat|cmd)$/.test(written)
      )
        continue;
      return yield {
        at: source.place(at),
        message: `The shell removes the backslashes of ${quote(written)}, on Windows too, so the file is not found.`,
        fix: "Write the path with forward slashes.",
      };
    }
  },
});
