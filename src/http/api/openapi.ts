import { z } from "zod";
import { createDocument, type ZodOpenApiOperationObject, type ZodOpenApiPathsObject } from "zod-openapi";
import { VERSION } from "../../base/version.ts";
import { importOptions } from "../../operations/requests.ts";
import * as views from "../../operations/views.ts";
import { holdersOf } from "../auth.ts";
import { problemView } from "../problems.ts";
import type { Route } from "./route.ts";
import { ROUTES } from "./routes.ts";

const file = z.string().meta({ format: "binary" });

const catalog = {
  catalog: file.optional().describe("The products: CSV, an XML feed or a workbook, plain or packed."),
  url: z.string().optional().describe("In place of the file: the address to fetch it from."),
};
const plan = file.describe("The creative plan, as YAML or JSON.");
const NAMED_FILES = {
  translations: file.optional().describe("Shopify's export of translations, or a sheet of id, locale and fields."),
  assets: z.array(file).optional().describe("Local images and brand files, each named by its relative path."),
  brand: z.array(file).optional().describe("Brand files apart from the assets, in case an image has the same path."),
  unreadable: file.optional().describe("JSON [path, reason] pairs: the images that the sender could not read."),
};

const UPLOADS = {
  catalog,
  "catalog and any plan": { ...catalog, plan: plan.optional(), ...NAMED_FILES },
  "catalog and plan": { ...catalog, plan, ...NAMED_FILES },
};

const actorHeader = z.object({
  "X-Reelqueue-Actor": z.string().optional().describe("A name for the ledger, percent-encoded."),
});

const importHeaders = actorHeader.extend({
  "Idempotency-Key": importOptions.shape.idempotency_key.describe(
    "A repeat returns the first import. The same key with other content is a 409.",
  ),
});

const rejection = problemView.extend({ findings: z.array(views.findingView), import: views.importView });

const problem = (description: string, schema: z.ZodType = problemView) => ({
  description,
  content: { "application/problem+json": { schema } },
});

function requestOf({ method, uploads, body, input }: Route): Partial<ZodOpenApiOperationObject> {
  const query = input ?? z.object({});
  if (method === "get") return { requestParams: { query } };
  if (uploads) {
    const { idempotency_key, ...fields }: z.ZodRawShape = query.shape;
    const content = { "multipart/form-data": { schema: z.object({ ...UPLOADS[uploads], ...fields }) } };
    return { requestParams: idempotency_key && { header: importHeaders }, requestBody: { required: true, content } };
  }
  if (body === "feed")
    return {
      requestParams: { query },
      requestBody: { required: true, content: { "text/csv": { schema: file } } },
    };
  return {
    requestParams: { header: actorHeader },
    requestBody: input && { content: { "application/json": { schema: input } } },
  };
}

function operationOf(route: Route): ZodOpenApiOperationObject {
  const request = requestOf(route);
  const path = z.object(route.path.includes(":id") ? { id: z.string() } : {});
  const content = {
    "application/json": { schema: route.output },
    ...(route.file && { [route.file.type]: { schema: file } }),
  };
  const answers = route.filesImport
    ? {
        200: { description: "A dry run", content },
        202: { description: "The import", headers: z.object({ Location: z.string() }), content },
        422: problem("A finding stopped the whole file", rejection),
      }
    : { 200: { description: "Done", content } };
  return {
    operationId: route.name,
    summary: route.summary,
    description: `Tokens: ${holdersOf(route.permission).join(", ")}.`,
    tags: [route.path.split("/")[1] as string],
    ...request,
    requestParams: { ...request.requestParams, path },
    responses: {
      ...answers,
      ...(route.uploads && { 413: problem("Over a limit") }),
      "4XX": problem("Refused, and nothing was started"),
      503: problem("Redis or storage cannot be reached"),
    },
  };
}

export function openApiDocument(): object {
  const paths: ZodOpenApiPathsObject = {};
  for (const route of ROUTES) {
    const path = `/api${route.path.replace(":id", "{id}")}`;
    paths[path] = { ...paths[path], [route.method]: operationOf(route) };
  }
  return createDocument({
    openapi: "3.1.0",
    info: { title: "reelqueue", version: VERSION, description: "Costs are USD, and times are ISO 8601 in UTC." },
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      schemas: {
        Import: views.importView,
        Job: views.jobView,
        JobDetail: views.jobDetailView,
        Decision: views.decisionView,
        Provider: views.providerView,
        Export: views.exportView,
        Problem: problemView,
      },
    },
  });
}
