import { unescape as percentDecode } from "node:querystring";
import express, { type Request, type RequestHandler, type Response, Router } from "express";
import type { Logger } from "pino";
import { z } from "zod";
import { sha256 } from "../base/hash.ts";
import { endSession, hasSessionEnded } from "../ledger/installation/ended-sessions.ts";
import type { Context } from "../runtime/context.ts";
import { admit, boundedName, ROLES, type Role, type Tokens } from "./auth.ts";
import { signInPage } from "./console/index.ts";
import { ownPath } from "./own-path.ts";
import { HttpRefusal } from "./problems.ts";
import { isSameSecret, openSession, SESSION_MS, sealSession } from "./sessions.ts";

/** A token of this length is taken to be beyond guessing. */
export const LONG_TOKEN = 32;
export const WRONG_TOKENS = { most: 10, windowMs: 60_000, addresses: 10_000 };

const COOKIE = "reelqueue_session";
const SESSION_COOKIE = new RegExp(`(?:^|;\\s*)${COOKIE}=([^;]+)`);
const SAFE_METHODS = ["GET", "HEAD", "OPTIONS"];

const signInForm = z.object({
  token: z.string().trim().catch(""),
  name: z.string().catch(""),
  next: z.string().catch("/").transform(ownPath),
});

/** Tells a token's role, and limits how many wrong ones an address may try. */
function tokenChecker(tokens: Tokens, log: Logger) {
  const tried = new Map<string, { wrong: Set<string>; until: number }>();

  return (token: string, request: Request, response: Response): Role => {
    const address = request.ip ?? "";
    const now = Date.now();
    // They expire in the order that they were added.
    for (const [oldest, { until }] of tried) {
      if (until > now && tried.size <= WRONG_TOKENS.addresses) break;
      tried.delete(oldest);
    }
    const record = tried.get(address) ?? { wrong: new Set<string>(), until: now + WRONG_TOKENS.windowMs };
    const isLimited = record.wrong.size >= WRONG_TOKENS.most;
    const [role] = ROLES.filter((candidate) => isSameSecret(token, tokens[candidate]));
    // Behind a proxy everyone has one address, so a guesser must not be able to lock out those with long tokens.
    if (role && (!isLimited || token.length >= LONG_TOKEN)) return role;
    if (isLimited) {
      response.set("Retry-After", String(Math.ceil((record.until - now) / 1000)));
      throw new HttpRefusal(429, "Too many wrong tokens came from this address. Try again in a minute.");
    }
    // A script that repeats one outdated token is not guessing.
    if (!record.wrong.has(sha256(token))) log.warn({ address }, "wrong_token");
    record.wrong.add(sha256(token));
    tried.set(address, record);
    throw new HttpRefusal(401, "This token is not one of this server's.");
  };
}

/** Browsers say where a request comes from. A script sends neither header, and has no cookie to be abused. */
function refuseCrossSiteWrites(publicUrl: string | undefined): RequestHandler {
  return (request, _response, next) => {
    const [site, origin] = [request.get("sec-fetch-site"), request.get("origin")];
    const ownHosts = [request.get("host"), publicUrl && new URL(publicUrl).host];
    const isOwn = site
      ? site === "same-origin" || site === "none"
      : origin === undefined || ownHosts.includes(URL.parse(origin)?.host ?? "null");
    if (isOwn || SAFE_METHODS.includes(request.method)) return next();
    throw new HttpRefusal(403, "A page of another site may not change anything here.");
  };
}

/** Signs in and out, and names the caller of any other request that has a token or a session. */
export function identifyCallers(context: Context, tokens: Tokens, believeLedger: () => Promise<void>): Router {
  const { ledger, storage, log, settings } = context;
  const sessionOf = (request: Request) => openSession(tokens, request.get("cookie")?.match(SESSION_COOKIE)?.[1] ?? "");
  const roleOf = tokenChecker(tokens, log);
  const cookieOptions = (request: Request) => ({
    httpOnly: true,
    // Not "strict", or a link in an alert would always lead to the sign-in page.
    sameSite: "lax" as const,
    secure: request.get("origin")?.startsWith("https:") ?? false,
  });

  return Router()
    .use(refuseCrossSiteWrites(settings.publicUrl))
    .post("/sign-in", express.urlencoded({ limit: "16kb" }), (request, response) => {
      const { token, name, next } = signInForm.parse(request.body ?? {});
      try {
        const sealed = sealSession(tokens, roleOf(token, request, response), boundedName(name));
        response.cookie(COOKIE, sealed, { ...cookieOptions(request), maxAge: SESSION_MS }).redirect(303, next);
      } catch (error) {
        if (!(error instanceof HttpRefusal)) throw error;
        response.status(error.status).send(signInPage({ next, problem: error.message }));
      }
    })
    .post("/sign-out", async (request, response) => {
      const session = sessionOf(request);
      if (session) await endSession(ledger, storage, session.id);
      response.clearCookie(COOKIE, cookieOptions(request)).redirect(303, "/sign-in");
    })
    .use(async (request, response, next) => {
      const token = request.get("authorization")?.match(/^Bearer +(.+)/i)?.[1];
      if (token) {
        admit(response, roleOf(token, request, response), percentDecode(request.get("x-reelqueue-actor") ?? ""));
        return next();
      }
      const session = sessionOf(request);
      if (session) await believeLedger();
      if (session && !(await hasSessionEnded(ledger, session.id))) admit(response, session.role, session.name);
      next();
    });
}
