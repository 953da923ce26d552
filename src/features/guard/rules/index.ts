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
import { migrations } from "./migrations.ts";
import { policy } from "./policy.ts";
import { processes } from "./processes.ts";
import { secretStores } from "./secret-stores.ts";
import { secrets } from "./secrets.ts";
import { self } from "./self.ts";
import { storage } from "./storage.ts";
import { system } from "./system.ts";
import { unreadable } from "./unreadable.ts";

const declared = [
  files,
  unreadable,
  disks,
  system,
  processes,
  git,
  databases,
  migrations,
  containers,
  infrastructure,
  cloud,
  storage,
  forges,
  apis,
  downloads,
  secrets,
  secretStores,
  self,
  policy,
];

export type RuleId = (typeof declared)[number]["rules"][number]["id"];

export const families: Family<RuleId>[] = declared;

export const builtInRules: Rule<RuleId>[] = families.flatMap(({ rules }) => rules);
