import type { Invocation, Program, Programs } from "../invocation.ts";
import { has, lastValue, parseOptions, valuesOf } from "../options.ts";
import { type Scope, trimSlash } from "../scope.ts";
import { isKnown, unknown } from "../unknown.ts";
import { followRecipe } from "./shells.ts";
import { copyBetweenMachines } from "./transfers.ts";
import { unwrap } from "./wrappers.ts";

/** The scope of a command on another machine or in a container, where this one's files and variables are not. */
const at = (place: string | undefined, cwd = unknown("workdir")): Partial<Scope> => ({
  elsewhere: place ?? "another machine",
  cwd,
  vars: Object.create(null),
  functions: Object.create(null),
  mounts: undefined,
  inNewContainer: false,
});

const sshValued = "-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -P -p -Q -R -S -W -w";

const ssh: Program = (it) => {
  const [host] = parseOptions(it.args, sshValued, true).operands;
  const isHere = /^(.*@)?(localhost|127\.0\.0\.1)$/.test(host ?? "") && !it.args.includes("-p");
  const wrapper = { valued: sshValued, skip: 1, joins: true, opensShell: true };
  return unwrap(it, it.args, wrapper, isHere ? { cwd: it.scope.progress.home } : at(host, "~"));
};

const dockerGlobals =
  "-H --host --context -c --config -l --log-level -f --file -p --project-name --profile --env-file --project-directory -n --namespace";
const containerValued = `-e --env --env-file -u --user -w --workdir -v --volume --mount -p --publish --name --network --net --entrypoint -l
  --label -h --hostname --platform -m --memory --cpus --add-host --cap-add --cap-drop --device --dns --gpus --restart --pull --security-opt
  --shm-size --tmpfs --ulimit --volumes-from --index --detach-keys --pid --ipc --link --log-driver --log-opt --expose --group-add --runtime`;

function mountsOf(it: Invocation, volumes: string[], mounts: string[]): [string, string][] {
  const field = (spec: string, names: string): string =>
    spec.match(new RegExp(`(?:^|,)(?:${names})=([^,]*)`))?.[1] ?? "";
  return [
    ...volumes.map((spec) => spec.split(":")),
    ...mounts.map((spec) => [field(spec, "source|src"), field(spec, "target|dst|destination")]),
  ]
    .filter(([here = "", there]) => there && /^[/.]/.test(here) && isKnown(here))
    .map(([here = "", there = ""]) => [trimSlash(there), trimSlash(it.path(here))]);
}

const toolImages =
  /(?:^|\/)(terraform|opentofu|terragrunt|pulumi|aws-cli|kubectl|helm|rclone|restic|mc|flyway|liquibase|migrate|dbmate|curl|git|doctl|flyctl|vault|s5cmd|sqitch)(?:[:@][^/]*)?$/;

/** The program that an image of a command line starts with. */
function toolOfImage(image = "", [first = ""]: readonly string[]): string | undefined {
  const tool = image.match(toolImages)?.[1]?.replace(/-cli$|^open/, "");
  return first === tool || /^(\S*\/)?(ba)?sh$/.test(first) ? undefined : tool;
}

const docker: Program = (it) => {
  let words = parseOptions(it.args, dockerGlobals, true).operands;
  const isCompose = words[0] === "compose" || it.command.program.endsWith("compose");
  if (words[0] === "compose" || words[0] === "container")
    words = parseOptions(words.slice(1), dockerGlobals, true).operands;
  const [action, ...rest] = words;
  if (action === "cp") return copyBetweenMachines(it, parseOptions(rest).operands, true);
  if (action !== "exec" && action !== "run") return undefined;
  const options = parseOptions(rest, containerValued, true);
  const [name, ...argv] = options.operands;
  const entry = lastValue(options, "--entrypoint") ?? (action === "run" ? toolOfImage(name, argv) : undefined);
  const mounts = it.scope.elsewhere ? [] : mountsOf(it, valuesOf(options, "-v --volume"), valuesOf(options, "--mount"));
  return it.run(entry ? [entry, ...argv] : argv.slice(argv[0] === "--" ? 1 : 0), {
    ...at(name, lastValue(options, "-w --workdir")),
    mounts,
    exported: {
      ...it.scope.exported,
      ...Object.fromEntries(
        valuesOf(options, "-e --env").flatMap((pair) => (pair.includes("=") ? [pair.split(/=(.*)/s, 2)] : [])),
      ),
    },
    inNewContainer: action === "run" && !isCompose && !has(options, "-v --volume --mount --volumes-from --privileged"),
  });
};

