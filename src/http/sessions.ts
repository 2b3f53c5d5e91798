import { createHash, createHmac, randomUUID, timingSafeEqual } from "node:crypto";
import { z } from "zod";
import { nameKey } from "../base/hash.ts";
import { ROLES, type Role, type Tokens } from "./auth.ts";

export const SESSION_MS = 12 * 3600_000;

const session = z.object({ role: z.enum(ROLES), name: z.string(), until: z.number() });

/** `id` is what is noted when it is signed out of. */
type Session = z.infer<typeof session> & { id: string };

/** Compares digests, so the time taken shows neither the secret's length nor how much of it matched. */
export function isSameSecret(given: string, secret: string): boolean {
  const digest = (text: string) => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(given), digest(secret));
}

function signature(token: string, claim: string): string {
  return createHmac("sha256", token).update(`session ${claim}`).digest("base64url");
}

/** Signed with the role's token, which it does not hold. Every server accepts it, and a new token ends it. */
export function sealSession(tokens: Tokens, role: Role, name: string, now = Date.now()): string {
  const claim = Buffer.from(JSON.stringify({ role, name, until: now + SESSION_MS, nonce: randomUUID() })).toString(
    "base64url",
  );
  return `${claim}.${signature(tokens[role], claim)}`;
}

export function openSession(tokens: Tokens, sealed: string): Session | undefined {
  const [claim = "", given = ""] = sealed.split(".");
  const [signer] = ROLES.filter((role) => isSameSecret(given, signature(tokens[role], claim)));
  if (!signer) return undefined;
  const opened = session.safeParse(JSON.parse(Buffer.from(claim, "base64url").toString())).data;
  return opened?.role === signer && opened.until > Date.now()
    ? { ...opened, id: `${opened.until}-${nameKey(claim)}` }
    : undefined;
}
