export const roles = ["machine", "approver", "observer"] as const;
export type Role = (typeof roles)[number];

/** Who made a request. A machine's name is the `machine` of its rows. */
export interface Caller {
  name: string;
  role: Role;
}
