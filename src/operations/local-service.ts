import { checkpoint, openForWriting } from "../maintenance/rebuild.ts";
import type { Context } from "../runtime/context.ts";
import { audit } from "./audit/audit.ts";
import { doctor } from "./audit/doctor.ts";
import { getImport, listFindings, listImports } from "./catalogs/import-status.ts";
import { localPreparation } from "./catalogs/preparation.ts";
import { decideJobs } from "./jobs/decide-jobs.ts";
import { findJobs } from "./jobs/find-jobs.ts";
import { jobViews } from "./jobs/job-view.ts";
import { showJob } from "./jobs/show-job.ts";
import { setPaused } from "./providers.ts";
import { exportImport } from "./reports/export.ts";
import { overview } from "./reports/overview.ts";
import { listCharges, spendTotals } from "./reports/spend.ts";
import * as requests from "./requests.ts";
import { parseRequest as parse } from "./requests.ts";
import type { Service } from "./service.ts";

// These load the image and catalog libraries, which a look at the status should not wait for.
const importing = () => import("./catalogs/import-catalog.ts");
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

  return {
    ...localPreparation({ ...context, retryMs: context.settings.retryMs }),
    importCatalog: (submission, options = {}) =>
      writing(async () =>
        (await importing()).importCatalog(context, actor, submission, parse(requests.importOptions, options)),
      ),
    release: (id, request = {}) =>
      writing(async () => (await steering()).release(context, actor, id, parse(requests.releaseRequest, request))),
    cancel: (id) => writing(async () => (await steering()).cancel(context, actor, id)),
    acceptCopy: (id, request = {}) =>
      writing(async () =>
        (await steering()).amend(context, actor, id, "accept", parse(requests.amendRequest, request)),
      ),
    retryImages: (id, request = {}) =>
      writing(async () => (await steering()).amend(context, actor, id, "retry", parse(requests.amendRequest, request))),
    decide: (request) => writing(() => decideJobs(context, actor, parse(requests.decisionRequest, request))),
    pause: (provider) => writing(() => setPaused(context, actor, provider, true)),
    resume: (provider) => writing(() => setPaused(context, actor, provider, false)),
    audit: (request = {}) => writing(() => audit(context, actor, parse(requests.auditRequest, request))),

    getImport: (id) => getImport(context, id),
    listImports: async (request = {}) => listImports(context, parse(requests.importsRequest, request)),
    listFindings: (id) => listFindings(context, id),
    exportImport: async (id, request = {}, match) =>
      exportImport(context, id, parse(requests.exportRequest, request), match),
    overview: () => overview(context),
    async listJobs(request = {}) {
      const { cursor, limit, ...filter } = parse(requests.jobsRequest, request);
      const page = await findJobs(context, filter, cursor, limit);
      return {
        items: await jobViews(
          context,
          page.found.map(({ record }) => record),
        ),
        next_cursor: page.cursor ?? null,
      };
    },
    showJob: (id) => showJob(context, id),
    listCharges: async (request = {}) => listCharges(context, parse(requests.chargesRequest, request)),
    spendTotals: async (request = {}) => spendTotals(context, parse(requests.totalsRequest, request)),
    doctor: () => doctor(context),
  };
}
