import { deny } from "../../contract/answers.ts";
import { defineFeature } from "../../sdk/feature.ts";

export default defineFeature({
  name: "guard",
  onFailure: "ask",
  on: {
    PreToolUse({ call, dirs }) {
      if (call.kind !== "shell") return;
      return call.analysis.effects.map((effect) => {
        if (effect.kind === "delete" && ["/", dirs.home].includes(effect.path))
          return deny(`This would delete ${effect.path}.`, "files.wipe-system");
        if (effect.kind === "read" && /\/(\.env|id_rsa|id_ed25519)$/.test(effect.path))
          return deny(`This would show the secrets in ${effect.path}.`, "secrets.read");
        return undefined;
      });
    },
  },
});
