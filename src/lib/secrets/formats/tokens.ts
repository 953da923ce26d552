// Providers' tokens, which a prefix gives away.

import { tableOf } from "../bytes.ts";
import type { Secret } from "../search.ts";
import { hasLetterAndDigit, isPlaceholder, looksRandom } from "../values.ts";
import { forEachMatch, shaped } from "./finding.ts";

/** Each provider's prefix, and what follows it. */
const providers: [name: string, prefix: string, rest: string][] = [
  ["github-token", "gh[pousr]_", "[A-Za-z0-9]{36,255}"],
  ["github-token", "github_pat_", "\\w{60,255}"],
  ["gitlab-token", "gl(?:pat|dt|rt|ptt|cbt|oas)-", "[\\w-]{20,300}(?:\\.[a-z0-9]{2}\\.[a-z0-9]{9})?"],
  ["aws-key-id", "A[KS]IA", "[A-Z0-9]{16}\\b"],
  ["google-key", "AIza", "[\\w-]{35}(?![\\w-])"],
  ["google-secret", "GOCSPX-", "[\\w-]{28}"],
  ["google-token", "ya29\\.", "[\\w.-]{40,2000}"],
  ["stripe-key", "[sr]k_(?:live|test)_", "[A-Za-z0-9]{16,250}"],
  ["webhook-secret", "whsec_", "[A-Za-z0-9+/]{24,100}"],
  ["anthropic-key", "sk-ant-", "[\\w-]{32,300}"],
  ["api-key", "sk-", "(?:(?:proj|svcacct|admin|or-v1)-[\\w-]{32,300}|[A-Za-z0-9]{32,200})"],
  ["slack-token", "x(?:ox[abeoprs]|app)-", "\\d[A-Za-z0-9-]{18,250}"],
  ["npm-token", "npm_", "[A-Za-z0-9]{36}\\b"],
  ["pypi-token", "pypi-AgE", "[\\w-]{50,1000}"],
  ["rubygems-key", "rubygems_", "[a-f0-9]{48}"],
  ["docker-token", "dckr_[po]at_", "[\\w-]{27,64}"],
  ["huggingface-token", "hf_", "[A-Za-z0-9]{34}\\b"],
  ["groq-key", "gsk_", "[A-Za-z0-9]{52}"],
  ["xai-key", "xai-", "[A-Za-z0-9]{80}"],
  ["sendgrid-key", "SG\\.", "[\\w-]{16,32}\\.[\\w-]{32,64}"],
  ["shopify-token", "shp(?:at|ca|pa|ss)_", "[A-Za-z0-9]{32,64}"],
  ["linear-key", "lin_api_", "\\w{32,128}"],
  ["notion-token", "ntn_", "[A-Za-z0-9]{46}"],
  ["figma-token", "figd_", "[\\w-]{40,200}"],
  ["grafana-token", "gl(?:c|sa)_", "[\\w+/]{32,400}={0,2}"],
  ["1password-token", "ops_ey", "[\\w+/=-]{100,2000}"],
  ["vault-token", "hv[sbr]\\.", "[\\w-]{24,400}"],
  ["vercel-token", "vc[pciark]_", "[A-Za-z0-9]{20,60}"],
  ["databricks-token", "dapi", "[a-f0-9]{32}\\b"],
  ["digitalocean-token", "do[opr]_v1_", "[a-f0-9]{64}"],
  ["doppler-token", "dp\\.(?:st|pt|sa|ct)\\.", "[\\w.-]{40,90}"],
  ["supabase-token", "sb(?:p|_secret)_", "[\\w-]{30,64}"],
  ["sentry-token", "sntry[su]_", "[\\w+/=]{60,400}"],
  ["tailscale-key", "tskey-", "[a-z]{3,10}-[A-Za-z0-9-]{30,100}"],
  ["atlassian-token", "ATATT3", "[\\w=-]{100,400}"],
  ["bedrock-key", "ABSKQmVkcm9ja0FQSUtleS", "[A-Za-z0-9+/]{60,300}={0,2}"],
  ["brevo-key", "xkeysib-", "[a-f0-9]{64}-[A-Za-z0-9]{16}"],
  ["fly-token", "fm2_", "[A-Za-z0-9+/]{100,2000}={0,2}"],
  ["google-token", "1//0", "[\\w-]{60,200}"],
  ["heroku-token", "HRKU-", "[\\w-]{36,100}"],
  ["hubspot-token", "pat-(?:na|eu)\\d-", "[a-f0-9-]{36}"],
  ["langsmith-key", "lsv2_(?:pt|sk)_", "[a-f0-9_]{32,50}"],
  ["netlify-token", "nf[pcoub]_", "[A-Za-z0-9]{36}\\b"],
  ["new-relic-key", "NRAK-", "[A-Z0-9]{27}"],
  ["perplexity-key", "pplx-", "[A-Za-z0-9]{48}"],
  ["pinecone-key", "pcsk_", "\\w{60,100}"],
  ["planetscale-token", "pscale_(?:pw|tkn|oauth)_", "[\\w-]{32,64}"],
  ["postman-key", "PMAK-", "[a-f0-9]{24}-[a-f0-9]{34}"],
  ["pulumi-token", "pul-", "[a-f0-9]{40}"],
  ["replicate-token", "r8_", "[A-Za-z0-9]{37}\\b"],
  ["sonar-token", "sq[uap]_", "[a-f0-9]{40}"],
  ["square-token", "sq0(?:atp|csp)-", "[\\w-]{22,50}"],
  ["terraform-token", "atlasv1\\.", "[\\w-]{60,70}"],
  ["age-key", "AGE-SECRET-KEY-1", "[A-Z0-9]{58}"],
  // A PEM file in base64, as in a kubeconfig or a Kubernetes secret.
  [
    "private-key",
    "LS0tLS1CRUdJTiB(?:QUklWQVRF|SU0EgUFJJVkFU|FQyBQUklWQVRF|PUEVOU1NIIFBS)",
    "[A-Za-z0-9+/]{80,16000}={0,2}",
  ],
  ["jwt", "eyJ", "[\\w-]{8,2000}\\.eyJ[\\w-]{8,8000}\\.[\\w-]{8,2000}"],
];

