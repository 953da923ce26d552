// HTTP requests that put their body where other people read it: a gist, an issue, a comment or a paste.

import { optionsOf } from "../../../shell/grammar.ts";
import { valuesOf } from "../../../shell/options.ts";
import type { Analysis, SimpleCommand } from "../../../shell/types.ts";
import { commandsBefore } from "../line.ts";
import { requestOf } from "../requests.ts";

const clients = /^(curl|curlie|wget|https?|xhs?|invoke-(restmethod|webrequest)|irm|iwr)$/;
const forgePaths =
  /\/(gists|snippets|issues?|comments?|notes|pulls|pullrequests|merge_requests|discussions|releases|wikis|contents|workitems)(\.json)?([/?]|$)|(github\.com|gitlab\.\w+|linear\.app)(\/api)?\/graphql/i;
const pasteSites =
  /\b(d?paste(bin)?(\.[\w-]+){1,2}|hastebin\.com|0x0\.st|ix\.io|sprunge\.us|transfer\.sh|file\.io)(\/|$)/i;

export const postsForOthers = ({ program, args }: SimpleCommand): boolean =>
  clients.test(program) && args.some((arg) => !/\s/.test(arg) && (forgePaths.test(arg) || pasteSites.test(arg)));

/** A form's field that signs in to the service itself. */
const signIn = /(^|&)((private|access)_token|api_(dev|user)_key)=[^&]*/g;

/** The text that a request posts, and the files that go into it, also through a program such as `jq` that builds it. */
export function postedBy(command: SimpleCommand, analysis: Analysis): { text: string; paths: string[] } {
  const uploadsInput = valuesOf(optionsOf(command), "-T --upload-file -F --form").some((word) => /(^|<)-$/.test(word));
  const bodies = [...requestOf(command, analysis).bodies, uploadsInput ? (command.stdin ?? "") : ""];
  const isBuilt = bodies.some((body) => /⟦(input|[\w.-]+-output)⟧/.test(body));
  const builders = isBuilt ? commandsBefore(command, analysis).filter(({ consumed }) => consumed) : [];
  const built = builders.flatMap(({ program, args, stdin = "" }) => (clients.test(program) ? [] : [...args, stdin]));
  const readers = [command, ...builders].map(({ program }) => program);
  return {
    text: [...bodies.map((body) => body.replace(signIn, "")), ...built].join("\n"),
    paths: analysis.effects.flatMap((effect) =>
      effect.kind === "read" && readers.includes(effect.command.program) ? effect.path : [],
    ),
  };
}
