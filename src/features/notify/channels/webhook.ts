import { defineChannel } from "../define-channel.ts";

export default defineChannel({
  key: "webhook",
  schema: ({ z, address }) => ({
    webhook: address("A URL that gets each notification as JSON."),
    headers: z.record(z.string(), z.string()).optional(),
  }),
  address: ({ webhook }) => webhook,
  identity: ({ headers = null }) => ({ headers }),
  send: ({ webhook, headers }, message, { postJson }) =>
    postJson(webhook, message, { "idempotency-key": message.id, ...headers }),
});
