import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { isRecord } from "../../lib/text/text.ts";
import { hostState, serversIn } from "../host-state.ts";
import type { HandlerResult, McpHandler, McpServer } from "../types.ts";
import { type Job, printed } from "./job.ts";

type Servers = Record<string, McpServer>;

function mapStrings<T>(value: T, change: (text: string) => string): T {
  if (typeof value === "string") return change(value) as T;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change)) as T;
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, change)])) as T;
}

/** A server as the host knows it: the local entry, else the project's, the user's or the hook's own plugin's. */
function configured(name: string, { env, projectDir, source: { plugin } }: Job): McpServer | undefined {
  const { user, project } = hostState(env, projectDir);
  const own = plugin && name.startsWith("plugin:") ? serversIn(plugin.root)[name.split(":")[2] ?? ""] : undefined;
  const server = project.mcpServers?.[name] ?? serversIn(projectDir)[name] ?? user.mcpServers?.[name] ?? own;
  const variables: Job["env"] = { ...env, CLAUDE_PLUGIN_ROOT: plugin?.root };
  return mapStrings(server, (text) =>
    text.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (whole, key, fallback) => variables[key] ?? fallback ?? whole),
  );
}

function transportFor(server: McpServer, { env, projectDir }: Job): Parameters<Client["connect"]>[0] {
  if ("command" in server) {
    const variables = { ...env, ...server.env } as Record<string, string>;
    return new StdioClientTransport({ ...server, env: variables, cwd: projectDir, stderr: "ignore" });
  }
  const Transport = server.type === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Transport(new URL(server.url), { requestInit: { headers: server.headers } });
}

/** `${a.b}` is that field of the event: an object as JSON, a missing one as nothing. */
function filledInput({ input = {} }: McpHandler, { event }: Job): Record<string, unknown> {
  const field = (path: string): unknown =>
    path.split(".").reduce<unknown>((value, key) => (value as Record<string, unknown> | undefined)?.[key], event);
  return mapStrings(input, (text) => text.replace(/\$\{([\w.]+)\}/g, (_, path) => printed(field(path)).stdout));
}

export interface McpPool {
  call(handler: McpHandler, job: Job): Promise<HandlerResult>;
  close(): Promise<void>;
}

/** Connects to each server on first use, and keeps the connection. */
export function mcpPool(given: Servers = {}): McpPool {
  const clients = new Map<string, { client: Client; connected: Promise<void> }>();
  const connect = async (name: string, job: Job): Promise<Client> => {
    let entry = clients.get(name);
    if (!entry) {
      const server = given[name] ?? configured(name, job);
      if (!server) throw new Error(`MCP server '${name}' not connected`);
      const client = new Client({ name: "tenterhook", version: "1" });
      client.onclose = () => clients.delete(name);
      entry = { client, connected: client.connect(transportFor(server, job)) };
      clients.set(name, entry);
    }
    await entry.connected;
    return entry.client;
  };
  return {
    async call(handler, job) {
      const client = await connect(handler.server, job);
      const request = { name: handler.tool, arguments: filledInput(handler, job) };
      const { content, isError } = await client.callTool(request, undefined, {
        signal: job.signal,
        timeout: 2 ** 31 - 1,
      });
      const blocks = (content ?? []) as { type: string; text?: string }[];
      const text = blocks.map((block) => block.text ?? `[${block.type}]`).join("\n");
      if (isError) throw new Error(text || "The MCP tool returned an error.");
      return printed(text);
    },
    close: async () => void (await Promise.allSettled([...clients.values()].map(({ client }) => client.close()))),
  };
}
