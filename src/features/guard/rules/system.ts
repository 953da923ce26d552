import { optionsOf } from "../../../shell/grammar.ts";
import type { SimpleCommand } from "../../../shell/types.ts";
import { defineFamily } from "../rule.ts";

const onDevice = ({ args }: SimpleCommand): boolean => args.some((arg) => /^\/dev\/|^⟦/.test(arg));
const essential =
  "sshd|ssh|systemd|init|launchd|dbus|docker|dockerd|containerd|kubelet|networking|NetworkManager|systemd-*|firewalld|ufw|auditd";
const services = `${essential}|postgres*|mysql*|mariadb*|mongod*|nginx*|apache2|httpd|ssh*.service|docker.service`;

export const system = defineFamily({
  title: "System",
  rules: [
    {
      id: "system.overwrite-disk",
      verdict: "deny",
      loses: "overwrite {a disk}, and all that is on it",
      instead: "Write to an image file instead.",
      stops: [
        "dd if=image.iso of=/dev/sdb bs=4M",
        "cat /dev/zero > /dev/nvme0n1",
        "echo x | sudo tee /dev/vda",
        "shred -n 1 /dev/sda",
        "dd if=image.iso of=/dev/$NAME",
        'dd if=image.iso of="$DEVICE"',
      ],
      passes: ["dd if=/dev/zero of=blank.img bs=1M count=10", "dd if=/dev/sda of=/dev/null count=1"],
    },
    {
      id: "system.format-disk",
      verdict: "deny",
      when: [
        "mkfs|mkfs.*|mkswap|mkdosfs|mkntfs|newfs|newfs_hfs|newfs_apfs|blkdiscard",
        "mke2fs !-n",
        "wipefs -a|--all|-o|--offset !-n|--no-act",
        "sgdisk -Z|-z|--zap|--zap-all|-o|--clear|-d|--delete",
        "cryptsetup luksFormat|erase|luksErase",
        "badblocks -w",
        "nvme format|sanitize",
        "hdparm --security-erase|--security-erase-enhanced",
        "diskutil erase*|zeroDisk|randomDisk|secureErase|partitionDisk|reformat",
        "format-volume|clear-disk|format",
      ],
      test: (command) =>
        (onDevice(command) && !(/^mkfs\.ext/.test(command.program) && command.args.includes("-n"))) ||
        /^(diskutil|format-volume|clear-disk)$/.test(command.program) ||
        /^\/?[a-z]:$/i.test(command.args[0] ?? ""),
      loses: "erase a disk or a partition",
      instead: "Leave this to the user.",
      stops: [
        "mkfs.btrfs -f /dev/sdc",
        "mkfs.vfat -n DATA /dev/sdb1",
        "wipefs -a /dev/sdb",
        "diskutil eraseDisk APFS Empty disk2",
        "cryptsetup luksFormat /dev/sdb1",
      ],
      passes: ["mkfs.ext4 blank.img", "wipefs /dev/sdb", "diskutil list", "mkfs.ext4 -V"],
    },
    {
      id: "system.volumes",
      verdict: "ask",
      when: [
        "fdisk|gdisk|cfdisk|sfdisk /dev/* !-l|--list|-d|--dump|-J|--json|-s",
        "parted ... rm|mklabel|mktable|mkpart|resizepart",
        "lvremove|vgremove|pvremove|lvreduce|pvcreate !-t|--test",
        "lvm lvremove|vgremove|pvremove",
        "zfs|zpool destroy|rollback|labelclear !-n",
        "btrfs sub*|device del*|remove",
        "mdadm --zero-superblock|--stop|-S|--create|-C|--fail|--remove",
        "cryptsetup luksKillSlot|luksRemoveKey",
        "dmsetup remove|remove_all",
        "diskutil apfs delete*|erase*",
        "tmutil delete*",
        "vssadmin|wbadmin delete",
        "remove-partition|initialize-disk|diskpart",
        "virsh undefine|vol-delete|vol-wipe|pool-delete",
        "vboxmanage unregistervm --delete",
        "wsl --unregister",
      ],
      loses: "remove or rewrite a partition, a volume or a backup",
      instead: "Show the layout first, and ask the user.",
      stops: [
        "parted -s /dev/sda mklabel gpt",
        "lvremove -f vg0/data",
        "zfs destroy -r tank/home",
        "echo w | fdisk /dev/sda",
      ],
      passes: ["fdisk -l /dev/sda", "parted /dev/sda print", "zfs destroy -nv tank/old", "lsblk"],
    },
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
      ],
      passes: ["cat /etc/hosts", "sudo mv tool /usr/local/bin/", "echo retry > /dev/stderr"],
    },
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
        "taskkill ... /im",
      ],
      test(command) {
        const { program, args } = command;
        const { operands, flags } = optionsOf(command);
        if (program === "kill")
          return !/^-[0l]$/.test(args[0] ?? "") && (args.includes("1") || args.slice(1).includes("-1"));
        const names = operands.filter((name) => !/^\.\w/.test(name));
        return (
          !flags.has("-0") &&
          (operands.length ? names.length > 0 && !["-u", "-U", "--user"].some((flag) => flags.has(flag)) : true)
        );
      },
      loses: "end processes that are not this task's, perhaps the session itself",
      instead: "End the one process by its id.",
      stops: ["kill -9 -1", "sudo kill 1", "killall -9 node", "pkill -u dev"],
      passes: ["kill -9 4242", "kill -1 4242", "pkill -f 'vite dev'", "lsof -ti :3000 | xargs kill"],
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
        "csrutil disable",
        "ip link set ... down",
        "userdel|deluser|groupdel|chpasswd",
        "passwd -d|-l|--delete|--lock",
        "passwd root",
        "reg delete",
      ],
      loses: "take down a service, an account or a protection that others rely on",
      instead: "Show its status, and ask the user.",
      stops: ["sudo systemctl disable --now sshd", "iptables -F", "userdel -r alice"],
      passes: ["systemctl status sshd", "systemctl --user restart app", "iptables -L"],
    },
    {
      id: "system.crontab",
      verdict: "ask",
      when: ["crontab !-l|-e"],
      test: ({ args, stdin }) =>
        args.length > 0 &&
        !stdin?.includes("crontab-output") &&
        (args.includes("-r") || args.includes("-") || args.includes("/dev/null")),
      loses: "delete all of the user's scheduled jobs",
      instead: "Save them with `crontab -l` first, and remove only the one line.",
      stops: ["crontab -r", "echo '@daily backup' | crontab -"],
      passes: ["crontab -l", "(crontab -l; echo '@daily backup') | crontab -"],
    },
    {
      id: "system.packages",
      verdict: "ask",
      when: [
        "apt|apt-get|dnf|yum|zypper|apk remove|purge|erase|del ... libc6|glibc|systemd|coreutils|bash|sudo|apt|dpkg|python3|openssh-server|linux-image*|kernel* !-s|--simulate",
        "apt|apt-get --allow-remove-essential",
        "dpkg --force-remove-essential|--force-all",
      ],
      loses: "remove a package that the system needs",
      instead: "Leave this to the user.",
      stops: ["sudo apt-get purge -y python3"],
      passes: ["sudo apt-get install -y jq", "apt remove cowsay"],
    },
  ],
});
