// The uses of a key file that show it to nobody and keep it where it is guarded, which the guard therefore lets through.

import { posix } from "node:path";
import { secretKind } from "../../../lib/secrets/paths.ts";
import { matches } from "../../../shell/match.ts";
import type { Effect, SimpleCommand } from "../../../shell/types.ts";
import type { Hit } from "../hit.ts";
import { inProject, real, targetOf } from "../places.ts";
import { commandsAfter, filesWrittenBy, listedAs, listsVariables } from "./flow.ts";
import { printsVariables } from "./prints.ts";
import { type SecretScene, textAt } from "./scene.ts";

/** These take a key on their input, and print nothing that gives it away. */
const keyUsers = [
  "ssh-add|wc|md5|md5sum|shasum|sha1sum|sha256sum|sha512sum|cksum !--files0-from|--check",
  "openssl x509|md5|sha1|sha256|dgst",
  "ssh-keygen -l|-y",
  "gpg|gpg2 --import",
];

/** These put their input among the secrets of the project's own repository or service. */
const secretSetters = [
  "gh secret set !-R|--repo|-o|--org|--no-store",
  "wrangler secret put",
  "vercel env add",
  "docker|podman secret create",
];

const onlyPassesOn = ({ program, args }: SimpleCommand): boolean =>
  /^(cat|tr|base64)$/.test(program) && !args.some((arg) => /^(-o|--output)/.test(arg));

const isWrite = (effect: Effect): effect is Effect<"write"> =>
  effect.kind === "write" && effect.how !== "mode" && effect.how !== "create";

/** The key goes down a plain pipe, and the line has no other way out for it. */
function isPipedToItsUser({ command }: Effect<"read">, path: string, line: string, scene: SecretScene): boolean {
  const { analysis, workspace } = scene;
  if (/[$<>]\(|`|(?<!2)>&|\/dev\/(?!null)/.test(line) || analysis.effects.some(isWrite)) return false;
  const pipeline = [listedAs(command, analysis), ...commandsAfter(command, analysis)];
  const end = pipeline.find((each) => !each.consumed || !onlyPassesOn(each));
  const takers = inProject(path, workspace) ? [...keyUsers, ...secretSetters] : keyUsers;
  return end?.stdin !== undefined && !end.consumed && takers.some((pattern) => matches(pattern, end));
}

const capture = /\b(\w+)="?\$\((?:cat |base64 |< ?)([^|;&>()`\n]+)(?:\| *(?:base64|tr)\b[^|;&>()`\n]*)*\)/g;

/** Each read fills a variable for a program to take from its environment, and the line does no more with it. */
function isCaptured(reads: Effect<"read">[], path: string, line: string, { analysis }: SecretScene): boolean {
  const names = [...line.matchAll(capture)].flatMap(([, name = "", words = ""]) =>
    words.includes(posix.basename(path)) ? name : [],
  );
  // In a here-document, `NAME=` is only text.
  if (line.includes("<<")) return false;
  if (names.length !== reads.length || !reads.every(({ command }) => command.consumed)) return false;
  const rest = line.replace(capture, "");
  if (names.some((name) => rest.split(/\W+/).includes(name)) || /\b(set|\w*sh) +-\w*x|xtrace|\$\{!/.test(rest))
    return false;
  const traces = ["-output⟧", "⟦input⟧", ...names.map((name) => `⟦${name}⟧`), ...(textAt(path)?.match(/\S{8,}/) ?? [])];
  const others = analysis.commands.filter(
    (each) =>
      !(each.consumed && onlyPassesOn(each)) && !(/^(export|env|)$/.test(each.program) && !listsVariables(each)),
  );
  const mayShow = (each: SimpleCommand): boolean =>
    listsVariables(each) ||
    printsVariables(each, names, analysis) ||
    [...each.args, each.stdin ?? ""].some((word) => traces.some((trace) => word.includes(trace)));
  const isOperand = analysis.commands.some(
    (each) => onlyPassesOn(each) && each.args.some((arg) => names.some((name) => arg.includes(`${name}=`))),
  );
  return others.length > 0 && !isOperand && !others.some(mayShow);
}

/** A folder whose files are served or shipped. */
const published = /\/(public|static|assets|www|html|htdocs|dist|build|out|docs|site)\//;

/** Where a server keeps a service's files and their backups. */
const ofService = /^\/(opt|etc|backups?|var\/(lib|backups)|usr\/local\/etc)\//;

/** The key is copied or converted into another key file close to it, which the line does not read. */
function staysKeyFile({ command }: Effect<"read">, path: string, { analysis, workspace }: SecretScene): boolean {
  const copies = filesWrittenBy(command, analysis).filter(isWrite);
  // A `.pem` or a `.key` is known for a key by its text, so one in another encoding would go unguarded.
  const keepsFormat = (copy: string): boolean =>
    command.program === "openssl"
      ? !command.args.some((arg) => /^(der|-text)$/i.test(arg))
      : posix.extname(copy) === posix.extname(path) || [copy, path].every((each) => /\.(pem|key)$/.test(each));
  const isNear = (copy: string): boolean =>
    posix.dirname(copy) === posix.dirname(path) ||
    ([path, copy].every((each) => ofService.test(each)) && !published.test(copy) && !path.includes("/.")) ||
    (inProject(path, workspace) &&
      inProject(copy, workspace) &&
      !published.test(copy.slice(workspace.project.root.length)));
  const isRead = (copy: string): boolean =>
    analysis.effects.some(
      (each) => each.kind === "read" && each.command !== command && targetOf(each).names().includes(copy),
    );
  return (
    /^(cp|install|cat|openssl)$/.test(command.program) &&
    copies.length > 0 &&
    copies
      .map((copy) => real(copy.path))
      .every((copy) => secretKind(copy) === "key" && keepsFormat(copy) && isNear(copy) && !isRead(copy))
  );
}

/** Whether a hit concerns only key files, and would show or spread none of them. */
export function keepsKeysUnseen({ rule, paths = [] }: Hit, scene: SecretScene): boolean {
  const { call, analysis } = scene;
  if (call.kind !== "shell" || !/^secrets\.(read|copy)$/.test(rule) || paths.length > 10) return false;
  const line = call.command;
  return paths.every((path) => {
    const uses = analysis.effects.filter(
      (effect): effect is Effect<"read" | "delete"> =>
        (effect.kind === "read" || effect.kind === "delete") && targetOf(effect).names().includes(path),
    );
    const reads = uses.filter((effect) => effect.kind === "read");
    const isMoved = uses.some((effect) => effect.kind === "delete" && effect.movedTo);
    if (secretKind(path) !== "key" || !reads.length || isMoved) return false;
    if (reads.some(({ command, how }) => command.elsewhere || command.script || how === "send")) return false;
    return (
      isCaptured(reads, path, line, scene) ||
      reads.every((read) => staysKeyFile(read, path, scene) || isPipedToItsUser(read, path, line, scene))
    );
  });
}
