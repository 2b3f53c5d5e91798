import type { z } from "zod";
import { formatUsd, toUsd } from "../../base/money.ts";
import type { Finding } from "../../catalog/product.ts";
import { type Report, readImportFile } from "../../evidence/import-files.ts";
import type { Pause } from "../../evidence/installation-files.ts";
import { type Progress, progressOf } from "../../imports/progress.ts";
import { byRow, summariseFindings } from "../../imports/report.ts";
import { membersAmong, pageOf } from "../../ledger/indexes.ts";
import { keys } from "../../ledger/keys.ts";
import { pageOfImports } from "../../ledger/listings.ts";
import { readPauses, STORAGE } from "../../ledger/pauses.ts";
import { holdsSample, type Import, type ImportSummary } from "../../lifecycle/import.ts";
import type { State } from "../../lifecycle/states.ts";
import { LEAST_UNPRICED } from "../../purchase/prices.ts";
import type { Context } from "../../runtime/context.ts";
import { findJobs } from "../jobs/find-jobs.ts";
import { reasonOf } from "../jobs/job-view.ts";
import type { importsRequest } from "../requests.ts";
import { type ImportView, isoTime, type Page } from "../views.ts";
import { findImport } from "./find-import.ts";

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

const RECOVERED =
  "Storage lost this import's files, and they were made again from its jobs. Import the catalog again: until then new products, and videos whose photos were lost, are in no feed.";

type Findings = Pick<ImportSummary, "findings" | "firstFindings">;

export async function getImport(context: Context, id: string): Promise<ImportView> {
  const { record, keeper } = await findImport(context, id);
  const pauses = await readPauses(context.ledger);
  const progress = await progressOf(context.ledger, record, pauses);
  const findings = keeper.summary ?? summariseFindings(await listFindings(context, id));
  return { ...viewOf(record, progress, findings, pauses), blocked: await blockingClips(context, keeper, progress) };
}

/** Newest first, without the findings and blocking clips that `getImport` adds. */
export async function listImports(
  { ledger }: Context,
  { catalog, cursor, limit }: z.output<typeof importsRequest>,
): Promise<Page<ImportView>> {
  const [records, pauses] = await Promise.all([pageOfImports(ledger, catalog, cursor, limit + 1), readPauses(ledger)]);
  const items = await Promise.all(
    records
      .slice(0, limit)
      .map(async (record) =>
        viewOf(
          record,
          await progressOf(ledger, record, pauses),
          { findings: record.summary?.findings ?? {}, firstFindings: [] },
          pauses,
        ),
      ),
  );
  return { items, next_cursor: records.length > limit ? (records[limit - 1] as Import).id : null };
}

/** Until validation ends, those of the file alone. */
export async function listFindings(context: Context, id: string): Promise<Finding[]> {
  const { keeper } = await findImport(context, id);
  const name = keeper.summary ? (`reports/${keeper.summary.chunks}` as const) : "setup";
  return byRow((await readImportFile(context.storage, keeper.id, name)).findings);
}

export function dryRunView(record: Import, { summary, findings }: Report): ImportView {
  const progress = { settled: true, videos: {}, clips: {}, spent: 0, waitsFor: [], stalledTrials: 0, abovePlan: [] };
  const view = viewOf({ ...record, summary }, progress, summary, {});
  return { ...view, id: null, status: record.rejected ? "rejected" : "dry_run", phase: "done", findings };
}

function viewOf(
  record: Import,
  progress: Progress,
  { findings, firstFindings }: Findings,
  pauses: Record<string, Pause>,
): ImportView {
  const { settled, videos, clips, waitsFor } = progress;
  const problems = [...waitsFor, ...(settled ? [] : [STORAGE])].flatMap((target) =>
    pauses[target] ? `${target} is paused: ${pauses[target].message}` : [],
  );
  if (record.problem) problems.push(record.problem);
  if (record.recovered && record.standing === "live") problems.push(RECOVERED);
  if (progress.stalledTrials >= LEAST_UNPRICED) problems.push(describeStalledTrials(progress.stalledTrials));
  problems.push(...progress.abovePlan.map(describeAbovePlan));
  const stuck: State[] = settled ? [...NEEDS_PERSON, "review"] : ["needs_attention", "dead"];
  return {
    id: record.id,
    catalog: record.catalog,
    status: record.standing,
    phase: record.phase,
    settled,
    needs_person:
      problems.length > 0 ||
      stuck.some((state) => videos[state] || clips[state]) ||
      Object.keys(findings).some((action) => action !== "note"),
    counts: videos,
    clips,
    diff: record.summary?.diff ?? { new: 0, changed: 0, unchanged: 0, removed: 0 },
    cost: { estimated: toUsd(record.summary?.estimated ?? 0), spent: toUsd(progress.spent) },
    products: record.products,
    finding_counts: findings,
    findings: firstFindings,
    blocked: [],
    problems,
    partial: record.partial,
    sample: holdsSample(record) ? (record.sample ?? null) : null,
    previous: record.previous ?? null,
    same_as: record.sameAs ?? null,
    file: { name: record.file.name, sha256: record.file.sha256 },
    sender: record.sender,
    created_at: isoTime(record.at),
  };
}

function describeStalledTrials(count: number): string {
  return `${count} first clips may have been charged and have shown no price, so the rest are held. Resolve or redrive those, or raise the budget.`;
}

function describeAbovePlan({ provider, clips, planned, reported }: Progress["abovePlan"][number]): string {
  const each = (total: number) => formatUsd(toUsd(total / clips));
  return `${provider} reports a price of ${each(reported)} for clips that were planned at ${each(planned)}. Further clips are reserved at the reported price.`;
}

async function blockingClips(context: Context, record: Import, { clips }: Progress): Promise<ImportView["blocked"]> {
  const blocked: ImportView["blocked"] = [];
  if (record.standing !== "live") return blocked;
  for (const state of BLOCKING.filter((candidate) => clips[candidate])) {
    if (blocked.length === BLOCKED_SHOWN) break;
    const { found } = await findJobs(
      context,
      { import: record.id, kind: "clip", state, awaiting_approval: false },
      undefined,
      BLOCKED_SHOWN - blocked.length,
    );
    const entries = found.map(async ({ record: clip }) => {
      const ids = await pageOf(context.ledger, keys.dependentsOf(clip.id), undefined, VIDEOS_SHOWN);
      return {
        clip: clip.id,
        product_id: clip.product,
        state: clip.state,
        reason: reasonOf(clip),
        videos: await membersAmong(context.ledger, keys.jobsOfImport(record.id), ids),
      };
    });
    blocked.push(...(await Promise.all(entries)));
  }
  return blocked;
}
