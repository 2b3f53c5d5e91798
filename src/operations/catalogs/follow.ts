import type { z } from "zod";
import { toMilliseconds } from "../../base/duration.ts";
import { Conflict, Refusal } from "../../base/errors.ts";
import { sha256 } from "../../base/hash.ts";
import { readBlob } from "../../evidence/blobs.ts";
import { readFollowed, storeFetches, storeFollowed } from "../../evidence/catalog-files.ts";
import { named } from "../../imports/named.ts";
import { wakeUpForSource } from "../../imports/sources.ts";
import { findSource, readCatalogRecord } from "../../ledger/catalogs.ts";
import { importsOfCatalog, latestImport, openImports } from "../../ledger/imports.ts";
import type { Stored } from "../../ledger/ledger.ts";
import { RECENT_IMPORTS } from "../../lifecycle/catalogs/catalog.ts";
import { holdsSample } from "../../lifecycle/catalogs/import.ts";
import {
  type Fetches,
  fetchesOf,
  newSource,
  nextFetchAt,
  type Source,
  sourceId,
} from "../../lifecycle/catalogs/source.ts";
import { commitOne, untilNoConflict } from "../../runtime/advance.ts";
import { type Context, clockOf } from "../../runtime/context.ts";
import { faultOf } from "../../runtime/faults.ts";
import type { Failed, Later } from "../../runtime/wake.ts";
import { fetchCatalog, type Validators } from "../preparation/fetch-catalog.ts";
import type { CatalogFile, PlanlessSubmission } from "../preparation/submission.ts";
import { followOptions, importOptions, parseRequest } from "../requests.ts";
import type { CatalogView, ImportView } from "../views.ts";
import { stoppedImportOf } from "./catalog-problems.ts";
import { catalogView } from "./catalog-status.ts";
import { catalogNamed, importOfCatalog } from "./find-import.ts";
import { importCatalog, withPlan } from "./import-catalog.ts";
import { getImport } from "./import-status.ts";
import { noImageSent } from "./stored-submission.ts";

/** A followed catalog asks after photos at unchanged addresses this often. */
const PHOTOS_EVERY_MS = 86_400_000;
const SENDER = "schedule";

/** Imports now, and then on a schedule. An address that gives no catalog, or one that is stopped, is not followed. */
export async function follow(
  context: Context,
  by: string,
  sent: PlanlessSubmission<{ url: string }>,
  { every, ...given }: z.output<typeof followOptions>,
): Promise<ImportView> {
  const { url } = sent.catalog;
  const { submission, options } = await withPlan(context, sent, importOptions.parse(given));
  const fetched = await fetchCatalog(context.http, url);
  const { file, validators } = fetched as NonNullable<typeof fetched>;
  const view = await importCatalog(context, by, { ...submission, catalog: file }, { ...options, isFetched: true });
  if (view.status !== "rejected") await startFollowing(context, by, view, { url, every, validators });
  return view;
}

/** For a catalog whose import `view` has just come from the address. */
export async function startFollowing(
  context: Context,
  by: string,
  view: ImportView,
  { url, every, validators }: { url: string; every: string; validators?: Validators },
): Promise<void> {
  const { ledger, storage } = context;
  const fetches = { fetchedAt: ledger.now(), failures: 0, file: { sha256: view.file.sha256, ...validators } };
  await storeFetches(storage, view.catalog, fetches);
  await schedule(context, by, view.catalog, { url, every }, fetches);
}

/** For a catalog that follows an address. */
export async function changeSchedule(context: Context, by: string, name: string, given: string | undefined) {
  const { every } = parseRequest(followOptions, { every: given });
  const [source, followed] = await Promise.all([findSource(context.ledger, name), readFollowed(context.storage, name)]);
  if (!source || !followed?.url) throw new Conflict(`The catalog ${name} follows no address.`);
  await schedule(context, by, name, { url: followed.url, every }, fetchesOf(source.record));
}

async function schedule(
  context: Context,
  by: string,
  catalog: string,
  { url, every }: { url: string; every: string },
  fetches: Fetches,
) {
  const { ledger, storage } = context;
  const followed = { url, everyMs: toMilliseconds(every), by, since: ledger.now() };
  await storeFollowed(storage, catalog, followed);
  const to = newSource(catalog, followed, fetches, clockOf(context));
  const stored = await untilNoConflict<Source, Stored<Source>>(ledger, to.id, (from) =>
    commitOne(context, { from, to, event: "followed", by }),
  );
  await context.queues.wake(wakeUpForSource(context, stored));
}

/** Its videos and feeds stay as they are. */
export async function unfollow(context: Context, by: string, name: string): Promise<CatalogView> {
  const { ledger, storage } = context;
  const catalog = await catalogNamed(context, name);
  await storeFollowed(storage, name, { everyMs: 0, by, since: ledger.now() });
  await untilNoConflict<Source, unknown>(
    ledger,
    sourceId(name),
    async (from) => from && commitOne(context, { from, to: from.record, event: "unfollowed", by, removes: true }),
  );
  return catalogView(context, catalog);
}

/** Fetches now, whatever the schedule says. With nothing new, it answers with the catalog as it stands. */
export async function refresh(context: Context, by: string, name: string): Promise<ImportView> {
  await catalogNamed(context, name);
  const claimed = await untilNoConflict<Source, Stored<Source>>(context.ledger, sourceId(name), async (from) => {
    if (!from) throw new Conflict(`The catalog ${name} follows no address.`);
    return claim(context, from, by);
  });
  const outcome = await fetchSource(context, claimed, by);
  if ("error" in outcome) throw outcome.error;
  return outcome.view ?? getImport(context, name);
}

