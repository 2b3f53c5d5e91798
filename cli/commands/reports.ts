import { Refusal } from "../../src/base/errors.ts";
import { addCharge, inUsd, NO_CHARGES } from "../../src/operations/reports/sums.ts";
import { CHARGE_COLUMNS, TOTAL_COLUMNS, viewsCsv } from "../../src/operations/reports/tables.ts";
import { allCharges, allPages, type Service } from "../../src/operations/service.ts";
import type { JobView } from "../../src/operations/views.ts";
import { formatOf, print, printJsonArray, say, write } from "../output.ts";
import { describeImport } from "../text/imports.ts";
import { describeJob, jobsTable } from "../text/jobs.ts";
import { describeOverview } from "../text/overview.ts";
import { describeCharges, describeTotals } from "../text/spend.ts";
import { type CommonOptions, withService } from "../with-service.ts";
import { hintIfImportWaits } from "../worker-hint.ts";

const RECENT_IMPORTS = 10;
const JOBS_SHOWN = 100;
const PAGE = 1000;

type Filter = NonNullable<Parameters<Service["decide"]>[0]["filter"]>;

export type FilterOptions = CommonOptions & Filter & { awaitingApproval?: boolean };

export function filterOf(options: FilterOptions): Filter {
  const { import: id, state, product, search, error, kind, stale, awaitingApproval } = options;
  return { import: id, state, product, search, error, kind, stale, awaiting_approval: awaitingApproval };
}

export function status(id: string | undefined, options: CommonOptions): Promise<void> {
  return withService(options, async (service) => {
    if (id !== undefined)
      return print(options, await hintIfImportWaits(service, await service.getImport(id)), describeImport);
    const [overview, recent] = await Promise.all([service.overview(), service.listImports({ limit: RECENT_IMPORTS })]);
    return print(options, { ...overview, imports: recent.items }, describeOverview);
  });
}

export function jobs(options: FilterOptions & { limit?: string }): Promise<void> {
  if (options.limit && !/^[1-9]\d*$/.test(options.limit)) throw new Refusal("--limit must be a whole number above 0.");
  const most = Number(options.limit ?? (options.json ? Number.POSITIVE_INFINITY : JOBS_SHOWN));
  return withService(options, async (service) => {
    async function* chosen() {
      let count = 0;
      const limit = Math.min(most + 1, PAGE);
      for await (const job of allPages((cursor) => service.listJobs({ ...filterOf(options), cursor, limit }))) {
        if (count++ === most) return say(`These are the first ${most}. Narrow the filter, or raise --limit.`);
        yield job;
      }
    }
    if (options.json) return printJsonArray(chosen());
    const found: JobView[] = [];
    for await (const job of chosen()) found.push(job);
    return print(options, found, jobsTable);
  });
}

export async function show(id: string, options: CommonOptions): Promise<void> {
  await print(options, await withService(options, (service) => service.showJob(id)), describeJob);
}

export function spend(options: CommonOptions & { from?: string; to?: string; by?: string; format?: string }) {
  const { from, to, by } = options;
  const json = formatOf(options) === "json";
  const isCsv = formatOf(options) === "csv";
  return withService(options, async (service) => {
    if (by) {
      const view = await service.spendTotals({ from, to, by });
      const fields = by.split(",");
      if (isCsv) return write(viewsCsv([...fields, ...TOTAL_COLUMNS], view.totals));
      return print({ json }, view, () => describeTotals(fields, view));
    }
    const charges = await allCharges(service, { from, to });
    if (isCsv) return write(viewsCsv(CHARGE_COLUMNS, charges));
    const { amount: total, confirmed, unconfirmed } = inUsd(charges.reduce(addCharge, NO_CHARGES));
    return print({ json }, { total, confirmed, unconfirmed, charges }, describeCharges);
  });
}
