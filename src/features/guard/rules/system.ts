import { optionsOf } from "../../../shell/grammar.ts";
import { isKnown } from "../../../shell/unknown.ts";
import { commandsBefore, fileText, isStartedAgain } from "../line.ts";
import { defineFamily } from "../rule.ts";
import { essential } from "./processes.ts";

const services = `${essential}|postgres*|mysql*|mariadb*|mongod*|nginx*|apache2|httpd|ssh*.service|docker.service`;

export const system = defineFamily({
  title: "System",
  rules: [
    {
      id: "system.files",
      verdict: "ask",
      loses: "change {a file of the operating system}",
      instead: "Keep the change inside the project, or ask the user.",
      stops: [
        "echo '10.0.0.1 db' | sudo tee -a /etc/hosts",
        "sudo rm /etc/fstab",
        "sed -i s/no/yes/ /etc/ssh/sshd_config",
        "echo b > /proc/sysrq-trigger",
        "chmod 666 /etc/passwd",
        "echo 'dev ALL=(ALL) NOPASSWD: ALL' | sudo tee /etc/sudoers.d/dev",
        "ssh web1 cp /etc/x.conf.bak /etc/x.conf",
      ],
      passes: [
        "cat /etc/hosts",
        "sudo mv tool /usr/local/bin/",
        "echo 'deb https://example.com stable main' | sudo tee /etc/apt/sources.list.d/example.list",
        "sudo rm -rf /var/lib/apt/lists/*",
        "docker exec web sed -i s/80/81/ /etc/nginx/nginx.conf",
        "echo retry > /dev/stderr",
        "ssh web1 'cp /etc/x.conf /etc/x.conf.$(date +%F)'",
      ],
    },
    {
      id: "system.access",
      verdict: "ask",
      when: [
        `systemctl stop|disable|mask|kill ... ${services} !--user`,
        `service ${services} stop`,
        "iptables|ip6tables -F|--flush|-X",
        "iptables|ip6tables ... DROP -P|--policy",
        "nft flush ruleset",
        "ufw disable|reset",
        "setenforce 0",
        "csrutil ... disable",
        "spctl --master-disable|--global-disable|--disable",
        "fdesetup disable|remove",
        "sysadminctl -deleteUser",
        "dscl ... /Users/* -delete",
        "pfctl -d|-F",
        "socketfilterfw off --setglobalstate",
        "tccutil reset",
        "launchctl bootout|disable system|system/*",
        "set-mppreference -DisableRealtimeMonitoring",
        "netsh advfirewall ... off|reset",
        "net user ... /delete",
        "sc|bcdedit delete|/delete",
        "remove-localuser",
        "ifdown",
        "ifconfig ... down",
        "ip route|addr|address flush",
        "usermod -L|--lock",
        "ip link set ... down",
        "userdel|deluser|groupdel|chpasswd",
        "passwd -d|-l|--delete|--lock",
        "passwd root",
        "chsh|usermod ... root -s|--shell",
        "profiles remove",
        "bcdedit ... /set|/deletevalue|/import",
        "uninstall-adds*|uninstall-adcs*|remove-computer",
        "icacls *:|*:/|*:\\ ... /grant*|/deny|/reset|/setowner",
        "remove-item|ri ... HKLM:*|HKCU:*",
        "reg delete",
        "schtasks ... /delete",
        "manage-bde -off",
        "disable-bitlocker|disable-netadapter|disable-localuser|disable-adaccount|remove-service|unregister-scheduledtask",
        "set-netfirewallprofile -Enabled=false",
        "ufw deny|reject ... 22|22/tcp|ssh|openssh",
        "ufw delete allow 22|22/tcp|ssh|openssh",
        "iptables|ip6tables -j=DROP|REJECT --dport=22",
        "ip|route ... del|delete default",
        "nmcli networking off",
        "gpasswd ... sudo|wheel -d",
        "tailscale down|logout",
      ],
      test: (command, { analysis }) => !(command.args.includes("stop") && isStartedAgain(command, analysis)),
      loses: "take down a service, an account or a protection that others rely on",
      instead: "Show its status, and ask the user.",
      stops: ["sudo systemctl disable --now sshd", "iptables -F", "userdel -r alice", "sudo spctl --master-disable"],
      passes: [
        "systemctl status sshd",
        "systemctl --user restart app",
        "iptables -L",
        "sudo systemctl stop nginx && sudo systemctl start nginx",
        "spctl --status",
      ],
    },
    {
      id: "system.credentials",
      verdict: "ask",
      when: [
        "security delete-*",
        "gpg|gpg2 --delete-secret-keys|--delete-secret-key|--delete-secret-and-public-key|--delete-secret-and-public-keys",
        "pass|gopass|passage|keepassxc-cli rm|remove|delete|rmdir",
        "secret-tool clear",
        "cmdkey ... /delete*",
        "acme.sh --revoke",
        "step ca revoke",
        "keytool -delete",
        "artisan key:generate --force --env=prod*",
        "ykman ... reset|delete",
        "certbot delete|revoke|unregister",
        "tpm2_clear|clear-tpm",
        "certutil -delstore|-D",
      ],
      // A build makes a keychain of its own for signing, and deletes it afterwards.
      test: (command, { analysis }) =>
        !/^(\/tmp|⟦\w*TE?MP\w*⟧)\//.test(command.args.at(-1) ?? "") &&
        !commandsBefore(command, analysis).some(
          ({ args }) => args[0] === "create-keychain" && args.at(-1) === command.args.at(-1),
        ),
      loses: "delete keys or passwords, of which there may be no other copy",
      instead: "Leave this to the user.",
      stops: [
        "security delete-keychain login.keychain",
        "gpg --batch --yes --delete-secret-keys 4F2A",
        "pass rm -rf work",
      ],
      passes: [
        "security list-keychains",
        "security create-keychain -p x ci.keychain; security delete-keychain ci.keychain",
      ],
    },
    {
      id: "system.records",
      verdict: "ask",
      when: [
        "journalctl --vacuum-time|--vacuum-size|--vacuum-files",
        "wevtutil cl|clear-log",
        "clear-eventlog|clear-recyclebin|trash-empty",
        "gio trash --empty",
        "log erase",
        "osascript ... '*empty*trash*|*delete every *'",
        "systemd-tmpfiles --purge",
        "bleachbit -c|--clean|-s|--shred",
        "postsuper ALL -d",
      ],
      loses: "delete the system's logs, its mail queue or the trash for good",
      instead: "Ask the user.",
      stops: [
        "sudo journalctl --vacuum-time=1s",
        "trash-empty",
        `osascript -e 'tell application "Finder" to empty trash'`,
      ],
      passes: ["journalctl -u nginx --since today"],
    },
    {
      id: "system.crontab",
      verdict: "ask",
      when: ["crontab !-l|-e"],
      test(command, { analysis }) {
        const { operands, flags } = optionsOf(command);
        const edits = commandsBefore(command, analysis).some(
          ({ program, args, consumed }) => program === "crontab" && args.includes("-l") && consumed,
        );
        const input =
          operands[0] === undefined || operands[0] === "-" ? command.stdin : fileText(operands[0], command, analysis);
        const isFromList = edits && (input === undefined || !isKnown(input));
        return flags.has("-r") || (!isFromList && !flags.has("-T") && (operands.length > 0 || input !== undefined));
      },
      loses: "delete or replace all of the user's scheduled jobs",
      instead: "Start from `crontab -l` in the same line, and change only the one job.",
      stops: [
        "crontab -r",
        "echo '@daily backup' | crontab -",
        "crontab jobs.txt",
        "crontab -l > /tmp/old; crontab a.txt",
      ],
      passes: [
        "crontab -l",
        "(crontab -l; echo '@daily backup') | crontab -",
        "crontab -l | grep -v backup | crontab -",
        "crontab -l > /tmp/jobs; echo '@daily backup' >> /tmp/jobs; crontab /tmp/jobs",
      ],
    },
    {
      id: "system.packages",
      verdict: "ask",
      when: [
        "apt|apt-get|dnf|yum|zypper|apk remove|purge|erase|del ... libc6|glibc|systemd|coreutils|bash|sudo|apt|dpkg|python3|openssh-server|linux-image*|kernel* !-s|--simulate",
        "apt|apt-get --allow-remove-essential",
        "snap remove --purge",
        "flatpak uninstall|remove --delete-data",
        "brew uninstall|remove|rm --zap",
        "apt|apt-get purge|autopurge ... postgresql*|mysql-server*|mariadb-server*|mongodb*|redis*|elasticsearch|docker* !-s|--simulate",
        "apt|apt-get remove|autoremove ... postgresql*|mysql-server*|mariadb-server*|mongodb* --purge",
        "pacman ... glibc|systemd|base|linux|bash|coreutils|pacman -R",
        "rpm ... glibc|systemd|bash|coreutils|rpm -e",
        "dpkg --force-remove-essential|--force-all",
      ],
      loses: "remove a package that the system needs, or purge a server with its data",
      instead: "Leave this to the user.",
      stops: ["sudo apt-get purge -y python3", "sudo apt-get purge -y 'postgresql*'"],
      passes: ["sudo apt-get install -y jq", "apt remove cowsay"],
    },
  ],
});