/** Answers a source's wake-up. Of several workers, the one whose claim is written first fetches. */
export async function fetchIfDue(context: Context, id: string): Promise<Later | Failed | undefined> {
  const { ledger, settings } = context;
  const from = await ledger.read<Source>(id);
  if (!from) return undefined;
  if ((from.dueAt ?? 0) > ledger.now()) return void (await context.queues.wake(wakeUpForSource(context, from)));
  // A file that changes faster than it is validated would otherwise never be taken in.
  if ((await openImports(ledger, from.record.catalog)).some(({ problem }) => !problem)) {
    await ledger.reschedule(id, from.token, settings.pollMs);
    return { againInMs: settings.pollMs * 1.1 };
  }
  const claimed = await claim(context, from, undefined);
  const outcome = claimed === "conflict" ? {} : await fetchSource(context, claimed, SENDER);
  return "error" in outcome ? { failure: faultOf(outcome.error).message } : undefined;
}

function claim(context: Context, from: Stored<Source>, by: string | undefined) {
  const to = { ...from.record, dueAt: context.ledger.now() + context.settings.leaseMs };
  return commitOne<Source>(context, { from, to, event: "fetching", by });
}

/** Fetches and imports under a claim, and records how that went and when the next fetch is due. */
async function fetchSource(
  context: Context,
  claimed: Stored<Source>,
  sender: string,
): Promise<{ view?: ImportView } | { error: unknown }> {
  const { ledger, storage, settings, log } = context;
  const source = claimed.record;
  const keepClaim = () => ledger.reschedule(source.id, claimed.token, settings.leaseMs);
  const heartbeat = setInterval(() => keepClaim().catch(() => {}), settings.leaseMs / 3);
  const outcome = await importFrom(context, source, sender, keepClaim)
    .catch((error: unknown) => ({ error }))
    .finally(() => clearInterval(heartbeat));
  if ("error" in outcome && context.stopping.aborted) throw outcome.error;

  const fetchedAt = ledger.now();
  const failingSince = source.failingSince ?? fetchedAt;
  // A file that a finding stops renews no price, though fetching it again soon would not help.
  const isStopped = (await stoppedImportOf(ledger, source.catalog))?.isFetched;
  const fetches: Fetches =
    "error" in outcome
      ? {
          ...fetchesOf(source),
          fetchedAt,
          failures: source.failures + 1,
          failingSince,
          problem: faultOf(outcome.error).message,
        }
      : { fetchedAt, failures: 0, failingSince: isStopped && failingSince, problem: undefined, file: outcome.file };
  if (fetches.problem) log.warn({ catalog: source.catalog, reason: fetches.problem }, "fetch_failed");
  if (!(await keepClaim())) return outcome;
  await storeFetches(storage, source.catalog, fetches);
  const to = { ...source, ...fetches, dueAt: nextFetchAt(fetches, source.everyMs, clockOf(context)) };
  const stored = await commitOne<Source>(context, { from: claimed, to, event: "fetched" });
  if (stored !== "conflict") await context.queues.wake(wakeUpForSource(context, stored));
  return outcome;
}

/** The shop's file as the catalog last had it. Undefined has it imported whatever it holds. */
async function lastFileOf({ ledger }: Context, { catalog, file }: Source, sender: string): Promise<Fetches["file"]> {
  const latest = await latestImport(ledger, catalog);
  // A person who refreshes after sending a bad file by hand wants the shop's again.
  if (sender !== SENDER && latest?.rejected && !latest.isFetched) return undefined;
  // A fetch may have failed or died after filing its import.
  for await (const { record } of importsOfCatalog(ledger, catalog, (latest?.sequence ?? 0) - RECENT_IMPORTS))
    if (record.isFetched) return record.file.sha256 === file?.sha256 ? file : { sha256: record.file.sha256 };
  return file;
}

async function importFrom(context: Context, source: Source, sender: string, keepClaim: () => Promise<unknown>) {
  const { ledger, storage, http, stopping } = context;
  const { catalog: name } = source;
  const followed = await readFollowed(storage, name);
  if (!followed?.url || followed.since !== source.since)
    throw new Refusal("Storage has lost its address. Follow it again.");
  const known = await lastFileOf(context, source, sender);
  const fetched = await fetchCatalog(http, followed.url, known, stopping);
  const file = fetched ? { sha256: sha256(fetched.file.bytes), ...fetched.validators } : known;

  const { record: catalog } = await readCatalogRecord(ledger, name);
  const [last, latest] = await Promise.all([importOfCatalog(context, catalog), latestImport(ledger, name)]);
  const arePhotosDue = (catalog.photosAt ?? 0) + PHOTOS_EVERY_MS <= ledger.now();
  const isNew = fetched !== undefined && file?.sha256 !== known?.sha256;
  // The stored file would undo whatever came after it: a stopped file, a partial import or a cancel.
  const isLastWord = latest?.id === last.id && !last.partial && (await named(context, last)).status === "live";
  const isDue =
    isLastWord && (arePhotosDue || (last.pricesUntil ?? Number.POSITIVE_INFINITY) <= ledger.now() || last.problem);
  if (!isNew && !isDue) return { file };
  if (!(await keepClaim())) throw new Conflict("The catalog was unfollowed or fetched again meanwhile.");

  const sent: CatalogFile = isNew
    ? fetched.file
    : { name: last.file.name, bytes: await readBlob(storage, last.file.sha256) };
  const given = importOptions.parse({ catalog_name: name, sample: holdsSample(last) ? last.sample : undefined });
  const { submission, options } = await withPlan(
    context,
    { catalog: sent, readImage: noImageSent, readBrandFile: noImageSent },
    given,
  );
  return {
    file,
    view: await importCatalog(context, sender, submission, {
      ...options,
      keepsPhotos: !arePhotosDue || undefined,
      isFetched: isNew || undefined,
    }),
  };
}
