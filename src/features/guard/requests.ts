// HTTP requests that delete: by their method, their path, or a GraphQL mutation or SQL in their body.

import { attempt } from "../../lib/errors.ts";
import { isRecord } from "../../lib/text/text.ts";
import { optionsOf } from "../../shell/grammar.ts";
import { has, lastValue, valuesOf } from "../../shell/options.ts";
import type { Analysis, SimpleCommand } from "../../shell/types.ts";
import { commandsBefore, fileText, hostOf, isOnThisMachine, isThisMachine } from "./line.ts";
import type { Scene } from "./rule.ts";
import { lossesIn } from "./sql.ts";
import {
  isHeavyNoun,
  isScratchName,
  isWeakVerb,
  isWithdrawingVerb,
  namesLightThing,
  saysItDestroys,
  wordsIn,
} from "./verbs.ts";

interface HttpRequest {
  method: string;
  urls: string[];
  bodies: string[];
}

const bodyOptions =
  "-d --data --data-binary --data-raw --data-ascii --data-urlencode --json -F --form --post-data --body-data --raw -f --field --raw-field";

export function requestOf(command: SimpleCommand, analysis: Analysis): HttpRequest {
  const { program, args, stdin = "" } = command;
  const options = optionsOf(command);
  const attached = (body: string): string => {
    const file = body.match(/^(?:\w+=)?@(.+)/)?.[1];
    return file === undefined ? body : file === "-" ? stdin : (fileText(file, command, analysis) ?? "");
  };
  if (/^(invoke-|iwr|irm)/.test(program)) {
    const value = (name: RegExp): string[] => args.filter((_, at) => name.test(args[at - 1] ?? ""));
    const urls = value(/^-uri?$/i);
    return {
      method: value(/^-me/i)[0] ?? "GET",
      urls: urls.length ? urls : args.slice(0, 1),
      bodies: value(/^-body$/i),
    };
  }
  if (/^(https?|xhs?)$/.test(program)) {
    const named = /^[A-Z]+$|^(get|post|put|patch|delete)$/.test(options.operands[0] ?? "");
    const [url = "", ...items] = options.operands.slice(named ? 1 : 0);
    const bodies = [...items, ...valuesOf(options, "--raw"), stdin].filter(Boolean).map(attached);
    return { method: (named && options.operands[0]) || (bodies.length ? "POST" : "GET"), urls: [url], bodies };
  }
  const files = valuesOf(options, "--post-file --body-file --input").map((file) => `@${file}`);
  const bodies = [...valuesOf(options, bodyOptions), ...files].map(attached);
  const override = [...valuesOf(options, "-H --header"), ...bodies].some((text) =>
    /^x-http-method(-override)?: *delete|(^|&)_method=delete/i.test(text),
  );
  const usual = bodies.length && !has(options, "-G --get") ? "POST" : "GET";
  return {
    method: override ? "DELETE" : (lastValue(options, "-X --request --method") ?? usual),
    urls: [...options.operands.filter((word) => /[./:⟦]|^localhost/.test(word)), ...valuesOf(options, "--url")],
    bodies,
  };
}

