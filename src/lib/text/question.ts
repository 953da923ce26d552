const endsInQuestion = /[?？؟][\s*_`"'”’»)\]]*$/;
const holdsQuestion = /[?？؟][*_`"'”’»)\]]*(\s|$)|？/;
/** Asks for a decision without a question mark. "Let me know if…" is only a courtesy. */
const asksToDecide =
  /\b(let me know|tell me) (which|whether|(what|how|where) you('d|’d| would)? (like|want|prefer))\b|\bplease (confirm|choose|pick|decide)\b/i;
const listItem = /^\s*([-*•]|\(?\w[.)])\s/;

/**
 * The question that a reply ends with, with the options that follow it. That is its last paragraph, if a sentence there
 * is a question. Code, quotations, headings and tables ask nothing.
 */
export function closingQuestion(reply: string): string | undefined {
  const paragraphs = reply
    .slice(-20_000)
    .replaceAll("\r\n", "\n")
    .replace(/^ *```.*?^ *```/gms, "")
    .replace(/^ *(>|#+ |\|).*$/gm, "")
    .trim()
    .split(/\n\s*\n/);
  // Options may stand in paragraphs of their own, and a short line may follow them.
  const isList = (paragraph = ""): boolean => listItem.test(paragraph);
  let start = paragraphs.length - 1;
  if (isList(paragraphs[start - 1]) && (paragraphs[start]?.length ?? 0) < 120) start--;
  while (start > 0 && isList(paragraphs[start])) start--;
  const asks = (paragraph = ""): boolean => {
    const prose = paragraph.replace(/`[^`\n]*`|"[^"\n]*"|“[^”\n]*”/g, "it");
    return (
      endsInQuestion.test(prose) ||
      asksToDecide.test(prose) ||
      holdsQuestion.test(prose.replace(/\n\s*([-*•]|\d+[.)])\s.*/g, "\n"))
    );
  };
  if (asks(paragraphs[start])) return paragraphs.slice(start).join("\n\n");
  return asks(paragraphs.at(-1)) ? paragraphs.at(-1) : undefined;
}
