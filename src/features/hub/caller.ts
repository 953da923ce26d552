import type { Reply } from "./client.ts";

export const roles = ["machine", "approver", "observer"] as const;
export type Role = (typeof roles)[number];

/** Who made a request. A machine's name is the `machine` of its rows. */
export interface Caller {
  name: string;
  role: Role;
}

/** `problems` are those of the hub's notifiers. */
export const callerReply: Reply<Caller & { problems?: string[] }> = ({ z }) =>
  z.object({ name: z.string(), role: z.enum(roles), problems: z.array(z.string()).optional() });
