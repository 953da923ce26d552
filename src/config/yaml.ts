import { type Document, parseDocument, visit } from "yaml";

export interface YamlError {
  offset: number;
  message: string;
}

const options = { prettyErrors: false, merge: true };

/** Text that was pasted from a web page has no-break spaces, which YAML takes for part of a key or a value. */
const withPlainSpaces = (text: string): string =>
  text.replace(/^[\t \u00a0-]*(?:\w+:[ \u00a0]*)?/gm, (start) => start.replaceAll("\u00a0", " "));

const withoutTabs = (text: string): string => text.replace(/^[\t ]+/gm, (indent) => indent.replaceAll("\t", "  "));

const hints: Record<string, string> = {
  BLOCK_AS_IMPLICIT_KEY: ' Check the indentation, and put text that holds ": " in quotes.',
  TAG_RESOLVE_FAILED: ' Put text that starts with "!" in quotes.',
};

/** The document as its author meant it, and the faults that keep it from being one. Offsets are into `text`. */
export function readYaml(source: string): { text: string; document: Document; faults: YamlError[] } {
  let text = withPlainSpaces(source.replace(/\r(?!\n)/g, "\n"));
  let document = parseDocument(text, options);
  if (document.errors.some(({ code }) => code === "TAB_AS_INDENT")) {
    text = withoutTabs(text);
    document = parseDocument(text, options);
  }
  if (text.includes("\0"))
    return { text, document, faults: [{ offset: 0, message: "this is not UTF-8 text. Save the file as UTF-8." }] };

  const faults = [...document.errors, ...document.warnings].map(({ pos, message, code }) => ({
    offset: pos[0],
    message: `${message}.${hints[code] ?? ""}`,
  }));
  const anchors = new Set<string | undefined>();
  visit(document, {
    Collection(_, node) {
      anchors.add(node.anchor);
    },
    Alias(_, { source: name, range }) {
      if (!anchors.has(name))
        faults.push({ offset: range?.[0] ?? 0, message: `*${name} names no anchor. Put a pattern in quotes.` });
    },
    Scalar(_, node) {
      anchors.add(node.anchor);
      // With an editor's curly quotes left on it, a pattern would protect nothing.
      if (node.type === "PLAIN" && typeof node.value === "string")
        node.value = node.value.trimEnd().replace(/^(?:“([^“”]*)”|‘([^‘’]*)’)$/, "$1$2");
    },
  });
  return { text, document, faults };
}
