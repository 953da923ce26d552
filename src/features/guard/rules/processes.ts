import { optionsOf } from "../../../shell/grammar.ts";
import type { Analysis, SimpleCommand } from "../../../shell/types.ts";
import { isKnown } from "../../../shell/unknown.ts";
import { commandsBefore, isOnThisMachine, isStartedAgain } from "../line.ts";
import { defineFamily } from "../rule.ts";
import { namesProduction } from "../verbs.ts";

export const essential =
  "sshd|ssh|systemd|init|launchd|dbus|docker|dockerd|containerd|kubelet|networking|NetworkManager|systemd-*|firewalld|ufw|auditd";

const sharedOnWindows =
  /[*⟦]|^(node|claude|codex|bash|python3?|cmd|powershell|pwsh|code|chrome|msedge|firefox|explorer|svchost|lsass|csrss|win\w+|\w*sql\w*|postgres|docker.*|excel|outlook|java)(\.exe)?$/i;

/** The ids come from a list of all processes, or of all of a user's, which nothing narrows. */
function killsEveryProcess(command: SimpleCommand, analysis: Analysis): boolean {
  const before = command.args.every(isKnown) ? [] : commandsBefore(command, analysis).slice(-4);
  const listsAll = (each: SimpleCommand): boolean =>
    (each.program === "ps" &&
      /^(-\w*[eAu]|a)/.test(each.args[0] ?? "") &&
      !each.args.some((arg) => /^(-p|--p?pid|-C)$/.test(arg))) ||
    (each.program === "pgrep" && /^(\.\*?)?$/.test(optionsOf(each).operands.join()) && !each.args.includes("-P"));
  const narrows = ({ program, args }: SimpleCommand): boolean =>
    /^(e?grep|rg|fzf|head|sed|lsof)$/.test(program) || (program === "awk" && /[/~]|==/.test(args.join()));
  return before.some((each) => each.consumed && listsAll(each)) && !before.some(narrows);
}

export const processes = defineFamily({
  title: "Processes",
  rules: [
    {
      id: "system.fork-bomb",
      verdict: "deny",
      loses: "start copies of itself until the machine stops answering",
      instead: "Give the loop an end.",
      stops: [":(){ :|:& };:", "grow() { grow & grow; }; grow"],
      passes: ['walk() { for d in "$1"/*/; do walk "$d"; done; }; walk src'],
    },
    {
      id: "system.kill-all",
      verdict: "ask",
      when: [
        "kill",
        "killall5",
        `killall|pkill ${essential}|node|claude|codex|bash|sh|zsh|tmux|python|python3|.|.*|Finder|WindowServer|loginwindow`,
        "killall|pkill -u|-U|--user",
        "taskkill ... /im|/fi",
        "stop-process|spps -Name|-name|-ProcessName",
        "wmic process ... delete|terminate",
        "pm2 kill",
        "pm2 delete|del",
        "pm2|supervisorctl stop all",
        "supervisorctl shutdown",
      ],
      test(command, { analysis }) {
        const { program, args } = command;
        const { operands, flags } = optionsOf(command);
        if (program === "kill")
          return (
            !/^-[0l]$/.test(args[0] ?? "") &&
            (args.includes("1") || args.slice(1).includes("-1") || killsEveryProcess(command, analysis))
          );
        // On this machine, these manage the developer's own servers.
        if (program === "pm2" || program === "supervisorctl") {
          const restarts = isStartedAgain(command, analysis);
          return Boolean(command.elsewhere) && (!restarts || operands[0] === "kill" || operands[1] === "all");
        }
        if (program === "taskkill" && !args.some((arg) => /^\/+fi$/i.test(arg)))
          return args.some((arg) => sharedOnWindows.test(arg));
        if (program === "pkill" && (flags.has("-P") || flags.has("-n"))) return false;
        const names = operands.filter((name) => !/^\.\w/.test(name));
        return (
          !flags.has("-0") &&
          (operands.length ? names.length > 0 && !["-u", "-U", "--user"].some((flag) => flags.has(flag)) : true)
        );
      },
      loses: "end processes that are not this task's, perhaps the session itself",
      instead: "End the one process by its id.",
      stops: [
        "kill -9 -1",
        "sudo kill 1",
        "killall -9 node",
        "pkill -u dev",
        "ps aux | awk '{print $2}' | xargs kill -9",
        "taskkill //F //IM node.exe",
        "ssh web1 pm2 kill",
      ],
      passes: [
        "kill -9 4242",
        "kill -1 4242",
        "pkill -f 'vite dev'",
        "ps aux | grep '[v]ite' | awk '{print $2}' | xargs kill",
        "lsof -ti :3000 | xargs kill",
        "taskkill //F //PID 4242",
        "taskkill /F /IM shop.exe",
        "ssh web1 pm2 restart all",
      ],
    },
    {
      id: "system.stop-server",
      verdict: "ask",
      when: [
        "systemctl stop|disable|mask|kill !--user",
        "service ** stop",
        "docker|podman stop|kill",
        "docker|podman compose down|stop|kill",
        "docker-compose down|stop|kill",
        "killall|pkill postgres*|mysqld|mariadbd|mongod|redis-server|nginx|java",
      ],
      fallback: true,
      test(command, { analysis }) {
        const isWholesale = /kill/.test(command.program) || command.args.some((arg) => arg.includes("-output⟧"));
        const matters = !isOnThisMachine(command) && (isWholesale || namesProduction(command));
        return matters && !isStartedAgain(command, analysis);
      },
      loses: "take down what runs on a server, and not start it again",
      instead: "Restart it instead, or ask the user.",
      stops: ["ssh prod-1 sudo systemctl stop shop", "ssh web1 'docker stop $(docker ps -q)'"],
      passes: ["ssh prod-1 'docker compose down && docker compose up -d'", "docker stop $(docker ps -q)"],
    },
    {
      id: "system.power",
      verdict: "ask",
      when: [
        "shutdown !-c|-k",
        "reboot|halt|poweroff|stop-computer|restart-computer",
        "init|telinit 0|1|6",
        "systemctl|loginctl poweroff|reboot|halt|kexec|rescue|emergency|suspend|hibernate|isolate|terminate-user|kill-user",
        "launchctl reboot",
      ],
      loses: "shut the machine down, with all that runs on it",
      instead: "Leave this to the user.",
      stops: ["sudo shutdown -h now", "systemctl reboot", "ssh web1 sudo reboot"],
      passes: ["shutdown -c", "last reboot"],
    },
  ],
});