const anyProvider = new RegExp(providers.map(([, prefix, rest]) => `${prefix}(${rest})`).join("|"), "g");
/** A token starts a word, unless an escape or a colour code stands before it. */
const insideWord = /(?<!\\|%[\dA-F]|\[[\d;]{0,9})[A-Za-z\d]$/;

const minTokenLength = 20;
const tokenCharacter = tableOf(/[\w.+/=-]/);

/** Calls `visit` on each word that is long enough for a token. It reads only a few characters of other text. */
function forEachLongWord(bytes: DataView, visit: (start: number, end: number) => void): void {
  for (let start = 0; start + minTokenLength <= bytes.byteLength; ) {
    let at = start + minTokenLength - 1;
    while (at >= start && tokenCharacter[bytes.getUint8(at)]) at--;
    if (at < start) {
      for (at = start + minTokenLength; tokenCharacter[bytes.getUint8(at)]; ) at++;
      visit(start, at);
    }
    start = at + 1;
  }
}

export function tokens(text: string, bytes: DataView, found: Secret[]): void {
  forEachLongWord(bytes, (start, end) =>
    forEachMatch(text.slice(start, end), anyProvider, (match) => {
      const at = start + match.index;
      const group = match.findIndex((part, index) => index > 0 && part !== undefined);
      const rest = match[group] ?? "";
      // Base64 holds any short prefix sooner or later.
      const buried =
        match.index > 40 &&
        /^[A-Za-z\d+/_-]{40}$/.test(text.slice(at - 40, at)) &&
        looksRandom(text.slice(at - 40, at));
      if (buried || insideWord.test(text.slice(Math.max(0, at - 12), at))) anyProvider.lastIndex = match.index + 1;
      else if (
        !/example|x{8}|\*{3}/i.test(rest) &&
        (looksRandom(rest) || (hasLetterAndDigit(rest) && !isPlaceholder(rest)))
      )
        found.push(shaped(providers[group - 1]?.[0] ?? "token", at, match[0].length));
    }),
  );
}
