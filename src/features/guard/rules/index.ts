import type { Family, Rule } from "../rule.ts";
import { apis } from "./apis.ts";
import { cloud } from "./cloud.ts";
import { containers } from "./containers.ts";
import { databases } from "./databases.ts";
import { disks } from "./disks.ts";
import { downloads } from "./downloads.ts";
import { files } from "./files.ts";
import { forges } from "./forges.ts";
import { git } from "./git.ts";
import { infrastructure } from "./infrastructure.ts";
import { policy } from "./policy.ts";
import { secrets } from "./secrets.ts";
import { self } from "./self.ts";
import { system } from "./system.ts";

const declared = [
  files,
  disks,
  system,
  git,
  databases,
  containers,
  infrastructure,
  cloud,
  forges,
  apis,
  downloads,
  secrets,
  self,
  policy,
];

export type RuleId = (typeof declared)[number]["rules"][number]["id"];

export const families: Family<RuleId>[] = declared;

export const builtInRules: Rule<RuleId>[] = families.flatMap(({ rules }) => rules);
