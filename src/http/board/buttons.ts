import { Router } from "express";
import { QUEUE_NAMES } from "../../../queues/names.ts";
import { wakeUpPayload } from "../../../queues/payloads.ts";
import { counted } from "../../base/counted.ts";
import { Conflict, NotFound } from "../../base/errors.ts";
import { formatUsd } from "../../base/money.ts";
import { setQueuesPaused } from "../../operations/queues.ts";
import { allPages, type Service } from "../../operations/service.ts";
import type { Context } from "../../runtime/context.ts";
import { callerOf } from "../auth.ts";
import { serviceOf } from "../console/visit.ts";
import { HttpRefusal } from "../problems.ts";

const WHY_NOT =
  "Queue jobs are only wake-up calls, so this would not change any video. Open the job in the console to redrive, resolve or cancel it.";
const IN_CONSOLE = "Redrive it in the console, which states the price first.";

async function redriveIfFree(service: Service, id: string): Promise<void> {
  const { state, costs } = await service.showJob(id);
  if (state !== "dead") throw new Conflict(`It is ${state} now, so there is nothing to retry.`);
  if (costs.redrive) throw new Conflict(`A retry would buy it again, for ${formatUsd(costs.redrive)}. ${IN_CONSOLE}`);
  const { skipped } = await service.decide({ action: "redrive", ids: [id], max_cost: 0 });
  if (skipped[0]) throw new Conflict(skipped[0].reason);
}

async function redriveAllThatAreFree(service: Service) {
  const free: string[] = [];
  const paid: string[] = [];
  for await (const { id, costs } of allPages((cursor) => service.listJobs({ state: "dead", cursor, limit: 1000 })))
    (costs.redrive ? paid : free).push(id);
  const { jobs } = free.length > 0 ? await service.decide({ action: "redrive", ids: free, max_cost: 0 }) : { jobs: [] };
  // Bull Board would explain any that are skipped as lost to an eviction.
  const retried = jobs.length > 0 ? `Retried ${counted(jobs.length, "job")}, free. ` : "";
  if (paid.length > 0)
    throw new Conflict(
      `${retried}A retry would buy ${counted(paid.length, "job")} again. The console states the price first.`,
    );
  return { retried: jobs.length, skipped: 0 };
}

/** Pause, resume, and a retry that is free. Every other button is refused. */
export function buttonsRouter(context: Context): Router {
  const router = Router();
  for (const verb of ["pause", "resume"]) {
    // The page offers "Resume all" only once every queue is paused, so that includes the dead letters.
    router.put(`/api/queues{/:queue}/${verb}`, async (request, response) => {
      const { queue } = request.params as { queue?: string };
      const names = QUEUE_NAMES.filter((name) => name === (queue ?? name));
      if (names.length === 0) throw new NotFound("There is no such queue.");
      await setQueuesPaused(context, callerOf(response).name, names, verb === "pause");
      response.json({});
    });
  }
  return router
    .put("/api/queues/dead-letter/retry/failed", async (_request, response) => {
      response.json(await redriveAllThatAreFree(serviceOf(context, response)));
    })
    .put("/api/queues/dead-letter/:letter/retry", async ({ params }, response) => {
      const letter = await context.queues.get("dead-letter").getJob(params.letter);
      if (!letter) throw new Conflict("That job is no longer dead.");
      await redriveIfFree(serviceOf(context, response), wakeUpPayload.parse(letter.data).id);
      response.status(204).end();
    })
    .use(({ method }, _response, next) => {
      if (method !== "GET" && method !== "HEAD") throw new HttpRefusal(403, WHY_NOT);
      next();
    });
}
