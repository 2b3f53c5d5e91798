import { posix } from "node:path";
import express, { type Request, type RequestHandler, type Response, Router } from "express";
import { Conflict, messageOf, Refusal, Unreachable } from "../../../base/errors.ts";
import { COLUMN_FIELDS } from "../../../catalog/fields.ts";
import { type Draft, readDraft } from "../../../evidence/drafts.ts";
import { type Additions, changeDraft, optionsOfCatalog, startDraft } from "../../../operations/drafts/drafts.ts";
import { dryRunDraft, importDraft } from "../../../operations/drafts/import-draft.ts";
import { PlanText } from "../../../operations/drafts/plan-text.ts";
import { editableStyle, planWithStyle, previewKey, tryStyle } from "../../../operations/drafts/previews.ts";
import { findingsCsv } from "../../../operations/reports/tables.ts";
import { BRAND_FILES } from "../../../plan/brand.ts";
import { MAX_PLAN_BYTES } from "../../../plan/read-yaml.ts";
import type { Context } from "../../../runtime/context.ts";
import { callerOf, requires } from "../../auth.ts";
import { type FilesIn, IMPORT_PARTS, ONE_ASSET, withFiles } from "../../multipart.ts";
import { problemOf } from "../../problems.ts";
import { sendStoredFile } from "../../stored-file.ts";
import { inFormWords } from "../form-words.ts";
import type { Page } from "../layout.tsx";
import { type Fields, fieldsOf, goTo, show, type Visit } from "../visit.ts";
import { columnField, fileStep } from "./file.tsx";
import { modelsStep } from "./models.tsx";
import { planStep } from "./plan.tsx";
import { priceStep } from "./price.tsx";
import { applySettings, SETTINGS, type Step } from "./settings.ts";
import { newCatalogPage, uploadPage } from "./start.tsx";
import { pathOfStep, problemIn } from "./step.tsx";
import { htmlStep, styleStep } from "./style.tsx";
import { textsStep } from "./texts.tsx";

const FORM = {
  parts: { ...IMPORT_PARTS, logo_file: ONE_ASSET, font_file: ONE_ASSET, music_file: ONE_ASSET },
  fields: 300,
  fieldSize: 4 * MAX_PLAN_BYTES,
};

type Files = FilesIn<keyof typeof FORM.parts>;
type StepPage = (visit: Visit, draft: Draft, plan: PlanText) => Page | Promise<Page>;

/** Each shows the plan as fields, so it needs one that can be read. */
const FIELD_STEPS: Record<string, StepPage> = {
  file: fileStep,
  style: styleStep,
  html: htmlStep,
  texts: textsStep,
  models: modelsStep,
};

/** A browser sends a text area's lines with CRLF. */
const withLf = (text: string) => text.replaceAll("\r\n", "\n");

function additionsIn(filesIn: Files, { url }: Fields): Additions {
  const [[catalog], [plan], [translations]] = [filesIn("catalog"), filesIn("plan"), filesIn("translations")];
  return { catalog, url: url?.trim(), plan, translations, assets: filesIn("assets") };
}

/** A photo that is sent for one finding takes the name that the catalog has for it. */
function photoIn(filesIn: Files, { path }: Fields): Additions {
  const [photo] = filesIn("assets");
  if (!photo || !path) throw new Refusal("Choose the photo to add.");
  return { assets: [{ ...photo, name: path }] };
}

/** What a step's form changes of the draft. */
function changesIn(draft: Draft, step: Step, filesIn: Files, body: Record<string, string | string[]>) {
  const fields = fieldsOf(body);
  const sent = additionsIn(filesIn, fields);
  if (step === "plan") return { sent, fields: { plan: withLf(fields.yaml ?? "") } };
  const plan = PlanText.of(draft.plan);
  if (!plan) throw new Conflict("The plan cannot be read. Mend it in the step “Plan” first.");
  const valuesOf = (name: string) => [body[name] ?? []].flat().map((value) => withLf(value).trim());
  applySettings(plan, step, valuesOf);
  for (const kind of BRAND_FILES) {
    for (const { name, read } of filesIn(`${kind}_file`)) {
      const file = { name: posix.basename(name).replaceAll(":", "-"), read };
      sent.assets?.push(file);
      SETTINGS[kind]?.write(plan, [file.name]);
    }
  }
  if (step !== "file") return { sent, fields: { plan: plan.toString() } };
  for (const name of COLUMN_FIELDS) if (columnField(name) in body) plan.set(["columns", name], body[columnField(name)]);
  return { sent, fields: { plan: plan.toString(), encoding: fields.encoding, images_base: fields.images_base } };
}

