import { dirsOf } from "../../lib/dirs.ts";
import { openHistory } from "./read/history.ts";
import { prune } from "./retention.ts";

const [state = ""] = process.argv.slice(2);

prune(await openHistory({ ...dirsOf(process.env), state }));
