import type { z } from "zod";
import { Conflict, Refusal } from "../../base/errors.ts";
import { formatUsd, toMicros, toUsd } from "../../base/money.ts";
import { acceptCopy, addImportNote, storeRaise } from "../../evidence/catalog-files.ts";
import { createImportFile, readImportFile, type Snapshot, snapshotsOf } from "../../evidence/import-files.ts";
import { driveImport } from "../../imports/drive.ts";
import { wakeImport } from "../../imports/flow.ts";
import { imageUrl } from "../../imports/photos.ts";
import { budgetOf, recordRaise } from "../../ledger/budget.ts";
import { latestImport, liveImports } from "../../ledger/imports.ts";
import { endImport, holdsSample, type Import, inPhase, releaseImport } from "../../lifecycle/import.ts";
import { releaseHeldJobs } from "../../purchase/held-jobs.ts";
import { advance } from "../../runtime/advance.ts";
import type { Context } from "../../runtime/context.ts";
import type { amendRequest, releaseRequest } from "../requests.ts";
import type { ImportView } from "../views.ts";
import { inChunks } from "./chunks.ts";
import { findImport } from "./find-import.ts";
import { getImport } from "./import-status.ts";

/** A small import is dealt with before the answer. The workers finish a large one. */
const INLINE_MS = 2000;

async function readLiveImport(context: Context, id: string): Promise<Import> {
  const { record, keeper } = await findImport(context, id);
  const ended = [record, keeper].find(({ standing }) => standing !== "live");
  if (!ended) return keeper;
  const latest = await latestImport(context.ledger, record.catalog);
  const successor = latest?.standing === "live" && latest.id !== id ? ` The catalog's latest is ${latest.id}.` : "";
  throw new Conflict(`Import ${id} is ${ended.standing}.${successor}`);
}

/** Lets held jobs go: those outside the sample, and those that the month's budget now covers. */
export async function release(
  context: Context,
  by: string,
  id: string,
  request: z.output<typeof releaseRequest>,
): Promise<ImportView> {
  const { ledger, storage } = context;
  const record = await readLiveImport(context, id);
  if (request.budget !== undefined) {
    const { month, planned, setBy } = await budgetOf(ledger, record.catalog, ledger.now());
    const raise = { month, amount: toMicros(request.budget), from: planned, budgetSetBy: setBy, by };
    if (raise.amount < planned)
      throw new Refusal(
        `The plan's budget is ${formatUsd(toUsd(planned))} already. Give the month's new total, not what to add.`,
      );
    await storeRaise(storage, record.catalog, raise);
    await recordRaise(ledger, record.catalog, raise);
  }
  if (holdsSample(record)) await addImportNote(storage, record, "released", by, ledger.now());
  // An entry even when only the budget changed: it says who raised it, and lets its loss be noticed.
  const why = { event: "released", by, note: request.budget && `budget ${request.budget}` } as const;
  const released = await advance<Import>(context, record.id, why, (now, clock) => ({
    ...releaseImport(now, clock.now),
  }));
  if (released?.record.phase === "releasing") await driveImport(context, record.id, ledger.now() + INLINE_MS);
  await releaseHeldJobs(context, record.catalog);
  return getImport(context, id);
}

/** Stops what is not yet paid for. What is paid for is still collected. */
export async function cancel(context: Context, by: string, id: string): Promise<ImportView> {
  const { ledger, storage } = context;
  const { record } = await findImport(context, id);
  const live = record.standing === "live" ? [...(await liveImports(ledger)).values()] : [];
  const sharingItsWork = live.filter(
    (other) => other.id === id || other.id === record.repeats?.id || other.sameAs === id,
  );
  for (const one of sharingItsWork.sort((a, b) => a.sequence - b.sequence)) {
    await addImportNote(storage, one, "cancelled", by, ledger.now());
    await advance<Import>(context, one.id, { event: "cancelled", by }, (now, clock) =>
      endImport(now, "cancelled", clock.now),
    );
    await driveImport(context, one.id, ledger.now() + INLINE_MS);
  }
  return getImport(context, id);
}

const AMENDMENTS = { accept: "copy_review", retry: "image_review" } as const;

/** Validates some of an import's products again: with their long text accepted, or their image fetched anew. */
export async function amend(
  context: Context,
  by: string,
  id: string,
  how: keyof typeof AMENDMENTS,
  { rows, products }: z.output<typeof amendRequest>,
) {
  const { ledger, storage } = context;
  const record = await readLiveImport(context, id);
  if (record.phase !== "done")
    throw new Conflict(`Import ${id} is still ${record.phase}. Try again when its findings are in.`);
  const { plan, imagesBase } = await readImportFile(storage, record.id, "setup");
  const isNamed = ({ product }: Snapshot) =>
    rows.length + products.length === 0 || rows.includes(product.row) || products.includes(product.id);
  const chosen: Snapshot[] = [];
  for await (const snapshots of snapshotsOf(storage, record)) {
    chosen.push(
      ...snapshots.filter(
        (snapshot) => isNamed(snapshot) && snapshot.findings.some(({ action }) => action === AMENDMENTS[how]),
      ),
    );
  }
  if (chosen.length === 0) throw new Refusal(`None of those rows has the finding ${AMENDMENTS[how]}.`);
  if (how === "retry" && !chosen.some(({ product }) => imageUrl(product.images[0] ?? "", imagesBase))) {
    throw new Refusal("Those images are files, not URLs. Put them right and import the catalog again.");
  }

  if (how === "accept")
    for (const key of chosen.flatMap(({ copyKeys }) => copyKeys))
      await acceptCopy(storage, record.catalog, key, by, ledger.now());
  let chunks = record.chunks;
  for (const part of inChunks(plan, chosen)) {
    const kept = part
      .flatMap(({ photos }) => Object.entries(photos))
      .filter(([image]) => how === "accept" || !imageUrl(image, imagesBase));
    const chunk = { products: part.map(({ product }) => product), photos: Object.fromEntries(kept) };
    while (!(await createImportFile(storage, record.id, `chunks/${chunks++}`, chunk)));
  }
  const amended = await advance<Import>(context, record.id, { event: how, by }, (now, clock) =>
    now.standing === "live"
      ? inPhase({ ...now, chunks: Math.max(now.chunks, chunks) }, "validating", clock.now + clock.leaseMs)
      : now,
  );
  if (amended) await wakeImport(context, amended);
  return getImport(context, id);
}
