import { type Command, InvalidArgumentError, Option } from "commander";
import { hubAddress, isLoopback } from "../features/hub/client.ts";
import { Failure, messageOf } from "../lib/errors.ts";
import { countArgument } from "./command.ts";
import { progress } from "./output.ts";

export interface ListenOptions {
  port: number;
  host: string;
  url?: string;
  json?: boolean;
}

export const databaseOption = (): Option =>
  new Option("--database <url>", "postgres://… or sqlite:FILE, in place of this user's own database").env(
    "TENTERHOOK_DATABASE",
  );

function portArgument(text: string): number {
  if (countArgument(text) > 65_535) throw new InvalidArgumentError("A port is at most 65535.");
  return Number(text);
}

function urlArgument(text: string): string {
  try {
    return hubAddress(text).href.replace(/\/$/, "");
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

export const withListenOptions = (command: Command, port: number): Command =>
  command
    .option("-p, --port <number>", "the port to listen on; 0 for any free one", portArgument, port)
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .option("--url <url>", "the public https:// address, when behind a proxy", urlArgument);

/** Throws if an agent runs this command. The guard denies it too, but cannot see into every script. */
export async function refuseAgent(): Promise<void> {
  if ((await import("../features/approvals/person.ts")).inAgentEnv(process.env))
    throw new Failure("This is for a person, and it runs inside an agent's session. Use a terminal of your own.");
}

export function warnIfExposed({ host, url }: ListenOptions): void {
  if (!isLoopback(host) && !url?.startsWith("https:"))
    progress(`Anyone on the network can read what ${host} serves as plain HTTP. Put a TLS proxy in front, with --url.`);
}

/** Resolves at the first SIGINT or SIGTERM. A second one ends the process at once. */
export function untilStopped(): Promise<void> {
  return new Promise((resolve) => {
    const stop = (): void => {
      process.off("SIGINT", stop).off("SIGTERM", stop);
      resolve();
    };
    process.on("SIGINT", stop).on("SIGTERM", stop);
  });
}
