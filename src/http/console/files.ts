import { extname } from "node:path";
import { type Response, Router } from "express";
import { NotFound } from "../../base/errors.ts";
import { photoForModel } from "../../media/photos/image.ts";
import { formatOf } from "../../media/photos/image-format.ts";
import { mediaOf } from "../../operations/jobs/media.ts";
import { fileSafe } from "../../operations/reports/file-names.ts";
import { CHARGE_COLUMNS, findingsCsv, TOTAL_COLUMNS, viewsCsv } from "../../operations/reports/tables.ts";
import { exportRequest, parseRequest, totalsRequest } from "../../operations/requests.ts";
import { allCharges } from "../../operations/service.ts";
import type { Context } from "../../runtime/context.ts";
import { requires } from "../auth.ts";
import { Download } from "../download.ts";
import { IMPORT_PARTS, withFiles } from "../multipart.ts";
import { sendStoredFile } from "../stored-file.ts";
import { type Fields, fieldsOf, serviceOf } from "./visit.ts";

const MATCH_FORM = { parts: { feed: IMPORT_PARTS.catalog }, fields: 0, fieldSize: 0 };

/** What pages show and offer for download. */
export function filesRouter(context: Context): Router {
  const { storage } = context;
  const router = Router();

  async function sendExport(response: Response, id: string, query: Fields, match?: Buffer): Promise<void> {
    const choice = parseRequest(exportRequest, query);
    const { csv } = await serviceOf(context, response).exportImport(id, choice, match);
    response.attachment(`${choice.format === "csv" ? "results" : choice.format}-${fileSafe(id)}.csv`).send(csv);
  }

  for (const [path, part] of [
    ["video", "output"],
    ["output", "output"],
    ["poster", "poster"],
  ] as const) {
    router.get(`/jobs/:id/${path}`, async (request, response) => {
      const { [part]: key, fileName } = await mediaOf(context, request.params.id);
      if (!key) throw new NotFound(`This job has no ${path}.`);
      // Named, for a player's own "save", and still shown in the page.
      if (part === "output")
        response
          .attachment(fileName)
          .set("Content-Disposition", String(response.get("Content-Disposition")).replace("attachment", "inline"));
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
      response.attachment(`findings-${fileSafe(id)}.csv`).send(csv);
    })
    .get("/imports/:id/export", requires("create"), async (request, response) => {
      const id = String(request.params.id);
      const [service, query] = [serviceOf(context, response), fieldsOf(request.query)];
      if (query.format === "zip") return (await Download.zip(service, id, query)).send(response);
      await sendExport(response, id, query);
    })
    .post("/imports/:id/export", requires("create"), (request, response) =>
      withFiles(request, context, MATCH_FORM, async (filesIn) => {
        const [feed] = filesIn("feed");
        await sendExport(response, String(request.params.id), fieldsOf(request.query), await feed?.read());
      }),
    )
    .get("/catalogs/:name/plan.yaml", async ({ params: { name } }, response) => {
      const { plan } = await serviceOf(context, response).getPlan(name);
      response.attachment(`${fileSafe(name)}.yaml`).send(plan);
    })
    .get("/spend/totals.csv", async (request, response) => {
      const choice = parseRequest(totalsRequest, fieldsOf(request.query));
      const { totals } = await serviceOf(context, response).spendTotals(choice);
      response.attachment("totals.csv").send(viewsCsv([...choice.by, ...TOTAL_COLUMNS], totals));
    })
    .get("/spend/charges.csv", async (request, response) => {
      const { from, to } = fieldsOf(request.query);
      const charges = await allCharges(serviceOf(context, response), { from, to });
      response.attachment("charges.csv").send(viewsCsv(CHARGE_COLUMNS, charges));
    });
}
