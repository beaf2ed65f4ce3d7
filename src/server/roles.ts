/** Each may do all that those before it may. */
export type Role = "viewer" | "approver" | "admin";

export const ROLES = ["viewer", "approver", "admin"] as const satisfies readonly Role[];

export const permits = (held: Role, needed: Role): boolean => ROLES.indexOf(held) >= ROLES.indexOf(needed);
