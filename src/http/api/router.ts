import express, { type RequestHandler, Router } from "express";
import { z } from "zod";
import { NotFound, Refusal } from "../../base/errors.ts";
import { CATALOG_LIMITS } from "../../catalog/limits.ts";
import { localService } from "../../operations/local-service.ts";
import { parseRequest } from "../../operations/requests.ts";
import type { Context } from "../../runtime/context.ts";
import { callerOf, requires } from "../auth.ts";
import { Download } from "../download.ts";
import { HttpRefusal } from "../problems.ts";
import { openApiDocument } from "./openapi.ts";
import type { Route } from "./route.ts";
import { ROUTES } from "./routes.ts";

const JSON_BYTES = 10_000_000;

/** `curl -d` calls any body a form, and a body that is passed over could lose its `dry_run`. */
const anyType = () => true;

function bodyParsers({ method, uploads, body }: Route): RequestHandler[] {
  if (method === "get" || uploads) return [];
  return [
    body === "feed"
      ? express.raw({ type: anyType, limit: CATALOG_LIMITS.fileBytes })
      : express.json({ type: anyType, limit: JSON_BYTES }),
  ];
}

function handler(context: Context, route: Route): RequestHandler<{ id?: string }> {
  const schema = (route.input ?? z.object({})).strict();
  return async (request, response) => {
    const fields = route.body || route.uploads ? {} : request.body;
    if (Array.isArray(fields)) throw new Refusal("The body must be a JSON object.");
    const input = route.uploads ? {} : { ...request.query, ...fields };
    // The operation parses it too, but passes over a misspelt name.
    parseRequest(schema, input);
    const service = localService(context, callerOf(response).name);
    const output = await route.run({ service, id: request.params.id ?? "", input, request, response, context });
    const { file } = route;
    if (output instanceof Download) await output.send(response);
    else if (file && request.accepts("json", file.type) === file.type) response.type(file.type).send(file.of(output));
    else response.json(output);
  };
}

export function apiRouter(context: Context, needsLedger: RequestHandler): Router {
  const router = Router();
  let document: object | undefined;
  router.get("/openapi.json", (_request, response) => {
    document ??= openApiDocument();
    response.json(document);
  });
  for (const route of ROUTES) {
    const checks = [requires(route.permission), ...(route.needsNoLedger ? [] : [needsLedger])];
    router[route.method](route.path, ...checks, ...bodyParsers(route), handler(context, route));
  }
  for (const { path } of ROUTES) {
    const allowed = ROUTES.filter((route) => route.path === path).map(({ method }) => method.toUpperCase());
    router.all(path, (_request, response) => {
      response.set("Allow", allowed.join(", "));
      throw new HttpRefusal(405, `This path takes ${allowed.join(" and ")}.`);
    });
  }
  return router.use(() => {
    throw new NotFound("There is no such route. /api/openapi.json lists them all.");
  });
}
