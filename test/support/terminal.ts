import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { attempt } from "../../src/lib/errors.ts";
import { findProgram } from "../../src/lib/process/programs.ts";
import { claudeBin, hostEnv } from "./claude.ts";
import { inTurn, scriptedModel } from "./model.ts";

const tmuxBin = findProgram("tmux", process.env);

/** For `test.skipIf(noTmux)`. */
export const noTmux = tmuxBin === undefined;

const dialogFooter = "esc to cancel";
const patience = { timeout: 90_000, interval: 200 };

/** Answers the questions of a first start, which would otherwise stand before the prompt. */
function settleIn(box, cwd, apiKey) {
  const file = join(box.home, ".claude.json");
  const answers = {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [apiKey.slice(-20)], rejected: [] },
    projects: { [cwd]: { hasTrustDialogAccepted: true } },
  };
  box.write(file, JSON.stringify({ ...(box.exists(file) && JSON.parse(box.read(file))), ...answers }));
}

/** A command in a terminal, on a tmux server of its own that ends with the test. */
export async function inTerminal(box, command, { env = {}, cwd = box.project } = {}) {
  const variables = { TERM: "xterm-256color", ...env };
  // A socket's path may be about 100 bytes long, and the sandbox's can be longer.
  const folder = mkdtempSync(join(tmpdir(), "th-tmux-"));
  const tmux = async (...words) => {
    const result = await box.exec([tmuxBin, "-S", join(folder, "s"), "-f", "/dev/null", ...words], { env: variables });
    if (result.code !== 0) throw new Error(`tmux ${words[0]}: ${result.error ?? result.stderr}`);
    return result.stdout;
  };

  const pid = Number(await tmux("new-session", "-dPF", "#{pane_pid}", "-x", "200", "-y", "200", "-c", cwd, ...command));
  onTestFinished(async () => {
    attempt(() => process.kill(-pid, "SIGKILL"));
    await tmux("kill-server").catch(() => {});
    rmSync(folder, { recursive: true, force: true });
  });

  const screen = () => tmux("capture-pane", "-pJ", "-S", "-");
  const sees = (wanted) =>
    vi.waitFor(async () => {
      const text = await screen();
      if (typeof wanted === "string" ? text.includes(wanted) : wanted.test(text)) return text;
      throw new Error(`The terminal does not show ${wanted}:\n${text.trimEnd()}`);
    }, patience);
  return {
    pid,
    tmux,
    /** All that is or was on the screen. */
    screen,
    /** Waits until the screen shows a text or a pattern, and returns the screen. */
    sees,
    /** Keys by tmux's names, such as Escape or Enter. */
    press: (...keys) => tmux("send-keys", ...keys),
  };
}

/** The real Claude Code in a terminal, at its prompt. The options are those of `claude`. */
export async function terminal(box, options = {}) {
  const { turns = [], reply = inTurn(turns), args = [], env = {}, cwd = box.project } = options;
  const { allow = "Bash,Read,Write,Edit,Agent", mode = "default", bin = claudeBin } = options;
  const model = await scriptedModel(reply);
  onTestFinished(model.close);
  const variables = { ...hostEnv(model), ...env };
  settleIn(box, cwd, variables.ANTHROPIC_API_KEY);
  // A host that knows it is in tmux would open panes for its teammates.
  const host = ["env", "-u", "TMUX", "-u", "TMUX_PANE", bin, "--permission-mode", mode];
  const command = [...host, ...(allow ? ["--allowedTools", allow] : []), ...args];
  const pane = await inTerminal(box, command, { env: variables, cwd });
  const { tmux, sees } = pane;
  await sees("❯");
  return {
    ...pane,
    requests: model.requests,
    /** Answers the permission dialog. The host ignores keys in a dialog's first moments, so the key is repeated until it closes. */
    async answerDialog(key) {
      const isOpen = async () => (await tmux("capture-pane", "-pJ")).includes(dialogFooter);
      await vi.waitUntil(isOpen, patience);
      await vi.waitUntil(async () => {
        await tmux("send-keys", key);
        return vi.waitUntil(async () => !(await isOpen()), { timeout: 3000 }).catch(() => false);
      }, patience);
    },
    /** Types a short prompt and sends it. */
    async say(text) {
      await tmux("send-keys", "-l", "--", text);
      await sees(text);
      await tmux("send-keys", "Enter");
    },
    /** All that the model was sent, as JSON. */
    get sent() {
      return JSON.stringify(model.requests.map(({ body }) => body));
    },
  };
}
