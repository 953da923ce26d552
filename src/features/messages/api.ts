export { tellLater } from "./deferred.ts";
export { canPost, fromPerson, post } from "./post.ts";
