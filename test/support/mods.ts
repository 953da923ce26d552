import { renameSync } from "node:fs";
import { join } from "node:path";

/**
 * Gives the user a mod that nests beneath ours, and whose `register` runs this code. Mods of one folder nest as the file
 * system lists them, so ours moves to the front by the arguments that this returns.
 */
export function addModBeneath(box, code) {
  const skills = join(box.home, ".claude/skills");
  box.write(join(skills, "other/.claude-plugin/plugin.json"), '{"name":"other","version":"1.0.0"}');
  box.write(join(skills, "other/hooks/hooks.json"), '{"modules":["./register.js"]}');
  box.write(join(skills, "other/hooks/register.js"), `export function register(on) { ${code} }`);
  renameSync(join(skills, "tenterhook-mod"), join(box.root, "ours"));
  return ["--plugin-dir", join(box.root, "ours")];
}
