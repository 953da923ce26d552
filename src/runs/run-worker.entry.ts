import { dirsOf } from "../lib/dirs.ts";
import { logFailure } from "../lib/log.ts";
import { listenForOrders } from "./listen.ts";
import { replyVariable } from "./orders.ts";
import { continueRun, stopRun } from "./run.ts";

// What `reply`, `run --resume` and `stop` do, for an order from the page or from a hub. Its result goes to the inbox.

const [action, id = ""] = process.argv.slice(2);
const { [replyVariable]: reply, ...env } = process.env;
const stop = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => stop.abort());
const driver = { env, signal: stop.signal, say: () => {} };

const work: Promise<unknown> =
  action === "listen"
    ? listenForOrders(id, driver)
    : action === "stop"
      ? stopRun(id, driver)
      : continueRun(id, { reply }, driver);
work.catch(logFailure(dirsOf(env), `run ${id}`));
