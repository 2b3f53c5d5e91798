import express, { type ErrorRequestHandler, type Express, type Request, type RequestHandler } from "express";
import helmet from "helmet";
import { messageOf, NotFound } from "../base/errors.ts";
import { LedgerLost } from "../ledger/ledger.ts";
import { isRedisOutage } from "../ledger/redis/connection.ts";
import type { Context } from "../runtime/context.ts";
import { apiRouter } from "./api/router.ts";
import { callerIfAny, requires, type Tokens } from "./auth.ts";
import { BOARD_PATH, boardProblem, boardRouter } from "./board/index.ts";
import { consoleRouter, errorPage, publicConsoleRouter, signInPage } from "./console/index.ts";
import { ledgerGate } from "./ledger-gate.ts";
import { metricsHandler } from "./metrics.ts";
import { HttpRefusal, problemOf } from "./problems.ts";
import { LINK_PATHS, publicRouter } from "./public.ts";
import { identifyCallers } from "./sign-in.ts";

/** Long enough for a sender that is still uploading to read its refusal. */
const LINGER_MS = 5000;
const LOGGED_CHARACTERS = 2000;

const securityHeaders = helmet({
  contentSecurityPolicy: {
    useDefaults: false,
    directives: {
      defaultSrc: ["'self'"],
      // Bull Board styles its elements inline. No inline script runs anywhere.
      styleSrc: ["'self'", "'unsafe-inline'"],
      imgSrc: ["'self'", "data:"],
      objectSrc: ["'none'"],
      baseUri: ["'self'"],
      formAction: ["'self'"],
      frameAncestors: ["'none'"],
    },
  },
  // With "no-referrer" a browser sends `Origin: null` with our own forms.
  referrerPolicy: { policy: "same-origin" },
  // TLS ends at a proxy, and what it promises for its domain is for the proxy to say.
  strictTransportSecurity: false,
});

const uncached: RequestHandler = (_request, response, next) => {
  response.set("Cache-Control", "no-store");
  next();
};

function nothingHere(): never {
  throw new NotFound("There is nothing at this address.");
}

function wantsPage(request: Request): boolean {
  return !/^\/api(\/|$)/.test(request.path) && request.accepts("json", "html") === "html";
}

function answerErrors({ log }: Context): ErrorRequestHandler {
  return (error, request, response, _next) => {
    const problem = problemOf(error);
    const { status } = problem;
    const caller = callerIfAny(response);
    // The route's pattern, since an address may hold a link's signature or catalog text.
    const about = { method: request.method, route: request.route?.path, status };
    if (status === 500)
      log.error({ ...about, reason: String(error?.stack).slice(0, LOGGED_CHARACTERS) }, "request_failed");
    if (status === 503) log.warn({ ...about, reason: messageOf(error).slice(0, LOGGED_CHARACTERS) }, "request_failed");
    if (response.headersSent) return void response.destroy();

    if (!request.complete) setTimeout(() => request.complete || request.socket.destroy(), LINGER_MS).unref();
    // The cause may name a host or a folder.
    const isSafeToTell = caller || error instanceof HttpRefusal || error instanceof LedgerLost || isRedisOutage(error);
    if (status === 503 && !isSafeToTell) problem.detail = "Try again in a moment.";
    if (status === 503) response.set("Retry-After", "5");
    if (status === 401) response.set("WWW-Authenticate", 'Bearer realm="reelqueue"');
    response.status(status).set("Cache-Control", "no-store");
    const isForBoard = request.path.startsWith(`${BOARD_PATH}/api/`);
    if (isForBoard || !wantsPage(request))
      return void response.type("application/problem+json").json(isForBoard ? boardProblem(problem) : problem);
    const next = request.method === "GET" ? request.originalUrl : "/";
    const retries = status === 503 && request.method === "GET";
    response
      .type("html")
      .send(status === 401 ? signInPage({ next }) : errorPage({ status, message: problem.detail, caller, retries }));
  };
}

/** The whole server. `context` must be impatient, so that a request fails at once when Redis is down. */
export function createApp(context: Context, tokens: Tokens): Express {
  const believeLedger = ledgerGate(context);
  const needsLedger: RequestHandler = (_request, _response, next) => believeLedger().then(() => next());
  return (
    express()
      .use(securityHeaders)
      .use(publicRouter(context, believeLedger))
      .use(LINK_PATHS, nothingHere)
      .use(publicConsoleRouter())
      .use(uncached, identifyCallers(context, tokens, believeLedger))
      // Nothing below this line opens without a token.
      .use(requires("read"))
      .use("/api", apiRouter(context, needsLedger))
      .get("/metrics", needsLedger, metricsHandler(context))
      .use(BOARD_PATH, requires("operate"), needsLedger, boardRouter(context))
      .use(needsLedger, consoleRouter(context))
      .use(nothingHere)
      .use(answerErrors(context))
  );
}
