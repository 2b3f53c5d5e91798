import { toMilliseconds } from "../base/duration.ts";
import { readyEpoch } from "../ledger/installation/health.ts";
import { prune } from "../maintenance/prune.ts";
import { checkpoint, ensureLedger, openForWriting } from "../maintenance/rebuild.ts";
import type { Context } from "../runtime/context.ts";
import { audit } from "./audit/audit.ts";
import { doctor } from "./audit/doctor.ts";
import { listCatalogs } from "./catalogs/catalog-status.ts";
import { setupOfCatalog } from "./catalogs/find-import.ts";
import { listFindings } from "./catalogs/findings.ts";
import { getImport, listImports } from "./catalogs/import-status.ts";
import { decideJobs } from "./jobs/decide-jobs.ts";
import { findJobs } from "./jobs/find-jobs.ts";
import { jobViews } from "./jobs/job-view.ts";
import { showJob } from "./jobs/show-job.ts";
import { localPreparation } from "./preparation/preparation.ts";
import { setPaused } from "./providers.ts";
import { exportImport } from "./reports/export.ts";
import { overview } from "./reports/overview.ts";
import { listCharges, spendTotals } from "./reports/spend.ts";
import * as requests from "./requests.ts";
import { parseRequest as parse } from "./requests.ts";
import type { Service } from "./service.ts";

// These load the image and catalog libraries, which a look at the status should not wait for.
const importing = () => import("./catalogs/import-catalog.ts");
const following = () => import("./catalogs/follow.ts");
const amending = () => import("./catalogs/amend.ts");
const steering = () => import("./catalogs/steer-import.ts");

/** The operations, done in this process in the name of `actor`. Each parses its own request, and rejects if it is bad. */
export function localService(context: Context, actor: string): Service {
  /** The checkpoint comes before the answer, so that what was acknowledged is missed if Redis loses it. */
  async function writing<Result>(write: () => Promise<Result>): Promise<Result> {
    await openForWriting(context);
    const result = await write();
    await checkpoint(context);
    return result;
  }

  /** A ledger that is being rebuilt would answer "settled" and "none", so an answer counts only if it was whole throughout. */
  async function reading<Result>(read: () => Promise<Result>): Promise<Result> {
    for (;;) {
      const epoch = (await readyEpoch(context.ledger)) ?? (await ensureLedger(context)).epoch;
      const answer = read();
      await answer.catch(() => {});
      if ((await readyEpoch(context.ledger)) === epoch) return answer;
    }
  }

  return {
    ...localPreparation({ ...context, retryMs: context.settings.retryMs }),
    importCatalog: (sent, options = {}) =>
      writing(async () => (await importing()).importSent(context, actor, sent, parse(requests.importOptions, options))),
    revert: (id, request = {}) =>
      writing(async () => (await importing()).revert(context, actor, id, parse(requests.revertRequest, request))),
    follow: (sent, options = {}) =>
      writing(async () => (await following()).follow(context, actor, sent, parse(requests.followOptions, options))),
    unfollow: (catalog) => writing(async () => (await following()).unfollow(context, actor, catalog)),
    refresh: (catalog) => writing(async () => (await following()).refresh(context, actor, catalog)),
    prune: (request = {}) =>
      writing(async () => {
        const { older_than, dry_run } = parse(requests.pruneRequest, request);
        return { dry_run, ...(await prune(context, actor, toMilliseconds(older_than), dry_run)) };
      }),
    release: (id, request = {}) =>
      writing(async () => (await steering()).release(context, actor, id, parse(requests.releaseRequest, request))),
    cancel: (id) => writing(async () => (await steering()).cancel(context, actor, id)),
    acceptCopy: (id, request = {}) =>
      writing(async () =>
        (await amending()).amend(context, actor, id, "accept", parse(requests.amendRequest, request)),
      ),
    retryImages: (id, request = {}) =>
      writing(async () => (await amending()).amend(context, actor, id, "retry", parse(requests.amendRequest, request))),
    decide: (request) => writing(() => decideJobs(context, actor, parse(requests.decisionRequest, request))),
    pause: (provider) => writing(() => setPaused(context, actor, provider, true)),
    resume: (provider) => writing(() => setPaused(context, actor, provider, false)),
    audit: (request = {}) => writing(() => audit(context, actor, parse(requests.auditRequest, request))),

    listCatalogs: () => reading(() => listCatalogs(context)),
    getPlan: (catalog) => reading(async () => ({ plan: (await setupOfCatalog(context, catalog)).planText })),
    getImport: (id) => reading(() => getImport(context, id)),
    listImports: (request = {}) => reading(async () => listImports(context, parse(requests.importsRequest, request))),
    listFindings: (id) => reading(() => listFindings(context, id)),
    exportImport: (id, request = {}, match) =>
      reading(async () => exportImport(context, id, parse(requests.exportRequest, request), match)),
    exportZip: (id, choice = {}) =>
      reading(async () =>
        (await import("./reports/zip.ts")).exportZip(context, id, parse(requests.videoChoice, choice)),
      ),
    overview: () => reading(() => overview(context)),
    listJobs: (request = {}) =>
      reading(async () => {
        const { cursor, limit, ...filter } = parse(requests.jobsRequest, request);
        const page = await findJobs(context, filter, cursor, limit);
        return { items: await jobViews(context, page.jobs), next_cursor: page.cursor ?? null };
      }),
    showJob: (id) => reading(() => showJob(context, id)),
    listCharges: (request = {}) => reading(async () => listCharges(context, parse(requests.chargesRequest, request))),
    spendTotals: (request = {}) => reading(async () => spendTotals(context, parse(requests.totalsRequest, request))),
    doctor: () => doctor(context),
  };
}
