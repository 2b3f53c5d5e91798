import { createBullBoard } from "@bull-board/api";
import { BullMQAdapter } from "@bull-board/api/bullMQAdapter";
import { ExpressAdapter } from "@bull-board/express";
import type { Express } from "express";
import { QUEUE_NAMES, QUEUES } from "../../queues/names.ts";
import { wakeUpPayload } from "../../queues/payloads.ts";
import type { Context } from "../runtime/context.ts";
import { pathOf } from "./console/words.ts";

export const BOARD_PATH = "/queues";

const PAUSE_OR_RESUME = /^\/api\/queues(\/:queueName)?\/(pause|resume)$/;
const WEB_FONTS = /<link href="https:\/\/fonts\.googleapis\.com[^>]*>/;
const WHY_NOT =
  "Queue jobs are only wake-up calls, so this would not change any video. Open the job in the console to redrive, resolve or cancel it.";

function consoleLink({ data }: { data: unknown }) {
  const id = wakeUpPayload.safeParse(data).data?.id;
  const href = id ? pathOf(id) : "/";
  return { href, displayText: "Open in the console" };
}

/** Bull Board, to look at the queues and to pause them. Every other button is refused. */
export function boardApp({ queues }: Context): Express {
  const serverAdapter = new ExpressAdapter().setBasePath(BOARD_PATH);
  createBullBoard({
    serverAdapter,
    queues: QUEUE_NAMES.map(
      (name) =>
        new BullMQAdapter(queues.get(name), {
          description: QUEUES[name],
          allowRetries: false,
          readOnlyMode: name === "dead-letter",
          externalJobUrl: consoleLink,
        }),
    ),
    options: {
      uiConfig: {
        boardTitle: "reelqueue",
        miscLinks: [{ text: "Back to the console", url: "/" }],
        hideRedisDetails: true,
        // It lists the addresses of Redis's clients. The console names the workers.
        showWorkers: false,
      },
      handlerHooks: {
        before: ({ method, route }) => ({ allow: method === "get" || PAUSE_OR_RESUME.test(route), message: WHY_NOT }),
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
