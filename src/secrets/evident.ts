import type { Secret } from "./known.ts";
import { findSecrets } from "./mask.ts";

/** Letters and digits, and nothing that makes it a variable, a placeholder, a path or a call. */
const real = String.raw`(?=[^\s"'\x60]{0,500}\d)(?=[^\s"'\x60]{0,500}[a-z])[\w+!@#%^&*=~-][\w+/!@#%^&*=~$-]{7,499}(?![\w(/-]|\.\w)`;
const name = "(?:password|passwd|passphrase|secret|token|(?:api|access|secret|private)[ _-]?key)";

/** The first group is the secret. */
const forms = {
  aws: /\b((?:AKIA|ASIA)[A-Z\d]{16})\b/dg,
  jwt: /(?<![\w-])(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})/dg,
  apikey: /(?<![\w-])([sr]k_live_[A-Za-z\d]{16,}|sk-(?=[\w-]{0,200}\d)(?=[\w-]{0,200}[A-Z])[\w-]{32,}|AIza[\w-]{35})/dg,
  privatekey: /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----\s+[A-Za-z\d+/=]{20}[A-Za-z\d+/=\s]*)/dg,
  password: new RegExp(String.raw`(?:${name}["']? ?[:=] ?|password is |bearer )["'\x60]?(${real})`, "dgi"),
};

/** What `findSecrets` knows, and what is plainly a credential by its form or by the name that it is given. */
export async function evidentSecrets(text: string): Promise<Secret[]> {
  const plain = Object.entries(forms).flatMap(([kind, form]) =>
    [...text.matchAll(form)].map(({ indices }) => {
      const [start = 0, end = 0] = indices?.[1] ?? [];
      return { kind, start, end };
    }),
  );
  return [...(await findSecrets(text)), ...plain].sort((a, b) => a.start - b.start);
}
