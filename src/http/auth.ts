import type { NextFunction, RequestHandler, Response } from "express";
import type { Action } from "../lifecycle/job.ts";
import { HttpRefusal } from "./problems.ts";

export const ROLES = ["operator", "marketing", "read"] as const;

export type Role = (typeof ROLES)[number];
export type Tokens = Record<Role, string>;

/**
 * - create: init, check, preview, import, release, cancel an import, accept, retry, export
 * - review: approve, reject, reinstate, regenerate, edit
 * - operate: resolve, redrive, pause, resume, audit, doctor, Bull Board
 */
export type Permission = "read" | "create" | "review" | "operate";

export interface Caller {
  role: Role;
  /** Who the ledger says decided: the role, and the name that the caller gave. */
  name: string;
  can(permission: Permission): boolean;
}

const HOLDERS: Record<Permission, Role[]> = {
  read: ["operator", "marketing", "read"],
  create: ["operator", "marketing"],
  review: ["operator", "marketing"],
  operate: ["operator"],
};

const NAME_CHARACTERS = 60;

export function permissionFor(action: Action): Permission {
  return ["approve", "reject", "reinstate", "regenerate", "edit"].includes(action) ? "review" : "operate";
}

export function holdersOf(permission: Permission): Role[] {
  return HOLDERS[permission];
}

/** One short line, since it ends up in the ledger, in pages and in logs. */
export function boundedName(given: string): string {
  return [...given.replace(/[\p{C}\s]+/gu, " ").trim()].slice(0, NAME_CHARACTERS).join("");
}

/** The role comes first and the name is only a claim, so nobody can pass for another role. */
export function admit(response: Response, role: Role, givenName: string): void {
  const person = boundedName(givenName);
  const caller: Caller = {
    role,
    name: person ? `${role} (${person})` : role,
    can: (permission) => HOLDERS[permission].includes(role),
  };
  response.locals.caller = caller;
}

export function callerIfAny(response: Response): Caller | undefined {
  return response.locals.caller;
}

export function callerOf(response: Response): Caller {
  const caller = callerIfAny(response);
  if (!caller) throw new HttpRefusal(401, "This needs a token. Send it as `Authorization: Bearer TOKEN`.");
  return caller;
}

export function demand(response: Response, permission: Permission): void {
  const { role, can } = callerOf(response);
  if (!can(permission))
    throw new HttpRefusal(403, `This needs the ${HOLDERS[permission].join(" or ")} token, not the ${role} token.`);
}

export function requires(permission: Permission): RequestHandler {
  return (_request, response: Response, next: NextFunction) => {
    demand(response, permission);
    next();
  };
}
