import type { z } from "zod";
import { formatUsd, toUsd } from "../../base/money.ts";
import { byRow } from "../../catalog/findings.ts";
import type { Report } from "../../evidence/import-files.ts";
import type { Pause } from "../../evidence/installation-files.ts";
import { heldRemovalsOf, type Named, named } from "../../imports/named.ts";
import { type Progress, progressOf } from "../../imports/progress.ts";
import { summariseFindings } from "../../imports/revisions/report.ts";
import { pageOfImports } from "../../ledger/indexes/listings.ts";
import { membersAmong } from "../../ledger/indexes/reading.ts";
import { readPauses, STORAGE } from "../../ledger/installation/pauses.ts";
import { newCatalog } from "../../lifecycle/catalogs/catalog.ts";
import { holdsSample, type Import } from "../../lifecycle/catalogs/import.ts";
import type { State } from "../../lifecycle/states.ts";
import type { PaidKind } from "../../plan/wanted.ts";
import { LEAST_UNPRICED } from "../../purchase/budget/prices.ts";
import type { Context } from "../../runtime/context.ts";
import { findImports } from "../../runtime/ended.ts";
import { videosMadeFrom } from "../jobs/dependents.ts";
import { findJobs } from "../jobs/find-jobs.ts";
import { reasonOf } from "../jobs/reasons.ts";
import { productFinder } from "../jobs/search.ts";
import { basketView, paidIn } from "../reports/kinds.ts";
import type { importsRequest } from "../requests.ts";
import { type ImportView, isoTime, type Page } from "../views.ts";
import { describeHeldRemovals, LOST_FILES, troubleOf } from "./catalog-problems.ts";
import { type Found, findImport, jobIndexOf } from "./find-import.ts";
import { type Findings, summaryOfFindings } from "./findings.ts";

const NEEDS_PERSON: State[] = ["needs_attention", "dead", "held"];
/** Those that a person can do something about come first. */
const BLOCKING: State[] = [
  ...NEEDS_PERSON,
  "review",
  "retry_wait",
  "submitting",
  "downloading",
  "accepted",
  "leased",
  "ready",
];
const BLOCKED_SHOWN = 10;
const VIDEOS_SHOWN = 50;

export async function getImport(context: Context, name: string): Promise<ImportView> {
  const { ledger } = context;
  const found = await findImport(context, name);
  const pauses = await readPauses(ledger);
  const progress = await progressOf(ledger, found, pauses);
  const findings = (!found.isByName && found.record.summary) || (await summaryOfFindings(context, found));
  const view = viewOf(found, progress, findings, pauses);
  const ofCatalog = found.isByName ? (await troubleOf(ledger, found.catalog)).problems : [];
  const problems = [...new Set([...view.problems, ...ofCatalog])];
  return {
    ...view,
    problems,
    needs_person: view.needs_person || problems.length > 0,
    blocked: await blockingJobs(context, name, found, progress, pauses),
  };
}

/** Newest first, without the findings, changes and blocking jobs that `getImport` adds. */
export async function listImports(
  context: Context,
  { catalog, cursor, limit }: z.output<typeof importsRequest>,
): Promise<Page<ImportView>> {
  const { ledger } = context;
  const [ids, pauses] = await Promise.all([pageOfImports(ledger, catalog, cursor, limit + 1), readPauses(ledger)]);
  const items = (await findImports(context, ids.slice(0, limit))).map(async (record) => {
    const imported = await named(context, record);
    const findings = { findings: record.summary?.findings ?? {}, firstFindings: [] };
    return { ...viewOf(imported, await progressOf(ledger, imported, pauses), findings, pauses), changes: [] };
  });
  return { items: await Promise.all(items), next_cursor: ids.length > limit ? (ids[limit - 1] as string) : null };
}

export function dryRunView(
  record: Import,
  { summary, findings, changes = [] }: Pick<Report, "findings"> & Partial<Report>,
): ImportView {
  const progress = {
    settled: true,
    videos: {},
    paid: {},
    stale: 0,
    spent: 0,
    waitsFor: [],
    stalledTrials: 0,
    abovePlan: [],
  };
  const work = { ...record, summary, heldRemovals: undefined };
  const imported = {
    record: work,
    work,
    catalog: newCatalog(record.catalog),
    status: "live",
    isCatalog: false,
    isFinal: true,
  } as const;
  const view = viewOf(imported, progress, summariseFindings(findings), {});
  return {
    ...view,
    id: null,
    status: record.rejected ? "rejected" : "dry_run",
    phase: "done",
    findings: byRow(findings),
    changes,
  };
}

