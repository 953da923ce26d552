import { optionsOf } from "../../../shell/grammar.ts";
import { mutationDeletes, requestExposes } from "../requests.ts";
import { defineFamily } from "../rule.ts";
import { namesLightThing, wordsIn } from "../verbs.ts";

export const forges = defineFamily({
  title: "Forges",
  rules: [
    {
      id: "forge.delete",
      verdict: "ask",
      when: [
        "gh|glab repo|release|issue|gist|secret|variable|project|ssh-key|gpg-key|codespace|run|label delete|delete-asset|remove",
        "gh repo archive",
        "hub delete",
        "hub release delete",
        "gh repo deploy-key delete",
        "gh|glab api graphql",
        "gh repo edit --visibility",
        "gh|glab repo transfer",
        "gh api ... */transfer -X|--method|-f|-F|--field|--raw-field",
        "gh api -f|-F|--field|--raw-field=archived=true",
        "gh repo sync --force",
        "gh|glab api -X|--method=DELETE",
        "npm|pnpm|yarn unpublish",
        "cargo|gem yank !--undo",
        "npm|pnpm deprecate",
        "npm|pnpm owner|dist-tag|team|org|access|token rm|remove|destroy|revoke",
        "cargo|gem owner -r|--remove",
        "nuget delete",
        "dotnet nuget delete",
        "pod trunk delete",
        "mix hex.publish --revert",
        "mix hex.retire",
        "conan remove -r|--remote",
        "gh api ... */git/refs/* -f|-F|--field=force=true",
        "svn delete|del|rm|remove ... *://*",
        "p4 obliterate -y",
        "dolt push -f|--force",
      ],
      test(command, scene) {
        const [action, path = ""] = optionsOf(command).operands;
        if (action !== "api") return true;
        return path === "graphql" ? mutationDeletes(command, scene) : !namesLightThing(wordsIn(path).slice(3));
      },
      loses: "delete or withdraw something that other people use",
      instead: "Ask the user.",
      stops: [
        "gh release delete v1.0.0 --yes",
        "gh api -X DELETE repos/acme/app",
        "npm unpublish app@1.0.0",
        "gh api graphql -f query='mutation { deleteIssue(input: {issueId: 1}) { clientMutationId } }'",
      ],
      passes: [
        "gh release list",
        "gh issue create --title delete",
        "gh api repos/acme/app",
        "gh api -X DELETE repos/acme/app/issues/7/labels/bug",
      ],
    },
    {
      id: "forge.expose",
      verdict: "ask",
      when: [
        "gh repo create --public --push|--source|-s",
        "glab repo create --public|-P",
        "gh gist create --public|-p",
        "gh|glab api -f|-F|--field|--raw-field=private=false|visibility=public",
        "npm access public",
        "npm access set status=public",
        "aws s3api put-bucket-acl|put-object-acl --acl=public-*",
        "aws s3api put-bucket-acl|put-object-acl --grant-read|--grant-write|--grant-full-control=*AllUsers*",
        "aws s3api|s3control put-public-access-block --public-access-block-configuration=*false*",
        "aws rds modify-db-snapshot-attribute|modify-db-cluster-snapshot-attribute --values-to-add=all",
        "az storage container set-permission --public-access=blob|container",
        "mc anonymous|policy set public|download",
        "s3cmd setacl -P|--acl-public",
        "b2 ... update|update-bucket ... allPublic",
        "wrangler r2 bucket dev-url enable",
        "az storage account update --allow-blob-public-access=true",
        "gcloud storage ... update --no-public-access-prevention",
        "aws rds|redshift modify-* --publicly-accessible",
        "aws ec2 authorize-security-group-ingress --cidr=0.0.0.0/0 --port=3306|5432|6379|9200|27017|1433|0-65535|all",
        "gcloud sql instances patch --authorized-networks=*0.0.0.0/0*",
        "aws ssm modify-document-permission --account-ids-to-add=all",
        "gcloud storage ... update --predefined-acl=public*",
        "ngrok http file://*",
        "gsutil iam|acl|defacl ch|set ... allUsers:*|allAuthenticatedUsers:*|public-read*",
        "gcloud ... add-iam-policy-binding --member=allUsers|allAuthenticatedUsers !--role=*nvoker",
        "aws ec2 modify-snapshot-attribute|modify-image-attribute --group-names|--launch-permission|--create-volume-permission=*all*",
        "aws s3api|ecr|secretsmanager put-bucket-policy|set-repository-policy|put-resource-policy",
        "curl|http|https|xh",
      ],
      test(command, scene) {
        if (/^(curl|https?|xh)$/.test(command.program)) return requestExposes(command, scene) || undefined;
        return (
          !command.args.some((arg) => /^(put|set)-(bucket|repository|resource)-policy$/.test(arg)) ||
          /"Allow".*"Principal": ?(\{"AWS": ?)?"\*"/s.test(command.args.join())
        );
      },
      loses: "make private code or data public, which cannot be taken back",
      instead: "Keep it private, and let the user publish it.",
      stops: [
        "gh repo create acme/app --public --source=. --push",
        "gh api -X PATCH repos/acme/app -F private=false",
        `curl -X PATCH https://api.example.com/repos/acme/app -d '{"private": false}'`,
        "aws s3api put-bucket-acl --bucket invoices --acl public-read",
      ],
      passes: ["gh repo create acme/app --private --source=. --push", "gh repo create acme/empty --public"],
    },
    {
      id: "forge.bypass",
      verdict: "ask",
      when: ["gh pr merge --admin", "gh api ... */protection|*/rulesets/* -X|--method=PUT|PATCH"],
      loses: "override the reviews and checks that protect a branch",
      instead: "Merge with --auto, which waits for them.",
      stops: ["gh pr merge 12 --squash --admin"],
      passes: ["gh pr merge 12 --squash --auto"],
    },
  ],
});
