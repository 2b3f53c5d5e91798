import { fileURLToPath } from "node:url";
import express, { type ErrorRequestHandler, Router } from "express";
import type { Context } from "../../runtime/context.ts";
import { callerOf } from "../auth.ts";
import { ownPath } from "../own-path.ts";
import { HttpRefusal, problemOf } from "../problems.ts";
import { actionsRouter } from "./actions.ts";
import { decisionsRouter } from "./decisions.ts";
import { draftsRouter } from "./drafts/router.ts";
import { filesRouter } from "./files.ts";
import { inFormWords } from "./form-words.ts";
import { errorPage, signInPage } from "./pages/entrance.tsx";
import { pagesRouter } from "./pages.ts";
import { fieldsOf } from "./visit.ts";

export { errorPage, signInPage } from "./pages/entrance.tsx";

/** A refused form gets a way back to the page that it was on. */
const explainRefusal: ErrorRequestHandler = (error, request, response, next) => {
  const from = URL.parse(request.get("referer") ?? "");
  const { status, detail: message } = problemOf(error);
  if (![400, 409].includes(status)) return next(error);
  if (!from || request.accepts("json", "html") !== "html") return next(new HttpRefusal(status, inFormWords(message)));
  const back = ownPath(from.pathname + from.search);
  response.status(status).send(errorPage({ status, message, caller: callerOf(response), back }));
};

/** For callers who may read. Each route that needs more asks for it. */
export function consoleRouter(context: Context): Router {
  return Router().use(
    [draftsRouter, pagesRouter, actionsRouter, decisionsRouter, filesRouter].map((of) => of(context)),
    explainRefusal,
  );
}

export function publicConsoleRouter(): Router {
  return Router()
    .use("/static", express.static(fileURLToPath(new URL("static", import.meta.url))))
    .get("/sign-in", (request, response) => {
      response.send(signInPage({ next: fieldsOf(request.query).next }));
    });
}