/** The first field of a GraphQL mutation in this text whose name says that it destroys. */
export function destructiveMutation(text: string): string | undefined {
  const start = text.search(/\bmutation\b[^{}]{0,500}\{/);
  if (start < 0) return undefined;
  const document = text.slice(start, start + 20_000).replace(/\\[nrt]/g, " ");
  let [braces, brackets] = [0, 0];
  for (const [token] of document.matchAll(/\w+(?!\w|\s*:)|[{}()]/g)) {
    if (token === "(" || token === ")") brackets += token === "(" ? 1 : -1;
    else if (brackets) continue;
    else if (token === "{" || token === "}") braces += token === "{" ? 1 : -1;
    else if (braces === 1 && saysItDestroys(token)) return token;
  }
  return undefined;
}

const partsOf = (url: string): string[] =>
  url
    .replace(/^\w+:\/\/[^/]*|[?#].*/gs, "")
    .split("/")
    .filter(Boolean);

/** Such as `/volumes/3/delete`, `/api/chat.delete`, `/_delete_by_query`, `/databases/3/reset` or `?Action=DeleteStack`. */
function namesDelete(url: string): boolean {
  const parts = partsOf(url);
  const actions = [
    ...parts.slice(-2).filter((part) => !/reset|remove|clear|revoke|flush$/i.test(part)),
    ...(url.match(/[?&](?:action|cmd|command|op)=(\w+)/i)?.slice(1) ?? []),
  ];
  const words = parts.slice(-4).flatMap(wordsIn);
  const verbs = wordsIn(parts.at(-1) ?? "").slice(0, 2);
  const takesAway =
    verbs.some(
      (word) => (isWeakVerb(word) || isWithdrawingVerb(word) || /^(rebuild|restore)$/.test(word)) && word !== "format",
    ) &&
    words.some((word) => word === "all" || isHeavyNoun(word)) &&
    !words.includes("password");
  return (takesAway && !namesLightThing(words)) || (actions.some(saysItDestroys) && !namesLightThing(actions));
}

/** Solr, Dgraph, Neo4j, SPARQL and RPC servers take the action in the body. */
function bodyDeletes(body: string): boolean {
  const start = body.slice(0, 2000);
  const action = start.match(
    /(?:^|[&{,]\s*)"?(?:action|op|operation|method|command|cmd|type)"?\s*[:=]\s*"?([\w.:-]+)/i,
  )?.[1];
  return (
    /^\s*(<delete>|\{\s*"(delete|drop|purge)(All|_all)?"\s*:|(update=)?(drop|clear) (all|default|graph)\b)/i.test(
      start,
    ) ||
    /"(remove_index|(delete|drop)_?(collection|index|table|database|sheet))"\s*:/i.test(start) ||
    /"statement"\s*:\s*"match ?\(\w+\) (detach )?delete/i.test(start) ||
    Boolean(action && (/^(rebuild|restore)$/.test(action) || (saysItDestroys(action) && !/\.\w+ed$/.test(action))))
  );
}

function statementsIn({ urls, bodies }: HttpRequest): string[] {
  const inUrls = urls.flatMap((url) => url.match(/[?&](?:query|q|sql)=([^&]*)/)?.[1] ?? []);
  return [
    ...inUrls.map((query) => attempt(() => decodeURIComponent(query.replaceAll("+", " "))) ?? query),
    ...bodies.flatMap((body) => {
      const json: unknown = attempt(() => JSON.parse(body));
      return isRecord(json)
        ? String(json.query ?? json.sql ?? json.statement ?? "")
        : body.replace(/^(query|q|sql)=/, "");
    }),
  ];
}

/** Where data stores listen: Elasticsearch, CouchDB, ClickHouse, InfluxDB, Qdrant, Solr, etcd, Consul and their like. */
const storePorts = /^[^/]*(\/\/[^/]*)?:(9200|5984|8123|8086|6333|7700|8983|2379|2375|8500|8200|8108|7474|8529|15672)\b/;

/** These answer any request with an echo or a made-up result. */
const mockHosts =
  /^((www\.)?httpbin(go)?\.org|jsonplaceholder\.typicode\.com|postman-echo\.com|reqres\.in|dummyjson\.com)$/;

function isLocal(url: string, command: SimpleCommand): boolean {
  const isSpare = /\/_doc\/[^/]+$/.test(url) || partsOf(url).some((part) => isScratchName(part) && !part.includes(","));
  // In a container, a name with no dot is a service of Compose.
  const isNear = isThisMachine(hostOf(url)) || (Boolean(command.elsewhere) && /^[\w-]+$/.test(hostOf(url)));
  const isHere = isOnThisMachine(command) && isNear && !command.args.includes("--unix-socket");
  return mockHosts.test(hostOf(url)) || (isHere && (!storePorts.test(url) || isSpare));
}

/** What a request would delete. One request to a server on this machine is only trying that server out. */
export function requestDeletes(command: SimpleCommand, scene: Scene): string | undefined {
  const request = requestOf(command, scene.analysis);
  const { urls, bodies } = request;
  const method = request.method.toUpperCase();
  const local = urls.length > 0 && urls.every((url) => isLocal(url, command));
  // A loop over a few methods, or over a good id and a bad one, deletes no more than a single request does.
  const turns = [command, ...commandsBefore(command, scene.analysis)].filter(
    (each) => each.program === command.program && each.args.some((arg) => /^(-X)?delete$/i.test(arg)),
  );
  const repeats =
    (command.repeats && (turns.length > 2 || /[⟦*]/.test(urls.join()))) ||
    urls.some((url) => /\[\d+-\d+\]|\{[^{}]*,/.test(url));
  if (local && (!repeats || command.inTests)) return undefined;
  // A body that `jq` builds has its text in jq's arguments.
  const builders = bodies.some((body) => body.includes("⟦jq-output⟧")) ? commandsBefore(command, scene.analysis) : [];
  const built = builders.flatMap(({ program, args }) => (program === "jq" ? args : []));
  const mutation = [...bodies, ...built].map(destructiveMutation).find(Boolean);
  if (mutation) return `something on a server, through the mutation ${mutation}`;
  const isSql = method !== "GET" && !urls.some((url) => /search|chat|completion|message/i.test(url));
  const [statement] = isSql ? lossesIn(statementsIn(request)) : [];
  if (statement) return `data on a server, through ${statement}`;
  // A PUT replaces a whole list, and Firebase deletes what is set to null.
  const empties =
    (method === "PUT" &&
      urls.some((url) => /\.json(\?|$)|\/(records|rules|config-vars|secrets|env|members)$/.test(url)) &&
      bodies.some((body) => /^(null|\{\}|\[\])$/.test(body))) ||
    bodies.some(bodyDeletes) ||
    command.args.some((arg) => /^x-amz-target:/i.test(arg) && saysItDestroys(arg));
  const isOrdered =
    urls.some((url) => /[?&]action=(delete|destroy|purge|terminate|unload)/i.test(url)) ||
    valuesOf(optionsOf(command), "-Q --quote").some((order) => /^[-+*]?(dele|rmd|rm|rmdir) /i.test(order));
  const deletes =
    empties || isOrdered || method === "DELETE" || (/^(POST|PUT)$/.test(method) && urls.some(namesDelete));
  return deletes ? `${repeats ? "one thing after another" : "something"} on a server` : undefined;
}

/** Whether a request to another machine makes a repository or a project public. */
export const requestExposes = (command: SimpleCommand, scene: Scene): boolean => {
  const { method, urls, bodies } = requestOf(command, scene.analysis);
  return (
    /^(PATCH|PUT)$/i.test(method) &&
    !urls.every((url) => isLocal(url, command)) &&
    [...urls, ...bodies].some((text) => /\bprivate"?\s*:?[:=]\s*false|\bvisibility"?\s*[:=]\s*"?public/.test(text))
  );
};

/** Whether `gh api graphql` sends a mutation that deletes. */
export const mutationDeletes = (command: SimpleCommand, scene: Scene): boolean =>
  requestOf(command, scene.analysis).bodies.some(destructiveMutation);