const kubectl: Program = (it) => {
  const { operands, dashes } = parseOptions(
    it.args,
    "-n --namespace -c --container --context --kubeconfig --image --cluster -f",
  );
  const [action = "", name] = operands;
  if (action === "cp") return copyBetweenMachines(it, operands.slice(1), true);
  return /^(exec|run|debug|rsh)$/.test(action) && operands.length > 2
    ? it.run(
        dashes === undefined ? it.args.slice(it.args.indexOf(operands[2] ?? "")) : operands.slice(dashes),
        at(name),
      )
    : undefined;
};

/** A tool that runs the value of an option, or the words after `--`, on a machine of its own. */
const remoteShell =
  (subcommands: RegExp, names: string): Program =>
  (it) => {
    const options = parseOptions(it.args, names);
    const { operands, dashes } = options;
    if (!operands.slice(0, 3).some((word) => subcommands.test(word))) return undefined;
    const where = at(`a machine of ${it.command.program}`, "~");
    const line = lastValue(options, names);
    const words = dashes === undefined ? [] : operands.slice(dashes);
    return line !== undefined || words.length === 1 ? it.shell(line ?? words[0] ?? "", where) : it.run(words, where);
  };

const machineShell = remoteShell(/^(ssh|exec|shell|enter)$/, "-c -C --command");

const typed = (keys: readonly string[]): string =>
  keys
    .map((key) =>
      /^(Enter|C-m|C-j|KPEnter)$/i.test(key) ? "\n" : key === "Space" ? " " : /^[CM]-.$/.test(key) ? "" : key,
    )
    .join("");

/** Keys may be meant for any program, so what does not parse as shell is no problem. */
const type = (it: Invocation, text: string): void => followRecipe(it, [text], {});

const tmux: Program = (it) => {
  const words = parseOptions(it.args, "-L -S -f -c", true).operands;
  for (const [action = "", ...rest] of words
    .join("\0")
    .split("\0;\0")
    .map((part) => part.split("\0"))) {
    const { operands } = parseOptions(
      rest,
      action.startsWith("send") ? "-t -N" : "-t -s -n -c -e -x -y -F -l -p -w",
      true,
    );
    if (action.startsWith("send")) type(it, typed(operands));
    else if (/^(new|split|respawn|run|if|display-popup|popup|pipe)/.test(action)) {
      if (operands.length > 1) it.run(operands);
      else it.shell(operands[0] ?? "");
    }
  }
};

const screen: Program = (it) => {
  const { operands } = parseOptions(it.args, "-S -p -c -t -T -h -e -s -r", true);
  if (operands[0] === "stuff")
    return type(
      it,
      operands
        .slice(1)
        .join(" ")
        .replace(/\\[nr]|\^M|\r/g, "\n"),
    );
  return it.run(operands.slice(operands[0] === "exec" ? 1 : 0));
};

/** Follows the deletes among a file transfer client's own commands. */
const transferClient: Program = (it) => {
  const options = parseOptions(it.args, "-e -c -b -u -P -p -i -o -F");
  const where = at(options.operands[0], "~");
  for (const line of [...valuesOf(options, "-e -c"), it.scope.stdin ?? ""].join("\n").split(/[;\n]/).slice(0, 200)) {
    const [action = "", ...words] = line.trim().split(/\s+/);
    const mirrors = action === "mirror" && /(^| )(-\w*R|--reverse)/.test(line) && /(^| )(-\w*e\b|--delete)/.test(line);
    if (/^(rm|mrm|del|delete|mdelete|deltree)$/.test(action)) it.run(["rm", ...words], where);
    else if (mirrors && !line.includes("--dry-run")) it.run(["rm", "-r", `${words.at(-1)}/${unknown("extra")}`], where);
  }
};

/** A tool that runs its operands as a line on many machines. */
const fleet =
  (valued: string): Program =>
  (it) =>
    unwrap(it, it.args, { valued, joins: true }, at(`the machines of ${it.command.program}`, "~"));

/** A tool that runs the operand after one of its words as a line on other machines. */
const lineAfter =
  (word: RegExp, skip = 0): Program =>
  (it) => {
    const { operands } = parseOptions(it.args);
    const start = operands.findIndex((each) => word.test(each));
    const first = start < 0 ? undefined : operands[start + 1 + skip];
    const words = first === undefined ? [] : it.args.slice(it.args.indexOf(first));
    const where = at(`a machine of ${it.command.program}`, "~");
    if (!words.length) return undefined;
    return words[0]?.includes(" ") ? it.shell(words[0], where) : it.run(words, where);
  };

