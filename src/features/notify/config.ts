import { z } from "zod";
import { listOf, section } from "../../config/section.ts";
import { attempt } from "../../lib/errors.ts";
import { addressFault, type Channel, variablePattern } from "./channel.ts";
import { noticeKinds } from "./notice.ts";
import { isQuiet, parseHours } from "./quiet.ts";

declare module "../../config/types.ts" {
  interface Config {
    notify?: Channel[];
  }
}

const address = (kind: string, description: string): z.ZodString =>
  z
    .string()
    .trim()
    .superRefine((text, context) => {
      const message = text.search(variablePattern) < 0 && addressFault(kind, text);
      if (message) context.addIssue({ code: "custom", message });
    })
    .describe(`${description} $VARIABLES come from the session's environment.`);

const common = {
  on: listOf(z.enum(noticeKinds)).optional().describe("What to send here. Everything, by default."),
  quiet: z
    .string()
    .refine(parseHours, "write the hours like 22:00-07:00")
    .optional()
    .describe("Hours in which notifications wait, such as 22:00-07:00."),
  timezone: z
    .string()
    .refine(
      (timezone) => attempt(() => isQuiet({ quiet: "0-1", timezone })) !== undefined,
      "name a zone like Europe/Berlin",
    )
    .optional()
    .describe("The time zone of the quiet hours. This machine's, by default."),
};

const channel: z.ZodType<Channel> = z.union([
  z.literal("desktop").transform(() => ({ desktop: true as const })),
  z.strictObject({
    ntfy: address("ntfy", "The URL of an ntfy topic."),
    token: z.string().optional().describe("An access token, such as $NTFY_TOKEN."),
    ...common,
  }),
  z.strictObject({ slack: address("slack", "The URL of a Slack incoming webhook."), ...common }),
  z.strictObject({
    webhook: address("webhook", "A URL that gets each notification as JSON."),
    headers: z.record(z.string(), z.string()).optional(),
    ...common,
  }),
  z.strictObject({
    email: z.string().regex(/[@$]/, "give an email address").describe("The recipients, separated by commas."),
    smtp: address("email", "The mail server, as smtp://host:587 or smtps://host."),
    from: z.string().optional(),
    user: z.string().optional(),
    password: z.string().optional().describe("Such as $SMTP_PASSWORD."),
    ...common,
  }),
  z.strictObject({ desktop: z.literal(true), ...common }),
]);

export const sections = [
  section("notify", listOf(channel).describe("Where to say that a session waits, is done or is not verified.")),
];
