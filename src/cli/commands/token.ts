import { type Command, InvalidArgumentError, Option } from "commander";
import { type Role, roles } from "../../features/hub/api.ts";
import { dirsOf } from "../../lib/dirs.ts";
import { localTime } from "../../lib/text/time.ts";
import type { HubDb } from "../../server/db/hub.ts";
import { addToken, listTokens } from "../../server/db/tokens.ts";
import { describe, jsonOption, yesOption } from "../command.ts";
import { paint, print, printJson, printTable, progress } from "../output.ts";
import { databaseOption, refuseAgent } from "../server.ts";

interface Options {
  database?: string;
  json?: boolean;
}

async function withStore<T>({ database }: Options, work: (db: HubDb) => Promise<T>): Promise<T> {
  const db = await (await import("../../server/db/hub.ts")).openHubStore(dirsOf(process.env), database);
  return work(db).finally(() => db.destroy());
}

const storeName = async ({ database }: Options): Promise<string> =>
  (await import("../../server/db/hub.ts")).describeStore(dirsOf(process.env), database);

function nameArgument(name: string): string {
  if (/^[\p{L}\p{N}][\p{L}\p{M}\p{N}._@+-]{0,63}$/u.test(name)) return name;
  throw new InvalidArgumentError("Use up to 64 letters, digits and . _ @ + -, starting with a letter or a digit.");
}

const when = (time: number | null): string => (time ? localTime(time) : "-");

export default (command: Command): Command => {
  const adding = "tenterhook token add ci --role machine";
  describe(command, "Unattended runs", "Add, list and revoke a hub's tokens", adding);
  const subcommand = (name: string, summary: string, example: string): Command =>
    describe(command.command(name), "Unattended runs", summary, example)
      .addOption(databaseOption())
      .option(...jsonOption);

  subcommand("add", "Print a new token. It is shown only this once", adding)
    .argument("<name>", "the machine or person, as the audit trail will name them", nameArgument)
    .addOption(new Option("--role <role>", "what it may do").choices(roles).makeOptionMandatory())
    .action(async (name: string, options: Options & { role: Role }) => {
      const { role, json } = options;
      if (role === "approver") await refuseAgent();
      const token = await withStore(options, (db) => addToken(db, { name, role }));
      const database = await storeName(options);
      if (json) return printJson({ name, role, token, database });
      print(token);
      progress(`Added ${name} (${role}) to ${database}. \`serve\` must use that same database.`);
      if (process.stdout.isTTY) progress("Only its hash is kept, so it cannot be shown again.");
    });

  subcommand("list", "List the tokens in use", "tenterhook token list --all")
    .option("-a, --all", "also revoked ones")
    .action(async (options: Options & { all?: boolean }) => {
      const tokens = (await withStore(options, listTokens)).filter(({ revokedAt }) => options.all || !revokedAt);
      if (options.json) return printJson(tokens);
      if (!tokens.length) return print(`No tokens yet. Add one with \`${adding}\`.`);
      printTable([
        ["NAME", "ROLE", "ADDED", "LAST USED", "REVOKED"].map((heading) => paint("dim", heading)),
        ...tokens.map((row) => [row.name, row.role, when(row.createdAt), when(row.usedAt), when(row.revokedAt)]),
      ]);
    });

  subcommand("revoke", "End a token, at once and on every replica", "tenterhook token revoke ci")
    .argument("<name>", "the token's name")
    .addOption(new Option(...yesOption).hideHelp())
    .action(async (name: string, options: Options) => {
      const { revoke } = await import("../../server/db/revoke.ts");
      const closed = await withStore(options, (db) => revoke(db, name));
      if (options.json) printJson({ revoked: name });
      else print(`Revoked ${name}.${closed ? ` ${closed}` : ""}`);
    });
  return command;
};