function viewOf(
  imported: Named,
  progress: Progress,
  { findings, firstFindings }: Findings,
  pauses: Record<string, Pause>,
): ImportView {
  const { record, status } = imported;
  const { settled, videos, paid, stale } = progress;
  const problems = problemsOf(imported, progress, pauses);
  const stuck: State[] = settled ? [...NEEDS_PERSON, "review"] : ["needs_attention", "dead"];
  return {
    id: record.id,
    catalog: record.catalog,
    status,
    phase: record.rejected ? "done" : record.phase,
    settled,
    needs_person:
      problems.length > 0 ||
      stuck.some((state) => videos[state] || paidIn(progress, state)) ||
      stale > 0 ||
      Object.keys(findings).some((action) => action !== "note"),
    counts: videos,
    clips: paid.clip ?? {},
    paid,
    stale,
    diff: record.summary?.diff ?? { new: 0, changed: 0, unchanged: 0, removed: 0 },
    changes: record.summary?.firstChanges ?? [],
    change_count: record.summary?.changes ?? 0,
    held_removals: heldRemovalsOf(imported),
    cost: { estimated: toUsd(record.summary?.estimated ?? 0), spent: toUsd(progress.spent) },
    by_kind: basketView(record.summary?.basket),
    products: record.products,
    finding_counts: findings,
    findings: firstFindings,
    blocked: [],
    problems,
    warnings: [],
    partial: record.partial,
    sample: holdsSample(record) ? (record.sample ?? null) : null,
    previous: record.previous ?? null,
    same_as: record.sameAs ?? null,
    file: { name: record.file.name, sha256: record.file.sha256 },
    sender: record.sender,
    created_at: isoTime(record.at),
  };
}

function problemsOf(imported: Named, progress: Progress, pauses: Record<string, Pause>): string[] {
  const { record, catalog, status } = imported;
  const { settled, waitsFor, stalledTrials, abovePlan } = progress;
  const heldRemovals = heldRemovalsOf(imported);
  const problems = [...waitsFor, ...(settled ? [] : [STORAGE])].flatMap((target) =>
    pauses[target] ? `${target} is paused: ${pauses[target].message}` : [],
  );
  if (record.problem) problems.push(record.problem);
  if (catalog.hasLostFiles && status === "live" && record.phase === "done") problems.push(LOST_FILES);
  if (heldRemovals > 0) problems.push(describeHeldRemovals(heldRemovals));
  if (stalledTrials >= LEAST_UNPRICED) problems.push(describeStalledTrials(stalledTrials));
  return [...problems, ...abovePlan.map(describeAbovePlan)];
}

function describeStalledTrials(count: number): string {
  return `${count} first purchases may have been charged and have shown no price, so the rest are held. Resolve or redrive those, or raise the budget.`;
}

function describeAbovePlan({ provider, count, planned, reported }: Progress["abovePlan"][number]): string {
  const each = (total: number) => formatUsd(toUsd(total / count));
  return `${provider} reports a price of ${each(reported)} for what was planned at ${each(planned)}. Further ones are reserved at the reported price.`;
}

async function blockingJobs(
  context: Context,
  name: string,
  found: Found,
  { paid }: Progress,
  pauses: Record<string, Pause>,
): Promise<ImportView["blocked"]> {
  const blocked: ImportView["blocked"] = [];
  if (found.status !== "live") return blocked;
  const own = jobIndexOf(found);
  const waiting = BLOCKING.flatMap((state) =>
    (Object.keys(paid) as PaidKind[]).flatMap((kind) => (paid[kind]?.[state] ? { kind, state } : [])),
  );
  for (const { kind, state } of waiting) {
    if (blocked.length === BLOCKED_SHOWN) break;
    const { jobs } = await findJobs(context, { import: name, kind, state }, undefined, BLOCKED_SHOWN - blocked.length);
    const productOf = await productFinder(context.ledger, jobs);
    // One that waits for another is not what holds things up.
    const entries = jobs
      .filter(({ hold }) => hold !== "input")
      .map(async (job) => {
        const ids = await videosMadeFrom(context.ledger, job.id, VIDEOS_SHOWN);
        const videos = await membersAmong(context.ledger, own, ids);
        return {
          clip: job.id,
          kind,
          product_id: job.product,
          product_name: productOf(job)?.name ?? null,
          state: job.state,
          reason: reasonOf(job, pauses),
          videos,
        };
      });
    blocked.push(...(await Promise.all(entries)));
  }
  return blocked;
}
