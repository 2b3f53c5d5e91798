import type { z } from "zod";
import { Conflict, Refusal } from "../../base/errors.ts";
import { formatUsd, toMicros, toUsd } from "../../base/money.ts";
import { addImportNote, storeRaise } from "../../evidence/catalog-files.ts";
import { driveImport } from "../../imports/drive.ts";
import { showImportAgain, wakeImport } from "../../imports/flow.ts";
import { heldRemovalsOf } from "../../imports/named.ts";
import { budgetOf, recordRaise } from "../../ledger/budget.ts";
import { latestImport, openImports } from "../../ledger/imports.ts";
import { holdsSample, type Import, type Steering, steered } from "../../lifecycle/catalogs/import.ts";
import { releaseHeldJobs } from "../../purchase/budget/held-jobs.ts";
import { advance } from "../../runtime/advance.ts";
import type { Context } from "../../runtime/context.ts";
import type { releaseRequest } from "../requests.ts";
import type { ImportView } from "../views.ts";
import { type Found, findImport, liveImportsOf } from "./find-import.ts";
import { getImport } from "./import-status.ts";

/** A small import is dealt with before the answer. The workers finish a large one. */
const INLINE_MS = 2000;

export async function driveForAMoment(context: Context, id: string): Promise<void> {
  const { ledger } = context;
  const before = await ledger.read<Import>(id);
  if (before?.record.phase !== "validating") await driveImport(context, id, ledger.now() + INLINE_MS);
  const after = await ledger.read<Import>(id);
  if (after) await wakeImport(context, after);
}

export async function findLiveImport(context: Context, name: string): Promise<Found> {
  const found = await findImport(context, name);
  if (found.status === "live" || (found.isByName && (await liveImportsOf(context, found.catalog)).length > 0))
    return found;
  const latest = await latestImport(context.ledger, found.record.catalog);
  const isOther = latest && latest.id !== found.record.id && !latest.rejected && !latest.cancelled;
  throw new Conflict(
    `Import ${found.record.id} is ${found.status}.${isOther ? ` The catalog's latest is ${latest.id}.` : ""}`,
  );
}

/** Stores what a person asks of an import, and has its catalog take that in. */
async function ask(
  context: Context,
  by: string,
  record: Import,
  what: Exclude<keyof Steering, "chunks">[],
  note?: string,
) {
  const { ledger, storage } = context;
  for (const name of what) await addImportNote(storage, record, name, by, ledger.now());
  const why = { event: what.includes("cancelled") ? "cancelled" : "released", by, note } as const;
  const asked = Object.fromEntries(what.map((name) => [name, true]));
  await advance<Import>(context, record.id, why, (now, clock) => steered(now, asked, clock.now + clock.leaseMs));
}

/** Lets go what is held: jobs outside the sample, those that the month's budget now covers, and removals. */
export async function release(
  context: Context,
  by: string,
  name: string,
  request: z.output<typeof releaseRequest>,
): Promise<ImportView> {
  const { ledger, storage } = context;
  const found = await findLiveImport(context, name);
  const { catalog } = found.record;
  if (request.budget !== undefined) {
    const { month, planned, setBy } = await budgetOf(ledger, catalog, ledger.now());
    const raise = { month, amount: toMicros(request.budget), from: planned, budgetSetBy: setBy, by };
    if (raise.amount < planned)
      throw new Refusal(
        `The plan's budget is ${formatUsd(toUsd(planned))} already. Give the month's new total, not what to add.`,
      );
    await storeRaise(storage, catalog, raise);
    await recordRaise(ledger, catalog, raise);
  }
  const live = await liveImportsOf(context, found.catalog);
  const hasHeld = ({ summary, heldRemovals, confirmed }: Import) =>
    !confirmed && (summary?.heldRemovals ?? heldRemovals);
  // Who raises a budget is not thinking of removals.
  const confirming = heldRemovalsOf(found) > 0 && request.budget === undefined ? live.find(hasHeld) : undefined;
  for (const record of live.toReversed()) {
    const isNamed = record.id === found.work.id || (found.isByName && holdsSample(record));
    const what = [
      ...(isNamed && holdsSample(record) ? ["released" as const] : []),
      ...(record === confirming ? ["confirmed" as const] : []),
    ];
    // An entry even when only the budget changed: it says who raised it, and lets its loss be noticed.
    if (isNamed || what.length > 0) await ask(context, by, record, what, request.budget && `budget ${request.budget}`);
    if (what.length > 0) await driveForAMoment(context, record.id);
  }
  await releaseHeldJobs(context, catalog);
  await showImportAgain(context, found.record.id);
  return getImport(context, name);
}

/** Stops what is not yet paid for. What is paid for is still collected. */
export async function cancel(context: Context, by: string, name: string): Promise<ImportView> {
  const { record, work, catalog, status, isByName } = await findImport(context, name);
  const live = status === "live" || isByName ? await liveImportsOf(context, catalog) : [];
  // Whole imports that are live together have the same file, and so the same work.
  const chosen = live.filter(
    (one) => isByName || one.id === work.id || (!record.partial && !one.partial && !one.sameAs),
  );
  for (const one of chosen) await ask(context, by, one, ["cancelled"]);
  const ids = new Set(chosen.map(({ id }) => id));
  for (const { id } of await openImports(context.ledger, record.catalog))
    if (ids.has(id)) await driveForAMoment(context, id);
  return getImport(context, name);
}
