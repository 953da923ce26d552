export { askHub, HubFailure, type HubRequest, withQuery } from "./client.ts";
export { type Connection, hubForPerson, hubOf } from "./connection.ts";
