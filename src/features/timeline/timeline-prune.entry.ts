import { dirsOf } from "../../lib/dirs.ts";
import { openHistory } from "./read/history.ts";
import { prune } from "./retention.ts";

const [state = ""] = process.argv.slice(2);

void openHistory({ ...dirsOf(process.env), state }).then((history) => prune(history));
