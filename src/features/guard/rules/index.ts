import type { Family, Rule } from "../rule.ts";
import { cloud } from "./cloud.ts";
import { containers } from "./containers.ts";
import { databases } from "./databases.ts";
import { downloads } from "./downloads.ts";
import { files } from "./files.ts";
import { git } from "./git.ts";
import { infrastructure } from "./infrastructure.ts";
import { policy } from "./policy.ts";
import { secrets } from "./secrets.ts";
import { self } from "./self.ts";
import { system } from "./system.ts";

export const families: Family[] = [
  files,
  system,
  git,
  databases,
  containers,
  infrastructure,
  cloud,
  downloads,
  secrets,
  self,
  policy,
];

export const builtInRules: Rule[] = families.flatMap(({ rules }) => rules);
