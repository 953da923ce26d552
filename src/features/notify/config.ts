import { z } from "zod";
import { listOf, section } from "../../config/section.ts";
import { attempt } from "../../lib/errors.ts";
import { type Channel, channelDefinitions, variablePattern } from "./channel.ts";
import { type ChannelDefinition, httpFault } from "./define-channel.ts";
import { noticeKinds } from "./notice.ts";
import { isQuiet, parseHours } from "./quiet.ts";

declare module "../../config/types.ts" {
  interface Config {
    notify?: Channel[];
  }
}

const addressField = ({ addressFault = httpFault }: ChannelDefinition, description: string): z.ZodString =>
  z
    .string()
    .trim()
    .superRefine((text, context) => {
      const message = text.search(variablePattern) < 0 && addressFault(text);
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
  approver: z
    .string()
    .trim()
    .min(1)
    .max(64)
    .optional()
    .describe("The one person who reads this channel, and whom its buttons answer as. On a hub, their token's name."),
};

const bareKeys = channelDefinitions.flatMap(({ key, address }) =>
  address ? [] : z.literal(key).transform(() => ({ [key]: true })),
);

const entries = channelDefinitions.map((definition) =>
  z.strictObject({
    ...definition.schema({ z, address: (description) => addressField(definition, description) }),
    ...common,
  }),
);

const channel = z.union([...bareKeys, ...entries]);

export const sections = [
  section("notify", listOf(channel).describe("Where to say that a session waits, is done or is not verified.")),
];
