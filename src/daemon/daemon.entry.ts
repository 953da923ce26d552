import { runDaemon } from "./daemon.ts";

await runDaemon(process.env);
