import { stemmer } from "stemmer";
import { plainForms, stopWords } from "./english.ts";

const wordPattern = /[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:['’]\p{L}+)?/gu;
const unspaced = /([\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー]+)/u;
const humps = /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})|(?<=\p{L}{3})(?=\d)|(?<=\d)(?=\p{L}{2})/u;

/** The words of a text, as written. */
export const wordsOf = (text: string): string[] => text.match(wordPattern) ?? [];

/** Scripts that put no spaces between words are indexed by each character and each pair. */
function characterPairs(run: string): string[] {
  const characters = [...run];
  return characters.flatMap((character, index) =>
    index ? [characters[index - 1] + character, character] : [character],
  );
}

function stemOf(word: string): string[] {
  const plain = word
    .toLowerCase()
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]|['’](?:s|d|ll|m|re|ve)$|['’]/g, "");
  // In capitals, IT and US are names.
  if (!plain || plain.length > 64 || (stopWords.has(plain) && !/^(IT|US|WHO|CAN)$/.test(word))) return [];
  return [stemmer(plainForms.get(plain) ?? plain.replace(/(?<=.{3})is(e[ds]?|ing|ations?)$/, "iz$1"))];
}

/** What a word is indexed under: its stem, and for an identifier such as `parseHTTPDate` its parts too. */
export function termsOf(word: string): string[] {
  return word.split(unspaced).flatMap((run, index) => {
    if (index % 2) return characterPairs(run.normalize("NFKC"));
    // Anything longer is data, such as base64.
    const parts = run.length > 100 ? [] : run.split(humps);
    return (parts.length > 1 ? [run, ...parts] : parts).flatMap(stemOf);
  });
}

export const termsIn = (text: string): string[] => wordsOf(text).flatMap(termsOf);
