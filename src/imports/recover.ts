import type { Product } from "../catalog/product.ts";
import { addImportNote } from "../evidence/catalog-files.ts";
import {
  createImportFile,
  type ImportFileName,
  missingFilesOf,
  readImportFile,
  type Setup,
  type Snapshot,
  snapshotsOf,
} from "../evidence/import-files.ts";
import { baselineOf, forgetCheckedChunks } from "../ledger/imports.ts";
import { keys } from "../ledger/keys.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { jobBatches } from "../ledger/listings.ts";
import { holdsSample, type Import } from "../lifecycle/import.ts";
import type { Job } from "../lifecycle/job.ts";
import { parsePlan } from "../plan/plan.ts";
import type { WantedVideo } from "../plan/wanted.ts";
import { advance } from "../runtime/advance.ts";
import type { Context } from "../runtime/context.ts";
import { readInputs } from "../runtime/inputs.ts";
import { wantedBy } from "./seeds.ts";

type Known = Pick<Product, "name" | "skus" | "link">;

/**
 * Makes an import's lost files again from its jobs, so that feeds, exports and the next import can read it. Redis
 * does not know its rows: names, SKUs and links come from the import before it, and prices stay unknown, which keeps
 * every older video with a price from standing in for its own. Call it for a catalog's imports in order.
 */
export async function recoverImport(context: Context, record: Import, by: string): Promise<void> {
  const { ledger, storage } = context;
  if (record.phase === "validating") await forgetCheckedChunks(ledger, record.id);
  const missing = await missingFilesOf(storage, record);
  if (missing.length === 0) return;
  // First, so that a crash cannot leave files that pass for the real ones.
  await addImportNote(storage, record, "recovered", by, ledger.now());
  await advance<Import>(context, record.id, { event: "recovered", by }, (now) => ({ ...now, recovered: true }));
  if (!record.sameAs) return writeFromJobs(context, record, new Set(missing));
  for (const name of missing) {
    const copy = name.startsWith("reports/") ? reportOf(record) : await readImportFile(storage, record.sameAs, name);
    await createImportFile(storage, record.id, name, copy);
  }
}

async function writeFromJobs(context: Context, record: Import, missing: Set<ImportFileName>): Promise<void> {
  const { storage } = context;
  const { id, chunks, filedChunks, summary } = record;
  const { snapshots, prices, sample, ownLocale } = await snapshotsFromJobs(context, record);
  const surviving = new Map<number, Product[]>();
  for (let chunk = 0; chunk < chunks; chunk++)
    if (!missing.has(`chunks/${chunk}`))
      surviving.set(chunk, (await readImportFile(storage, id, `chunks/${chunk}`)).products);
  const placed = new Set([...surviving.values()].flat().map((product) => product.id));
  const unplaced = [...snapshots.values()].map(({ product }) => product).filter((product) => !placed.has(product.id));

  const videos = [...snapshots.values()].flatMap((snapshot) => snapshot.videos);
  await createImportFile(storage, id, "setup", setupOf(record, videos, prices, ownLocale));
  const size = Math.ceil(unplaced.length / Math.max(1, filedChunks - surviving.size));
  for (let chunk = 0; chunk < chunks; chunk++) {
    const products = surviving.get(chunk) ?? unplaced.splice(0, size);
    await createImportFile(storage, id, `chunks/${chunk}`, { products, photos: {} });
    if (!missing.has(`snapshots/${chunk}`)) continue;
    const made = products.flatMap((product) =>
      snapshots.has(product.id) ? { ...snapshots.get(product.id), product } : [],
    );
    await createImportFile(storage, id, `snapshots/${chunk}`, { snapshots: made as Snapshot[] });
  }
  if (summary) await createImportFile(storage, id, `reports/${summary.chunks}`, { ...reportOf(record), sample });
}

