import express, { Router } from "express";
import { QUEUE_NAMES } from "../../../queues/names.ts";
import { counted } from "../../base/counted.ts";
import { Conflict, Refusal, Unreachable } from "../../base/errors.ts";
import { changeSchedule } from "../../operations/catalogs/follow.ts";
import { missingKeyOf } from "../../operations/catalogs/warnings.ts";
import { setQueuesPaused } from "../../operations/queues.ts";
import { paidIn } from "../../operations/reports/kinds.ts";
import type { Service } from "../../operations/service.ts";
import type { ImportView } from "../../operations/views.ts";
import type { Context } from "../../runtime/context.ts";
import { callerOf, requires } from "../auth.ts";
import { type Amendment, chosenFor } from "./pages/findings.tsx";
import { type Fields, fieldsOf, goTo, serviceOf } from "./visit.ts";
import { catalogPath, importPath } from "./words.ts";

/** Each does what its form asks of an import or a catalog, and says what came of it. */
type FormAction = (service: Service, name: string, fields: Fields) => Promise<string>;

const release: FormAction = async (service, name, { budget, seen }) => {
  const before = await service.getImport(name);
  if (seen && seen !== before.id) throw new Conflict("The catalog has had another import since that page. Look again.");
  const after = await service.release(name, { budget });
  const held = (view: ImportView) => paidIn(view, "held");
  const isAnyReleased = held(after) < held(before) || !after.settled;
  const said = [
    before.sample && !after.sample && "Released the rest.",
    before.held_removals > after.held_removals &&
      `Removing ${counted(before.held_removals, "product")} from the feeds.`,
    budget &&
      `The budget is changed. ${isAnyReleased ? "What it covers goes on." : "It covers nothing more, so nothing was released."}`,
  ];
  return said.filter(Boolean).join(" ") || "Nothing was held, so nothing was released.";
};

const cancel: FormAction = async (service, name) => {
  const { status } = await service.getImport(name);
  await service.cancel(name);
  return status === "live" ? "Cancelled what was not yet paid for." : `The import was ${status} already.`;
};

const amend =
  (how: Amendment): FormAction =>
  async (service, name, { product, digest, max_cost = "0" }) => {
    const { products, findings, digest: now } = await chosenFor(service, name, how, product);
    if (digest !== now || findings.length === 0)
      throw new Conflict("The findings have changed since that page showed them, so nothing was done.");
    await (how === "accept" ? service.acceptCopy : service.retryImages)(name, { products, max_cost });
    const which = counted(products.length, "product");
    return how === "accept" ? `Accepted ${which}.` : `Asked for the photos of ${which} again.`;
  };

async function resume(context: Context, service: Service, provider: string): Promise<string> {
  const before = (await service.overview()).providers.find(({ name }) => name === provider)?.paused;
  await service.resume(provider);
  const variable = await missingKeyOf(context, provider);
  if (variable) return `${provider} has no key, so it pauses again at its next submit. Set ${variable}.`;
  return before && !before.by
    ? `Trying ${provider} again. It pauses again if the cause is still there.`
    : `Resumed ${provider}.`;
}

export function actionsRouter(context: Context): Router {
  const router = Router();
  const form = express.urlencoded({ limit: "128kb" });

  for (const [verb, action] of Object.entries({ release, cancel, accept: amend("accept"), retry: amend("retry") })) {
    router.post(`/imports/:id/${verb}`, requires("create"), form, async (request, response) => {
      const name = String(request.params.id);
      goTo(response, importPath(name), await action(serviceOf(context, response), name, fieldsOf(request.body)));
    });
  }
  router.post("/imports/:id/revert", requires("create"), async (request, response) => {
    const { id } = await serviceOf(context, response).revert(String(request.params.id));
    goTo(response, `/imports/${id}`, "Imported that file and plan again.");
  });
  router.post("/catalogs/:name/refresh", requires("create"), async (request, response) => {
    const [service, name] = [serviceOf(context, response), String(request.params.name)];
    const [latest] = (await service.listImports({ catalog: name, limit: 1 })).items;
    const failure = await service.refresh(name).then(
      () => undefined,
      (error) => (error instanceof Unreachable || error instanceof Refusal ? error.message : Promise.reject(error)),
    );
    if (failure) return goTo(response, catalogPath(name), failure);
    const [newest] = (await service.listImports({ catalog: name, limit: 1 })).items;
    if (newest?.id === latest?.id) goTo(response, catalogPath(name), "Fetched. The file has not changed.");
    else goTo(response, `/imports/${newest?.id}`, "Fetched.");
  });
  router.post("/catalogs/:name/schedule", requires("create"), form, async (request, response) => {
    const name = String(request.params.name);
    await changeSchedule(context, callerOf(response).name, name, fieldsOf(request.body).every);
    goTo(response, catalogPath(name), "The schedule is changed.");
  });
  router.post("/catalogs/:name/unfollow", requires("create"), async (request, response) => {
    const { name } = await serviceOf(context, response).unfollow(String(request.params.name));
    goTo(response, catalogPath(name), `${name} is no longer fetched. Its videos and feeds stay.`);
  });
  router.post("/prune", requires("operate"), form, async (request, response) => {
    const { dry_run, videos, bytes } = await serviceOf(context, response).prune(fieldsOf(request.body));
    const what = `${counted(videos, "render")}, ${(bytes / 1e6).toFixed(1)} MB.`;
    goTo(response, "/catalogs", `${dry_run ? "That would delete" : "Deleted"} ${what}`);
  });

  return router
    .post("/providers/:name/pause", requires("operate"), async (request, response) => {
      const { name } = await serviceOf(context, response).pause(String(request.params.name));
      goTo(response, "/", `Paused ${name}. Its tasks in flight are still collected.`);
    })
    .post("/providers/:name/resume", requires("operate"), async (request, response) => {
      goTo(response, "/", await resume(context, serviceOf(context, response), String(request.params.name)));
    })
    .post("/resume-queues", requires("operate"), form, async (request, response) => {
      await setQueuesPaused(context, callerOf(response).name, QUEUE_NAMES, false);
      goTo(response, fieldsOf(request.body).back, "Resumed every queue.");
    });
}
