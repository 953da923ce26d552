import { defineFamily } from "../rule.ts";
import { reachesOutput } from "../secrets/flow.ts";

export const secretStores = defineFamily({
  title: "Secret stores",
  rules: [
    {
      id: "secrets.print",
      verdict: "deny",
      when: [
        "security find-generic-password|find-internet-password -w|-g",
        "security dump-keychain|export",
        "gpg|gpg2 --export-secret-keys|--export-secret-key|--export-secret-subkeys",
        "git credential|credential-* fill|get",
        "secret-tool lookup|search",
        "gh auth token",
        "gh auth status -t|--show-token",
        "aws configure export-credentials",
        "aws configure get *secret*|*token*",
        "kubectl|oc config view --raw|--flatten",
        "getent shadow|gshadow",
      ],
      // Handing a token straight to another program shows it to nobody.
      test: (command, { analysis }) =>
        !command.script &&
        (/^(gpg2?|getent)$/.test(command.program) ||
          /^(dump-keychain|export)$/.test(command.args[0] ?? "") ||
          reachesOutput(command, analysis)),
      loses: "print a stored credential",
      instead: "Let the tool that needs it fetch it, or ask the user.",
      stops: ["security find-generic-password -s npm -w", "gpg --export-secret-keys -a", "gh auth token"],
      passes: [
        "gh auth status",
        "GH_TOKEN=$(gh auth token) npm run release",
        "kubectl config view",
        "gpg --export -a dev",
      ],
    },
    {
      id: "secrets.store",
      verdict: "ask",
      when: [
        "pass|gopass|passage show|otp|cat|grep !-c|--clip",
        "pass|gopass */* !-c|--clip",
        "vault|bao kv get",
        "vault|bao read|unwrap",
        "vault|bao print token",
        "kubectl|oc|k get secret|secrets|secret/*|secrets/* -o|--output=yaml|json|jsonpath*|go-template*|template*|custom-columns*data*",
        "kubectl|oc|k create token",
        "heroku config|config:get|auth:token|pg:credentials:url|redis:credentials",
        "aws secretsmanager get-secret-value|batch-get-secret-value",
        "aws ssm get-parameter* --with-decryption",
        "aws ecr|ecr-public get-login-password",
        "aws sts get-session-token|assume-role*",
        "aws iam create-access-key",
        "gcloud secrets versions access",
        "gcloud auth ... print-access-token|print-identity-token",
        "az keyvault secret show",
        "az account get-access-token",
        "az storage account keys list",
        "az webapp|functionapp config appsettings list",
        "op read",
        "op item get --reveal",
        "op item get --format=json",
        "op document get !-o|--out-file",
        "bw get item|password|notes|totp",
        "bw list items",
        "lpass show",
        "doppler secrets !--only-names",
        "infisical secrets|export",
        "railway variables|variable|vars !--set",
        "netlify env:get",
        "netlify env:list --plain|--json",
        "chamber read|env|export",
        "sops -d|--decrypt !-i|--in-place|--output",
        "sops decrypt !-i|--in-place|--output",
        "ansible-vault view",
        "pulumi ... --show-secrets",
        "rails credentials:show",
        "dotnet user-secrets list",
      ],
      test: (command, { analysis }) =>
        !command.script &&
        !/^(doppler|infisical|railway) \w+ (set|delete|upload|folders)\b|--query \S*(Name|ARN|id)$/.test(
          [command.program, ...command.args].join(" "),
        ) &&
        reachesOutput(command, analysis),
      loses: "print values from a secret store, which cannot be masked because they are not known",
      instead: "Capture the value in a variable for the command that needs it, as in `KEY=$(…) command`.",
      stops: [
        "pass show forge/token 2>&1 | head -3",
        "vault kv get secret/app",
        "kubectl get secret db -o yaml",
        "kubectl get secret db -o jsonpath='{.data.password}' | base64 -d",
        "heroku config -a shop",
        "aws secretsmanager get-secret-value --secret-id prod",
        "railway variables",
        "doppler secrets",
        'KEY=$(op read op://dev/api/key); echo "$KEY"',
        "vault kv get -format=json secret/app > out.json",
      ],
      passes: [
        "KEY=$(pass show forge/token) npm run deploy",
        "export PGPASSWORD=$(kubectl get secret db -o jsonpath='{.data.password}' | base64 -d) && psql -c 'select 1'",
        "aws ecr get-login-password | docker login --password-stdin registry.example.com",
        "kubectl get secrets",
        "heroku config:set DEBUG=1",
        "doppler secrets set DEBUG=1",
        "doppler run -- npm start",
      ],
    },
  ],
});