async function snapshotsFromJobs(context: Context, record: Import) {
  const { ledger } = context;
  const { known, ownLocale } = await knownBefore(context, record);
  const snapshots = new Map<string, Snapshot>();
  const prices: Setup["prices"] = {};
  const sample = new Set<string>();
  for await (const batch of jobBatches(ledger, [keys.jobsOfImport(record.id)])) {
    const videos = batch.map((stored) => stored.record).filter((job): job is Job<"video"> => !job.purchase);
    const inputs = await readInputs(ledger, videos);
    for (const video of videos) {
      const product = productOf(record, video.product, known.get(video.product), ledger.now());
      const snapshot = snapshots.get(product.id) ?? {
        product,
        photos: {},
        clips: [],
        videos: [],
        findings: [],
        copyKeys: [],
      };
      const clip = inputs.find(video.inputs?.clip ?? "") as Job<"clip"> | undefined;
      const wanted = wantedBy([video], clip && !snapshot.clips.some(({ id }) => id === clip.id) ? [clip] : []);
      snapshot.videos.push(...wanted.videos);
      snapshot.clips.push(...wanted.clips);
      Object.assign(prices, wanted.prices);
      snapshots.set(product.id, snapshot);
      if (holdsSample(record) && !video.outsideSample?.includes(record.id)) sample.add(product.id);
    }
  }
  return { snapshots, prices, sample: [...sample], ownLocale };
}

/** The import's baseline, oldest first. One that was recovered lacks the products whose jobs had moved on, so it brings its own. */
async function importsBefore(ledger: Ledger, { catalog, sequence }: Import): Promise<Import[]> {
  const baseline = await baselineOf(ledger, catalog, sequence);
  return baseline[0]?.recovered ? [...(await importsBefore(ledger, baseline[0])), ...baseline] : baseline;
}

async function knownBefore({ ledger, storage }: Context, record: Import) {
  const known = new Map<string, Known>();
  let ownLocale: string | undefined;
  for (const baseline of await importsBefore(ledger, record)) {
    [ownLocale] = (await readImportFile(storage, baseline.id, "setup")).plan.locales;
    for await (const snapshots of snapshotsOf(storage, baseline))
      for (const { product } of snapshots)
        known.set(product.id, { name: product.name, skus: product.skus, link: product.link });
  }
  return { known, ownLocale };
}

function productOf({ pricesUntil }: Import, id: string, known: Known | undefined, now: number): Product {
  return {
    ...{ id, row: 0, name: id, skus: [], link: "", ...known },
    ...{ description: "", category: "", brand: "", images: [], active: true, columns: {}, locales: {} },
    ...{ price: null, compare_at_price: null, price_varies: false, currency: null },
    // An import that did not note when its first sale turns may already show a wrong price.
    price_until: pricesUntil ?? now,
  };
}

/** The plan has only what readers ask of it: which videos it wants. They are all taken to show a price. */
function setupOf(record: Import, videos: WantedVideo[], prices: Setup["prices"], ownLocale?: string): Setup {
  const distinct = (values: string[]) => (values.length > 0 ? [...new Set(values)] : undefined);
  const templates = (distinct(videos.map(({ template }) => template)) ?? ["lost"]).map((name) => {
    const variants = distinct(videos.flatMap((video) => (video.template === name ? video.variant : [])));
    const captions = { price: "{{ product.price }}" };
    return { name, captions, variants: variants && Object.fromEntries(variants.map((variant) => [variant, {}])) };
  });
  const locales = distinct(videos.map(({ locale }) => locale))?.sort(
    (a, b) => Number(b === ownLocale) - Number(a === ownLocale),
  );
  const aspect_ratios = distinct(videos.map(({ ratio }) => ratio));
  const planText = JSON.stringify({ catalog: record.catalog, locales, aspect_ratios, templates });
  const leftOut = { inactive: [], filtered: [], skipped: [] };
  return { plan: parsePlan(planText), planText, brand: {}, prices, layout: null, leftOut, findings: [] };
}

function reportOf({ summary }: Import) {
  return { summary: summary as NonNullable<typeof summary>, findings: summary?.firstFindings ?? [] };
}
