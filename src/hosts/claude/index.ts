import type { Host } from "../host.ts";
import { decode } from "./decode.ts";
import { encode } from "./encode.ts";
import { entries, settingsFile } from "./register.ts";

export const claude: Host = { name: "claude", title: "Claude Code", decode, encode, settingsFile, entries };
