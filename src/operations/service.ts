import type { Readable } from "node:stream";
import type { z } from "zod";
import type { PlanlessSubmission, SentCatalog, Submission } from "./preparation/submission.ts";
import type * as requests from "./requests.ts";
import type * as views from "./views.ts";

type Request<Name extends Exclude<keyof typeof requests, "parseRequest" | "GROUPINGS" | "EXPORT_FORMATS">> = z.input<
  (typeof requests)[Name]
>;

/** What comes before an import. None of it spends or stores anything. */
export interface Preparation {
  starterPlan(catalog: SentCatalog, options?: Request<"starterOptions">): Promise<views.StarterView>;
  check(submission: PlanlessSubmission<SentCatalog>, options?: Request<"checkOptions">): Promise<views.CheckReport>;
  preview(submission: Submission<SentCatalog>, options?: Request<"previewOptions">): Promise<views.PreviewView>;
  listStyles(): Promise<Omit<views.StyleView, "html">[]>;
  getStyle(name: string): Promise<views.StyleView>;
}

/** Everything that people do. The CLI and the console use it here; the client is the same thing over HTTP. */
export interface Service extends Preparation {
  importCatalog(
    submission: PlanlessSubmission<SentCatalog>,
    options?: Request<"importOptions">,
  ): Promise<views.ImportView>;
  follow(
    submission: PlanlessSubmission<{ url: string }>,
    options?: Request<"followOptions">,
  ): Promise<views.ImportView>;
  unfollow(catalog: string): Promise<views.CatalogView>;
  refresh(catalog: string): Promise<views.ImportView>;
  revert(id: string, request?: Request<"revertRequest">): Promise<views.ImportView>;
  listCatalogs(): Promise<views.CatalogView[]>;
  getPlan(catalog: string): Promise<{ plan: string }>;
  prune(request?: Request<"pruneRequest">): Promise<views.PruneView>;
  getImport(id: string): Promise<views.ImportView>;
  listImports(request?: Request<"importsRequest">): Promise<views.Page<views.ImportView>>;
  listFindings(id: string): Promise<views.FindingView[]>;
  release(id: string, request?: Request<"releaseRequest">): Promise<views.ImportView>;
  cancel(id: string): Promise<views.ImportView>;
  acceptCopy(id: string, request?: Request<"amendRequest">): Promise<views.ImportView>;
  retryImages(id: string, request?: Request<"amendRequest">): Promise<views.ImportView>;
  exportImport(id: string, request?: Request<"exportRequest">, match?: Uint8Array): Promise<views.ExportView>;
  /** The finished videos and results.csv, as a stream. */
  exportZip(id: string, choice?: Request<"videoChoice">): Promise<Readable>;
  overview(): Promise<views.OverviewView>;
  listJobs(request?: Request<"jobsRequest">): Promise<views.Page<views.JobView>>;
  showJob(id: string): Promise<views.JobDetailView>;
  decide(request: Request<"decisionRequest">): Promise<views.DecisionView>;
  pause(provider: string): Promise<views.ProviderView>;
  resume(provider: string): Promise<views.ProviderView>;
  listCharges(request?: Request<"chargesRequest">): Promise<views.Page<views.ChargeView>>;
  spendTotals(request?: Request<"totalsRequest">): Promise<views.TotalsView>;
  audit(request?: Request<"auditRequest">): Promise<views.AuditView>;
  doctor(): Promise<views.DoctorView>;
}

export async function* allPages<Item>(
  read: (cursor: string | undefined) => Promise<views.Page<Item>>,
): AsyncGenerator<Item> {
  let cursor: string | undefined;
  do {
    const page = await read(cursor);
    yield* page.items;
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
}

export async function allCharges(
  service: Service,
  period: { from?: string; to?: string },
): Promise<views.ChargeView[]> {
  const charges = [];
  for await (const charge of allPages((cursor) => service.listCharges({ ...period, cursor, limit: 1000 })))
    charges.push(charge);
  return charges;
}
