import { createBullBoard } from "@bull-board/api";
import { ExpressAdapter } from "@bull-board/express";
import { type Express, Router } from "express";
import { QUEUE_NAMES } from "../../../queues/names.ts";
import type { Context } from "../../runtime/context.ts";
import type { Problem } from "../problems.ts";
import { buttonsRouter } from "./buttons.ts";
import { boardQueue } from "./queues.ts";

export const BOARD_PATH = "/queues";

const WEB_FONTS = /<link href="https:\/\/fonts\.googleapis\.com[^>]*>/;

/** Bull Board's page shows a failure only if it has these members. */
export function boardProblem(problem: Problem) {
  return { ...problem, error: problem.status < 500 ? "Not done as asked" : "That failed", message: problem.detail };
}

function boardApp(context: Context): Express {
  const serverAdapter = new ExpressAdapter().setBasePath(BOARD_PATH);
  createBullBoard({
    serverAdapter,
    queues: QUEUE_NAMES.map((name) => boardQueue(context, name)),
    options: {
      uiConfig: {
        boardTitle: "reelqueue",
        miscLinks: [{ text: "Back to the console", url: "/" }],
        hideRedisDetails: true,
        // It lists the addresses of Redis's clients. The console names the workers.
        showWorkers: false,
      },
    },
  });

  // Its page asks another site for fonts, which the content security policy forbids.
  const app: Express = serverAdapter.getRouter();
  const render = app.render.bind(app);
  app.render = ((view: string, values: object, done: (error: Error, html?: string) => void) =>
    render(view, values, (error, html) => done(error, html?.replace(WEB_FONTS, "")))) as Express["render"];
  return app;
}

/** Bull Board itself only reads. What its buttons do goes through the ledger and storage. */
export function boardRouter(context: Context): Router {
  return Router().use(buttonsRouter(context), boardApp(context));
}
