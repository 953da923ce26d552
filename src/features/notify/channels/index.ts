export { default as desktop } from "./desktop.ts";
export { default as email } from "./email.ts";
export { default as ntfy } from "./ntfy.ts";
export { default as slack } from "./slack.ts";
export { default as webhook } from "./webhook.ts";
