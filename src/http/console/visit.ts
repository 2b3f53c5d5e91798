import type { Request, Response } from "express";
import { localService } from "../../operations/local-service.ts";
import type { Service } from "../../operations/service.ts";
import type { OverviewView } from "../../operations/views.ts";
import type { Context } from "../../runtime/context.ts";
import { type Caller, callerOf } from "../auth.ts";
import { ownPath } from "../own-path.ts";
import { inFormWords } from "./form-words.ts";
import { htmlOf, type Page } from "./layout.tsx";

/** The filled-in fields of a form or a query string. Operations parse them. */
export type Fields = Record<string, string | undefined>;

/** What a page is made from. */
export interface Visit {
  service: Service;
  /** For the operations that only the console has. */
  context: Context;
  caller: Caller;
  overview: OverviewView;
  query: Fields;
  /** The page's own address, to come back to after a form. */
  url: string;
  /** From before anything was read. Decisions carry it, so that they apply only to what was shown. */
  now: string;
}

const NOTICE_COOKIE = "reelqueue_notice";

export function fieldsOf(source: object | undefined): Fields {
  return Object.fromEntries(Object.entries(source ?? {}).filter(([, value]) => typeof value === "string" && value));
}

export function serviceOf(context: Context, response: Response): Service {
  return localService(context, callerOf(response).name);
}

export async function show(
  context: Context,
  request: Request,
  response: Response,
  pageOf: (visit: Visit) => Page | Promise<Page>,
): Promise<void> {
  const now = new Date(context.ledger.now()).toISOString();
  const [service, caller] = [serviceOf(context, response), callerOf(response)];
  const overview = await service.overview();
  const page = await pageOf({
    service,
    context,
    caller,
    overview,
    query: fieldsOf(request.query),
    url: request.originalUrl,
    now,
  });
  const notice = new URLSearchParams(request.headers.cookie?.replaceAll("; ", "&")).get(NOTICE_COOKIE) ?? undefined;
  if (notice) response.clearCookie(NOTICE_COOKIE);
  response.send(htmlOf(page, { caller, overview, notice }));
}

/** Ends a form's request. The next page shows the notice once; a cookie carries it so that no link can put words there. */
export function goTo(response: Response, path: string | undefined, notice: string): void {
  response.cookie(NOTICE_COOKIE, inFormWords(notice), { httpOnly: true, sameSite: "strict", maxAge: 30_000 });
  response.redirect(303, ownPath(path));
}
