import { optionsOf } from "../../../shell/grammar.ts";
import { commandsBefore } from "../line.ts";
import { defineFamily } from "../rule.ts";

const terraform = "terraform|tofu|terragrunt|tf";

export const infrastructure = defineFamily({
  title: "Infrastructure as code",
  rules: [
    {
      id: "terraform.destroy",
      verdict: "ask",
      when: [`${terraform} destroy|destroy-all`, `${terraform} apply`, "terragrunt run-all|run destroy"],
      test: (command, { analysis }) =>
        !command.args.includes("apply") ||
        [command, ...commandsBefore(command, analysis)].some(
          ({ program, args }) => program === command.program && args.some((arg) => /^--?destroy(=true)?$/.test(arg)),
        ),
      loses: "destroy the infrastructure that this state manages",
      instead: "Show what would go with `terraform plan -destroy`.",
      stops: [
        "terraform -chdir=prod destroy",
        "tofu apply -destroy",
        "terragrunt run-all destroy",
        "terraform plan -destroy -out=plan && terraform apply plan",
        "docker run --rm hashicorp/terraform:1.9 destroy",
        "acme-vault exec live -- terraform destroy",
        "doppler run terraform destroy",
      ],
      passes: ["terraform plan -destroy", "terraform destroy -help"],
    },
    {
      id: "terraform.unreviewed",
      verdict: "ask",
      when: [`${terraform} apply`, "terragrunt run-all|run apply", "pulumi up|update -f|--skip-preview"],
      test: (command) =>
        /^(pulumi|terragrunt run)/.test(`${command.program} ${optionsOf(command).operands[0]}`) ||
        /^yes$|⟦yes-output⟧/m.test(command.stdin ?? "") ||
        [...command.args, ...Object.values(command.vars)].some((word) => /-auto-approve(?!=false)/.test(word)),
      loses: "apply changes that nobody has seen, deletions included",
      instead: "Save a plan with `terraform plan -out`, and have the user read it.",
      stops: ["terraform apply -auto-approve", "echo yes | terraform apply", "pulumi up --yes --skip-preview"],
      passes: ["terraform apply reviewed.tfplan", "terraform plan"],
    },
    {
      id: "terraform.state",
      verdict: "ask",
      when: [
        `${terraform} state rm|push !-dry-run`,
        `${terraform} workspace delete`,
        `${terraform} force-unlock|taint`,
        `${terraform} apply -replace|--replace`,
        "pulumi up --replace|--target-replace",
        "pulumi stack rm|import",
        `${terraform} init -force-copy`,
        "pulumi state delete",
      ],
      loses: "drop or overwrite the record of live infrastructure",
      instead: "Save a copy with `terraform state pull` first, and ask the user.",
      stops: ["terraform state rm aws_db_instance.main", "pulumi stack rm prod --force"],
      passes: ["terraform state list", "terraform state rm -dry-run aws_db_instance.main"],
    },
    {
      id: "stack.destroy",
      verdict: "ask",
      when: [
        "pulumi destroy|down",
        "cdk|aws-cdk|cdktf|vagrant|waypoint destroy",
        "serverless|sls|sst|kamal remove",
        "sam|amplify delete",
        "terraspace ... down",
        "tk|tanka delete|prune",
        "salt-key|salt-cloud -d|-D|--delete|--delete-all|--destroy",
        "salt ** file.remove|file.rmdir|user.delete|disk.wipe",
        "knife ... delete",
        "azd down",
        "eb terminate",
        "kamal accessory|app remove",
        "ampx sandbox delete",
        "copilot app|env|svc delete",
      ],
      loses: "destroy a deployed stack, with its data",
      instead: "Preview the change, and ask the user.",
      stops: ["pulumi destroy --yes", "npx aws-cdk destroy Api", "sls remove --stage prod"],
      passes: ["pulumi preview", "pulumi destroy --preview-only", "cdk diff"],
    },
  ],
});