/** After `--`, these take the arguments of the project's own program. */
const buildTools =
  /^(cargo|cross|go|dotnet|bazel|bazelisk|buck2|stack|cabal|zig|swift|dune|gleam|nimble|tox|nox|turbo|nx)$/;

/** A program that is not known most likely runs what follows its `ssh HOST`, or the `--` after its `exec` or `run`. */
export function followLikelyCommand(it: Invocation): void {
  const { args, command } = it;
  const start = args.slice(0, 4).findIndex((arg) => /^(ssh|exec|run|shell|exec-env)$/.test(arg));
  if (start < 0 || buildTools.test(command.program)) return;
  const dashes = args.indexOf("--", start);
  const line = /^(ssh|exec-env)$/.test(args[start] ?? "")
    ? args.slice(start + 1).findLast((arg) => arg.includes(" "))
    : undefined;
  const words = dashes < 0 ? [] : args.slice(dashes + 1);
  const where = args[start] === "ssh" ? at(`a machine of ${command.program}`, "~") : {};
  if (words.length > 1 && words[0]?.[0] !== "-") it.run(words, where);
  else if (line) followRecipe(it, [line.replace(/^--[\w-]+=/, "")], where);
}

export const elsewhere: Programs = {
  "ssh autossh mosh": ssh,
  "docker podman nerdctl finch docker-compose podman-compose": docker,
  "kubectl oc k kubecolor": kubectl,
  "vagrant fly flyctl gcloud lxc incus multipass limactl distrobox": machineShell,
  minikube: (it) =>
    it.args[0] === "kubectl"
      ? it.run(["kubectl", "--context=minikube", ...it.args.slice(it.args[1] === "--" ? 2 : 1)])
      : machineShell(it),
  heroku: (it) =>
    it.args[0] === "run"
      ? it.shell(parseOptions(it.args.slice(1), "-a --app -r", true).operands.join(" "), at("a Heroku dyno"))
      : undefined,
  ansible(it) {
    const options = parseOptions(it.args, "-a --args -m --module-name -i -u -e -l");
    const line = lastValue(options, "-a --args");
    const removed = /\bstate=absent/.test(line ?? "") && line?.match(/\b(?:path|dest|name)=(\/\S*)/)?.[1];
    const resource = lastValue(options, "-m --module-name")?.replace(/.*\./, "") ?? "";
    if (removed) it.run(["rm", "-r", removed], at(options.operands[0], "~"));
    else if (/\bstate=absent/.test(line ?? ""))
      it.run([`ansible-${resource}`, "remove", ...resource.split("_").slice(-1)], at(options.operands[0], "~"));
    else if (line && /(shell|command|raw)$/.test(lastValue(options, "-m --module-name") ?? "command"))
      it.shell(line, at(options.operands[0], "~"));
  },
  adb: (it) =>
    it.args.includes("shell")
      ? it.shell(it.args.slice(it.args.indexOf("shell") + 1).join(" "), at("a device"))
      : undefined,
  wsl: (it) => unwrap(it, it.args, { valued: "-d --distribution -u --user", folder: "--cd" }),
  "sftp lftp ftp smbclient": transferClient,
  "pssh parallel-ssh": fleet("-h --hosts -H --host -l --user -p --par -t --timeout -o -e -x -X -O"),
  "pdsh clush dsh": fleet("-w -x -g -l -f -u -t -R -m --hostfile"),
  "salt salt-call salt-ssh": lineAfter(/^cmd\.(run|run_all|shell)$/),
  "bolt kamal": lineAfter(/^(run|exec)$/),
  "knife tsh dokku pct": lineAfter(/^(ssh|run|exec)$/, 1),
  az: remoteShell(/^(run-command|exec)$/, "--scripts --command --exec-command"),
  cf: remoteShell(/^(ssh|run-task)$/, "-c --command"),
  fab: (it) =>
    it.args.includes("--")
      ? it.shell(it.args.slice(it.args.indexOf("--") + 1).join(" "), at("a server", "~"))
      : undefined,
  tmux,
  screen,
  zellij: (it) => (it.args.includes("--") ? it.run(it.args.slice(it.args.indexOf("--") + 1)) : undefined),
};
