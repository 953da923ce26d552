import { join } from "node:path";
import { statOf } from "../lib/fs/files.ts";

// The managed layer's place is fixed. A variable such as %ProgramFiles% or XDG_CONFIG_DIRS would let a user move it.
const folders: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/Tenterhook",
  // Not ProgramData, where any user may create a folder.
  win32: "C:\\Program Files\\Tenterhook",
};

/** The system's folder for the managed config, and for the runtime that enforces it. */
export const managedDir: string = folders[process.platform] ?? "/etc/tenterhook";

export const managedConfigFile: string = join(managedDir, "config.yaml");

export const isManagedMachine = (): boolean => statOf(managedConfigFile) !== undefined;