/** Making and changing a catalog: every route that reads or writes a draft. */
export function draftsRouter(context: Context): Router {
  const router = Router();
  const draftOf = ({ params }: Request) => readDraft(context.storage, String(params.id));
  const upload =
    (use: (request: Request, response: Response, filesIn: Files) => Promise<void>): RequestHandler =>
    (request, response) =>
      withFiles(request, context, FORM, (filesIn) => use(request, response, filesIn));

  /** A refusal brings the form back as it was filled in. */
  const starting = (formOf: typeof uploadPage, next: (draft: Draft, fields: Fields, by: string) => Promise<string>) =>
    upload(async (request, response, filesIn) => {
      const fields = fieldsOf(request.body);
      const { encoding, images_base, sample, every, partial, from } = fields;
      try {
        const options = { encoding, images_base, sample, every, partial: partial !== undefined };
        const sent = additionsIn(filesIn, fields);
        if (!sent.catalog && !sent.url) throw new Refusal("Choose the catalog's file, or give its address.");
        const draft = await startDraft(context, sent, options, from);
        response.redirect(303, await next(draft, fields, callerOf(response).name));
      } catch (error) {
        if (!(error instanceof Refusal || error instanceof Unreachable)) throw error;
        await show(context, request, response.status(problemOf(error).status), () => formOf(fields, error.message));
      }
    });

  router.use(["/drafts", "/imports/new", "/imports/:id/draft"], requires("create"));
  router.get("/drafts/new", (request, response) => show(context, request, response, () => newCatalogPage({})));
  router.get("/imports/new", (request, response) =>
    show(context, request, response, async ({ query }) =>
      uploadPage({ ...(query.from && (await optionsOfCatalog(context, query.from))), ...query }),
    ),
  );
  router.post(
    "/drafts",
    starting(newCatalogPage, async (draft) => pathOfStep(draft, "file")),
  );
  router.post(
    "/imports",
    requires("create"),
    starting(uploadPage, async (draft, { dry_run }, by) =>
      dry_run ? pathOfStep(draft, "price") : `/imports/${await importDraft(context, by, draft)}`,
    ),
  );
  router.post("/imports/:id/draft", async ({ params }, response) => {
    response.redirect(303, pathOfStep(await startDraft(context, {}, {}, params.id), "file"));
  });
  router.post(
    "/imports/:id/draft/photo",
    upload(async ({ params, body }, response, filesIn) => {
      const draft = await startDraft(context, photoIn(filesIn, fieldsOf(body)), {}, String(params.id));
      response.redirect(303, pathOfStep(draft, "price"));
    }),
  );

  for (const [step, pageOf] of Object.entries<StepPage>({ ...FIELD_STEPS, plan: planStep, price: priceStep })) {
    router.get(`/drafts/:id/${step}`, async (request, response) => {
      const draft = await draftOf(request);
      const plan = PlanText.of(draft.plan);
      if (!plan && step in FIELD_STEPS) return response.redirect(303, pathOfStep(draft, "plan"));
      await show(context, request, response, (visit) => pageOf(visit, draft, plan as PlanText));
    });
  }
  for (const step of ["file", "style", "texts", "models", "plan"] as const) {
    router.post(
      `/drafts/:id/${step}`,
      upload(async (request, response, filesIn) => {
        const before = await draftOf(request);
        const { sent, fields } = changesIn(before, step, filesIn, request.body);
        const draft = await changeDraft(context, before, sent, fields);
        const isMended = !problemIn(draft)?.steps.includes(step) && !(step === "plan" && problemIn(draft));
        response.redirect(
          303,
          pathOfStep(draft, encodeURIComponent((isMended && fieldsOf(request.body).then) || step)),
        );
      }),
    );
  }

  return router
    .post(
      "/drafts/:id/html",
      upload(async (request, response) => {
        const [before, { html = "", then = "html" }] = [await draftOf(request), fieldsOf(request.body)];
        const { name } = await editableStyle(context, before);
        const assets = [{ name, read: async () => Buffer.from(withLf(html)) }];
        const draft = await changeDraft(context, before, { assets }, { plan: planWithStyle(before, name) });
        response.redirect(303, pathOfStep(draft, encodeURIComponent(then)));
      }),
    )
    .post(
      "/drafts/:id/try",
      upload(async (request, response) => {
        const { html = "", product } = fieldsOf(request.body);
        const answer = await tryStyle(context, await draftOf(request), withLf(html), product).then(
          ({ jpeg, findings }) => ({ jpeg, problems: findings.map(({ reason }) => reason) }),
          (error) => (error instanceof Refusal ? { problems: [messageOf(error)] } : Promise.reject(error)),
        );
        response.json({ ...answer, problems: answer.problems.map(inFormWords) });
      }),
    )
    .post(
      "/drafts/:id/photo",
      upload(async (request, response, filesIn) => {
        const draft = await changeDraft(context, await draftOf(request), photoIn(filesIn, fieldsOf(request.body)));
        response.redirect(303, pathOfStep(draft, "price"));
      }),
    )
    .post("/drafts/:id/import", express.urlencoded({ limit: "16kb" }), async (request, response) => {
      const [draft, { basis = "none", scope, sample, every }] = [await draftOf(request), fieldsOf(request.body)];
      const chosen = { ...draft, every, sample: scope === "sample" ? sample : undefined };
      try {
        response.redirect(303, `/imports/${await importDraft(context, callerOf(response).name, chosen, basis)}`);
      } catch (error) {
        if (!(error instanceof Conflict)) throw error;
        goTo(response, pathOfStep(draft, "price"), error.message);
      }
    })
    .get("/drafts/:id/preview.mp4", async (request, response) => {
      const { style = "", product } = fieldsOf(request.query);
      const key = await previewKey(context, await draftOf(request), style, product);
      await sendStoredFile(request, response, context.storage, { key, type: "mp4", cacheControl: "private, no-cache" });
    })
    .get("/drafts/:id/plan.yaml", async (request, response) => {
      response.attachment("plan.yaml").send((await draftOf(request)).plan);
    })
    .get("/drafts/:id/style.html", async (request, response) => {
      const { name, html } = await editableStyle(context, await draftOf(request));
      response.attachment(posix.basename(name)).send(html);
    })
    .get("/drafts/:id/findings.csv", async (request, response) => {
      const { findings } = await dryRunDraft(context, callerOf(response).name, await draftOf(request));
      response.attachment("findings.csv").send(findingsCsv(findings));
    });
}
