import { readSlots } from "../../ledger/catalogs.ts";
import { idsStartingWith } from "../../ledger/indexes/listings.ts";
import { folded, slotsMatching } from "../../ledger/indexes/search.ts";
import { keys } from "../../ledger/keys.ts";
import type { Ledger } from "../../ledger/ledger.ts";
import type { ProductSlots } from "../../lifecycle/catalogs/slots.ts";
import type { Job } from "../../lifecycle/job.ts";
import { KINDS } from "../../lifecycle/kinds.ts";
import { recordsIn } from "../records.ts";

/** With more matches than this, they are dense enough to be found by looking at every job. */
const MOST_PRODUCTS = 2000;
const MOST_IDS = 100;
/** Without its letter, a shorter one would be mistaken for part of a product's number. */
const SHORT_ID = /^(?:[a-z]-[0-9a-f]{4,}|[0-9a-f]{8,})$/;

export interface Search {
  /** Indexes that together have every match. Undefined where any job may be one. */
  indexes?: string[];
  among(jobs: Job[]): Promise<Job[]>;
}

type OfProduct = Pick<Job, "catalog" | "product">;

/** Gives the slots of a job's product, while its catalog has that. */
export async function productFinder(
  ledger: Ledger,
  jobs: OfProduct[],
): Promise<(job: OfProduct) => ProductSlots | undefined> {
  const catalogs = [...new Set(jobs.map(({ catalog }) => catalog))];
  const productsOf = (catalog: string) => new Set(jobs.flatMap((job) => (job.catalog === catalog ? job.product : [])));
  const slots = await Promise.all(catalogs.map((catalog) => readSlots(ledger, catalog, [...productsOf(catalog)])));
  return ({ catalog, product }) => slots[catalogs.indexOf(catalog)]?.get(product)?.record;
}

function hasText(text: string, ...where: (string | undefined)[]): boolean {
  return where.some((one) => one && folded(one).includes(folded(text)));
}

/** The products whose id or name has the text, in any catalog. Undefined where those are too many to list. */
async function productsWith(ledger: Ledger, text: string): Promise<ProductSlots[] | undefined> {
  const ids = await slotsMatching(ledger, folded(text), MOST_PRODUCTS);
  const candidates = ids && recordsIn(await ledger.readEach<ProductSlots>(ids));
  return candidates?.filter(({ product, name }) => hasText(text, product, name));
}

async function jobsStartingWith(ledger: Ledger, text: string): Promise<Job[]> {
  if (!SHORT_ID.test(text)) return [];
  const prefixes = text.includes("-") ? [text] : Object.values(KINDS).map(({ idPrefix }) => idPrefix + text);
  const ids = prefixes.map((prefix) => idsStartingWith(ledger, prefix, MOST_IDS));
  return recordsIn(await ledger.readEach((await Promise.all(ids)).flat()));
}

/** For part of a product's name or id, or the start of a job's id. */
export async function searchFor(ledger: Ledger, text: string): Promise<Search> {
  const [products, named] = await Promise.all([
    productsWith(ledger, text),
    jobsStartingWith(ledger, text.toLowerCase()),
  ]);
  // A product that has left its catalog has no slots, and is found by its whole id.
  const ids = products && [text, ...[...products, ...named].map(({ product }) => product)];
  return {
    indexes: ids && [...new Set(ids)].map(keys.jobsOfProduct),
    async among(jobs) {
      const productOf = await productFinder(ledger, jobs);
      return jobs.filter(
        (job) => named.some(({ id }) => id === job.id) || hasText(text, job.product, productOf(job)?.name),
      );
    },
  };
}
