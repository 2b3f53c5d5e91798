import { extname } from "node:path";
import { Router } from "express";
import { NotFound } from "../../base/errors.ts";
import { photoForModel } from "../../media/photos/image.ts";
import { formatOf } from "../../media/photos/image-format.ts";
import { mediaOf } from "../../operations/jobs/media.ts";
import { CHARGE_COLUMNS, findingsCsv, viewsCsv } from "../../operations/reports/tables.ts";
import { exportRequest, parseRequest } from "../../operations/requests.ts";
import { allCharges } from "../../operations/service.ts";
import type { Context } from "../../runtime/context.ts";
import { requires } from "../auth.ts";
import { sendStoredFile } from "../stored-file.ts";
import { fieldsOf, serviceOf } from "./visit.ts";

/** What pages show and offer for download. */
export function filesRouter(context: Context): Router {
  const { storage } = context;
  const router = Router();

  for (const [path, part] of [
    ["video", "output"],
    ["output", "output"],
    ["poster", "poster"],
  ] as const) {
    router.get(`/jobs/:id/${path}`, async (request, response) => {
      const key = (await mediaOf(context, request.params.id))[part];
      if (!key) throw new NotFound(`This job has no ${path}.`);
      await sendStoredFile(request, response, storage, { key, type: extname(key), cacheControl: "private, no-cache" });
    });
  }

  return router
    .get("/jobs/:id/photo", async (request, response) => {
      const { photo } = await mediaOf(context, request.params.id);
      const bytes = photo && (await storage.read(photo));
      if (!bytes) throw new NotFound("This job's photo is not in storage.");
      // A job's id covers its photo, so it never changes.
      response.set("Cache-Control", "private, max-age=86400");
      const format = formatOf(bytes);
      // Most browsers show no TIFF.
      if (format === "tiff") response.type("image/jpeg").send(await photoForModel(bytes));
      else response.type(`image/${format}`).send(bytes);
    })
    .get("/styles/:name", async (request, response) => {
      const { name, html } = await serviceOf(context, response).getStyle(request.params.name);
      response.attachment(`${name}.html`).send(html);
    })
    .get("/imports/:id/findings.csv", async ({ params: { id } }, response) => {
      const csv = findingsCsv(await serviceOf(context, response).listFindings(id));
      response.attachment(`findings-${id}.csv`).send(csv);
    })
    .get("/imports/:id/export", requires("create"), async (request, response) => {
      const id = String(request.params.id);
      const choice = parseRequest(exportRequest, fieldsOf(request.query));
      const { csv } = await serviceOf(context, response).exportImport(id, choice);
      response.attachment(`${choice.format === "csv" ? "results" : choice.format}-${id}.csv`).send(csv);
    })
    .get("/spend/charges.csv", async (request, response) => {
      const { from, to } = fieldsOf(request.query);
      const charges = await allCharges(serviceOf(context, response), { from, to });
      response.attachment("charges.csv").send(viewsCsv(CHARGE_COLUMNS, charges));
    });
}
