export { type Caller, type Role, roles } from "./caller.ts";
export { askHub, HubFailure, type HubRequest, isRetryable, withQuery } from "./client.ts";
export { type Connection, hubForPerson, hubOf } from "./connection.ts";
