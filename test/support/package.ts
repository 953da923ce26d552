import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { packageDir } from "../../src/lib/self.ts";

/** Copies the package as npm installs it, with the libraries that the bundle leaves out. */
export function copyPackage(folder) {
  const libraries = ["jiti", "libsql", "@libsql", "@neon-rs", "detect-libc"].map((name) => `node_modules/${name}`);
  const filter = (path) => path !== join(packageDir, "dist/types");
  for (const name of [".claude-plugin", "dist", ...libraries])
    cpSync(join(packageDir, name), join(folder, name), { recursive: true, dereference: true, filter });
  // npm would build a folder that it links.
  const {
    scripts: _,
    devDependencies: __,
    ...manifest
  } = JSON.parse(readFileSync(join(packageDir, "package.json"), "utf8"));
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest));
  return folder;
}
