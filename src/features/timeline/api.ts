export { saveSnapshot } from "./snapshots/save.ts";
