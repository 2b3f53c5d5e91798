import { fileURLToPath } from "node:url";
import express, { Router } from "express";
import type { Context } from "../../steps/context.ts";
import { actionsRouter } from "./actions.ts";
import { filesRouter } from "./files.ts";
import { signInPage } from "./pages/entrance.tsx";
import { pagesRouter } from "./pages.ts";
import { fieldsOf } from "./visit.ts";

export { errorPage, signInPage } from "./pages/entrance.tsx";

/** For callers who may read. Each route that needs more asks for it. */
export function consoleRouter(context: Context): Router {
  return Router().use(pagesRouter(context), actionsRouter(context), filesRouter(context));
}

export function publicConsoleRouter(): Router {
  return Router()
    .use("/static", express.static(fileURLToPath(new URL("static", import.meta.url))))
    .get("/sign-in", (request, response) => {
      response.send(signInPage({ next: fieldsOf(request.query).next }));
    });
}
