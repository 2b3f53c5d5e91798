import { randomBytes } from "node:crypto";
import type { Product } from "../../catalog/product.ts";
import { createImportFile, type Snapshot } from "../../evidence/import-files.ts";
import { asDifference, createRevision, readKnowledge, revisionNumbers } from "../../evidence/revisions.ts";
import { slotBatches } from "../../ledger/catalogs.ts";
import { importsOfCatalog } from "../../ledger/imports.ts";
import { type CatalogRecord, standingIn } from "../../lifecycle/catalogs/catalog.ts";
import { type KnownProduct, noKnowledge } from "../../lifecycle/catalogs/known-products.ts";
import type { ProductSlots } from "../../lifecycle/catalogs/slots.ts";
import { jobsBehind } from "../../lifecycle/dependencies.ts";
import type { Job } from "../../lifecycle/job.ts";
import type { Context } from "../../runtime/context.ts";
import { JobSet } from "../../runtime/job-set.ts";
import { wantedBy } from "../seeds.ts";

function productOf({
  product: id,
  name,
  skus,
  link,
  links = {},
  priceUntil,
  lacksSku,
  shopIds,
}: ProductSlots): Product {
  const locales = Object.fromEntries(Object.entries(links).map(([locale, own]) => [locale, { link: own }]));
  return {
    ...{ id, row: 0, name, skus, link, locales, price_until: priceUntil, lacks_sku: lacksSku, shop_ids: shopIds },
    ...{ description: "", category: "", brand: "", images: [], active: true, columns: {} },
    ...{ price: null, compare_at_price: null, price_varies: false, currency: null },
  };
}

/**
 * For storage that has lost a catalog's revisions or snapshots: writes a whole revision from what the slots and their
 * jobs hold, which is true whatever else storage turns out to have. Redis does not know the rows, so the next import
 * takes every one anew.
 */
export async function reviseFromSlots(context: Context, record: CatalogRecord): Promise<void> {
  const { ledger, storage } = context;
  const { catalog } = record;
  const [latest = 0] = await revisionNumbers(storage, catalog);
  const left = await readKnowledge(storage, catalog, latest).catch(() => noKnowledge());
  const prices = { ...left.facts.prices };
  const products: KnownProduct[] = [];
  const owner = record.current ?? "lost";

  for await (const batch of slotBatches(ledger, catalog)) {
    const jobs = new JobSet(context, catalog);
    await jobs.read(
      batch.flatMap(({ slots }) => slots.flatMap(({ video, standIn }) => [video, standIn?.video ?? video])),
    );
    const snapshotOf = (product: ProductSlots, ids: string[]): Snapshot => {
      const videos = ids.flatMap((id) => jobs.find(id) ?? []) as Job<"video">[];
      const paid = [...new Set(videos.flatMap((video) => jobsBehind(video, jobs.find)))];
      const { prices: own, ...wanted } = wantedBy(videos, paid);
      Object.assign(prices, own);
      for (const video of wanted.videos) video.airing = product.slots.find((slot) => slot.video === video.id)?.airing;
      return { product: productOf(product), photos: {}, ...wanted, findings: [], copyKeys: [] };
    };
    const store = async (idsOf: (slot: ProductSlots["slots"][number]) => string | never[]) => {
      const name = `recovered-${randomBytes(6).toString("hex")}`;
      const snapshots = batch.map((product) => snapshotOf(product, product.slots.flatMap(idsOf)));
      await createImportFile(storage, owner, `snapshots/${name}`, { snapshots });
      return `${owner}/${name}`;
    };
    const [at, standIns] = [await store(({ video }) => video), await store(({ standIn }) => standIn?.video ?? [])];
    for (const { product: id, slots, figures, said, hold, import: own } of batch) {
      const earlier = slots.some(({ standIn }) => standIn) ? [standIns] : undefined;
      products.push({
        id,
        at,
        videos: slots.length,
        earlier,
        photos: left.products.get(id)?.photos ?? [],
        figures,
        said,
        hold,
        import: own,
      });
    }
  }

  const imports = [];
  for await (const { record: one } of importsOfCatalog(ledger, catalog))
    if (one.covers)
      imports.push([one.id, { covers: one.covers, summary: one.summary, sameAs: one.sameAs, skipped: one.skipped }]);
  const number = Math.max(latest, record.applying?.to ?? record.revision) + 1;
  const revision = {
    number,
    isWhole: true,
    standing: standingIn(record),
    imports: Object.fromEntries(imports),
  } as const;
  await createRevision(storage, catalog, revision, {
    ...asDifference(left),
    facts: { ...left.facts, prices },
    products,
  });
}
