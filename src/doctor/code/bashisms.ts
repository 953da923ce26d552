import type { SyntaxNode } from "unbash";
import { argumentsOf, type Bashism, type Invocation } from "./facts.ts";

type Found = Omit<Bashism, "at"> | undefined;

const fatal = (syntax: string): Found => ({ syntax, inDash: "is a syntax error, and the hook exits 2" });
const unknown = (syntax: string): Found => ({ syntax, inDash: "is an unknown command, and fails" });
const mild = (syntax: string, inDash: string): Found => ({ syntax, inDash, mild: true });

export function bashSyntax(node: SyntaxNode, text: string): Found {
  switch (node.type) {
    case "TestCommand":
      return { syntax: "[[ … ]]", inDash: "is an unknown command or a syntax error, so the test never holds" };
    case "ArithmeticCommand":
      return unknown("(( … ))");
    case "ArithmeticFor":
      return fatal("for (( … ))");
    case "HereString":
      return fatal("<<<");
    case "ProcessSubstitution":
      return fatal("<( … )");
    case "ArrayValue":
      return fatal("name=( … )");
    case "Function":
      return text.startsWith("function", node.pos) ? fatal("function") : undefined;
    case "Pipeline":
      return node.operators.includes("|&") ? fatal("|&") : undefined;
    case "ParameterExpansion": {
      const bashOnly = ["Replace", "Slice", "CaseModification", "Transform"].includes(node.operation?.type ?? "");
      return bashOnly || node.index || node.prefix === "!" ? fatal(node.text) : undefined;
    }
    case "Redirect":
      return node.operator.startsWith("&>")
        ? mild(node.operator, "sends the command to the background and redirects nothing")
        : undefined;
    case "AnsiCQuoted":
      return mild("$'…'", "keeps its dollar sign");
    case "BraceExpansion":
      return /["']/.test(node.text) ? undefined : mild(node.text, "is not expanded");
    default:
      return undefined;
  }
}

export function bashCommand(invocation: Invocation): Found {
  const { program } = invocation;
  const args = argumentsOf(invocation);
  if (/^(source|declare|typeset|shopt|mapfile|readarray|pushd|popd|let)$/.test(program)) return unknown(program);
  if (program === "set" && args.includes("pipefail"))
    return { syntax: "set -o pipefail", inDash: "ends the hook with exit 2 before dash 0.5.13" };
  if (/^(\[|test)$/.test(program) && args.includes("==")) return { syntax: "==", inDash: "makes the test fail" };
  if (invocation.words[0]?.text !== "echo") return undefined;
  if (args[0] === "-e") return mild("echo -e", 'prints "-e" too');
  return /^\s*\{.*(?<!\\)\\n/s.test(args[0] ?? "") && invocation.stdout === "stdout"
    ? { syntax: "echo with \\n", inDash: "prints a real line break, which spoils the JSON" }
    : undefined;
}
