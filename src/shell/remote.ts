import { lazy } from "../lib/memo.ts";
import { optionsOf } from "./grammar.ts";
import { patternIndex } from "./match.ts";
import type { Remote, SimpleCommand } from "./types.ts";

const chat = "*hooks.slack.com/*|*slack.com/api/chat.*|*discord.com/api/*|*api.telegram.org/*|*ntfy.sh/*";
const mail = "*api.sendgrid.com/*|*api.mailgun.net/*|*api.twilio.com/*|*api.resend.com/*|smtp://*|smtps://*";
const body = "-d|--data|--data-binary|--data-raw|--data-urlencode|--json|-F|--form|-T|--upload-file";

/** The first action with a pattern that fits is the command's. */
const actions: Record<Remote["action"], string[]> = {
  publish: [
    "npm|pnpm|yarn|bun|lerna|changeset|cargo|poetry|uv|hatch|flit|pdm|deno|jsr|vsce|ovsx|maturin|wasm-pack publish",
    "npm|pnpm unpublish|deprecate",
    "yarn npm publish",
    "twine|cabal|stack upload",
    "gem|nuget|helm|oras|crane|buildah|choco push",
    "dotnet nuget push",
    "dart|flutter pub publish",
    "pod trunk push",
    "mix hex.publish",
    "mvn|mvnw ... deploy|release:perform",
    "gradle|gradlew|sbt ... publish|*:publish|publishSigned|publishPlugins|publishToSonatype|publishToMavenCentral",
    "docker|podman|nerdctl|docker-compose push",
    "docker|podman|nerdctl image|manifest|compose push",
    "docker|podman build|buildx --push",
  ],
  push: ["git|hg push", "git subtree|lfs push", "jj git push"],
  release: [
    "gh|glab release create|upload|edit",
    "gh|glab pr|mr merge",
    "goreleaser release !--snapshot",
    "semantic-release|release-it|np",
    "eas submit|update",
  ],
  deploy: [
    "vercel|netlify|fly|flyctl|firebase|wrangler|serverless|sls|cdk|cdktf|sam|sst|kamal|eb|amplify deploy|publish",
    "vercel --prod",
    "vercel promote|rollback",
    "wrangler pages|versions deploy",
    "railway|pulumi up",
    "terraform|tofu|terragrunt apply",
    "kubectl|oc apply|create|replace|patch|scale|set",
    "kubectl|oc rollout restart|undo",
    "helm install|upgrade|rollback",
    "helmfile apply|sync",
    "gcloud|supabase ... deploy",
    "aws cloudformation deploy|create-stack|update-stack",
    "aws lambda|ecs update-function-code|update-service",
    "az ... deploy|up",
    "docker stack deploy",
    "ansible-playbook !--check|-C|--syntax-check",
  ],
  message: [
    "gh|glab pr|mr|issue|gist create|comment|note|review",
    "mail|mailx|sendmail|msmtp|mutt|swaks",
    "git send-email",
    "ntfy publish|pub|send",
    "aws ses|sesv2|sns|sqs send-*|publish",
    `curl ... ${chat}|${mail} ${body}`,
  ],
  change: [
    "curl -X|--request=POST|PUT|PATCH|DELETE",
    `curl ${body} !-G|--get`,
    "wget --post-data|--post-file|--body-file",
    "http|https|xh POST|PUT|PATCH|DELETE",
    "gh|glab api -X|--method=POST|PUT|PATCH|DELETE",
    "gh|glab ... create|edit|close|delete|set|archive",
    "aws ... create-*|update-*|put-*|delete-*|terminate-*|modify-*|rm|rb|mb",
    "gcloud|az|doctl ... create|update|delete",
    "kubectl|oc delete|drain|cordon|edit|label|annotate",
    "helm uninstall|delete",
    "terraform|tofu|terragrunt|pulumi|cdk destroy",
  ],
};

const actionsOf = lazy(() => patternIndex(Object.keys(actions) as Remote["action"][], (action) => actions[action]));

export function remoteChange(command: SimpleCommand): Remote | undefined {
  const [action] = actionsOf()(command);
  if (!action) return undefined;
  const words = optionsOf(command).operands.slice(0, 2);
  const end = words.findIndex((word) => !/^[a-z][a-z-]*$/.test(word));
  return { kind: "remote", action, what: [command.program, ...(end < 0 ? words : words.slice(0, end))].join(" ") };
}
