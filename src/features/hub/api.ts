export { type Caller, type Role, roles } from "./caller.ts";
export { askHub, HubFailure, type HubRequest, isRetryable, type Reply, withQuery } from "./client.ts";
export { type Connection, hubForPerson, hubOf } from "./connection.ts";
