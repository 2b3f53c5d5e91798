import type { Packs } from "../../base/packs.ts";
import { inTurns } from "../../base/turns.ts";
import { FindingList, note, stop } from "../../catalog/findings.ts";
import type { Catalog, Finding, Product, ProductBatch } from "../../catalog/product.ts";
import type { Products } from "../../catalog/product-list.ts";
import { ProductList } from "../../catalog/product-list.ts";
import type { LeftOut } from "../../evidence/import-files.ts";
import { planProblems } from "../../feeds/plan-problems.ts";
import { photosWantedBy } from "../../plan/expansion/expand.ts";
import { Selection } from "../../plan/expansion/selection.ts";
import { PlanReader } from "../../plan/figures.ts";
import { MAX_VIDEOS_PER_IMPORT, type Plan, parsePlan, usesPrice, videosPerProduct } from "../../plan/plan.ts";
import { isCampaign, spanOf } from "../../plan/times.ts";
import { readCatalogApart } from "../reading/reader.ts";
import { refuseImpossibleRoutes } from "./routes.ts";

/** Stands in when no plan is given: it wants one photo of each product, and nothing else. */
const ANY_PLAN = "catalog: check\ntemplates: [{ name: check, footage: { provider: sandbox } }]";

export interface CatalogFile {
  name: string;
  bytes: Buffer;
}

/** A catalog's file, or the address to fetch it from. */
export type SentCatalog = CatalogFile | { url: string };

/** A catalog, its plan, and the way to the files that they name. An operation never opens a path itself. */
export interface Submission<Sent extends SentCatalog = CatalogFile> {
  catalog: Sent;
  plan: string;
  translations?: Buffer;
  /** Each throws a `Refusal` that says why a file cannot be had. */
  readBrandFile(path: string): Promise<Buffer>;
  readImage(path: string): Promise<Buffer>;
}

/** What `check` takes, and an import of a catalog that has a plan already. */
export type PlanlessSubmission<Sent extends SentCatalog = CatalogFile> = Omit<Submission<Sent>, "plan"> & {
  plan?: string;
};

export interface Reading {
  plan: Plan;
  catalog: Catalog;
  /** Every product that was read, with the drafts and the skipped ones. */
  all: ProductList;
  /** By a product's place among those. Undefined for one that gets videos. */
  whyLeftOut(place: number): keyof LeftOut | undefined;
  /** Those that get videos. */
  products: Products;
  /** Their ids and rows. */
  named: { ids: string[]; rows: number[] };
  /** When the first of their prices is no longer known. */
  pricesUntil: number;
  leftOut: Record<keyof LeftOut, number>;
  findings: Finding[];
  isStopped: boolean;
  photosWanted: number;
  readAt: number;
}

interface Occasion {
  readAt?: number;
  /** The other columns that the catalog's present videos show, whatever this plan reads. Null stands for any. */
  columnsShown?: Set<string | null>;
}

/** Throws for a bad plan. What is wrong with the catalog is in the findings. */
export async function readSubmission(
  { catalog: file, plan: planText, translations }: Pick<PlanlessSubmission, "catalog" | "plan" | "translations">,
  encoding: string | undefined,
  { readAt = Date.now(), columnsShown = new Set() }: Occasion = {},
): Promise<Reading> {
  const plan = parsePlan(planText ?? ANY_PLAN);
  refuseImpossibleRoutes(plan);
  const { columns, currency, locales, markets, timezone } = plan;
  const [selection, { headers }] = [new Selection(plan, readAt), new PlanReader(plan)];
  const read = [...(headers ?? [null]), ...(selection.columns ?? [null]), ...columnsShown];
  const { batches, ...catalog } = await readCatalogApart(file.bytes, {
    ...{ encoding, columns, currency, markets, timezone, translations },
    locales: planText === undefined ? undefined : locales,
    columnsRead: read.every((header) => header !== null) ? read : undefined,
    needsPrice: planText === undefined || usesPrice(plan),
    now: new Date(readAt),
  });

  const { leftOut, named, rowFindings, ...sorted } = await select(batches, catalog, selection);

  const findings = rowFindings.after(catalog.findings);
  findings.push(...planProblems(plan).map((problem) => note(null, "platforms", "", problem)));
  for (const template of plan.templates.filter((one) => isCampaign(one) && spanOf(one, plan)[1] <= readAt))
    findings.push(note(null, "until", template.until ?? "", `${template.name} is over, so it gets no videos.`));
  // A skipped row has a finding of its own.
  if (named.ids.length + leftOut.skipped === 0) findings.push(...noteOnNoVideos(leftOut));
  const videos = named.ids.length * videosPerProduct(plan);
  if (videos > MAX_VIDEOS_PER_IMPORT) {
    const reason = `This would be ${videos} videos, and an import may have ${MAX_VIDEOS_PER_IMPORT}. Narrow it with "where", or split the catalog.`;
    findings.push(stop(null, "file", "", reason));
  }
  return {
    ...{ plan, catalog, ...sorted, named, leftOut, findings, readAt },
    photosWanted: photosWantedBy(plan),
    isStopped: findings.some(({ action }) => action === "stop_import"),
  };
}

const WHY_LEFT_OUT = [undefined, "inactive", "filtered", "skipped"] as const;

/** Sorts out the products that get videos. */
async function select(batches: Packs<ProductBatch>, { census }: Catalog, selection: Selection) {
  const leftOut = { inactive: 0, filtered: 0, skipped: 0 };
  const named: Reading["named"] = { ids: [], rows: [] };
  const [reasons, ends, rowFindings] = [new Uint8Array(census.products), [] as number[], new FindingList()];
  let [place, pricesUntil] = [0, Number.MAX_SAFE_INTEGER];
  for await (const { products, findings } of batches) {
    const skipped = new Set(findings.filter(({ action }) => action === "skip_row").map(({ product }) => product));
    const filtered = new Set<string | undefined>();
    const whyLeftOut = (product: Product) => {
      if (!product.active) return "inactive";
      // A row whose price could not be read cannot be said to fail `where`.
      if (!selection.selects(product) && !(skipped.has(product.id) && product.price === null)) return "filtered";
      return skipped.has(product.id) ? "skipped" : undefined;
    };
    await inTurns(products, (product) => {
      const why = whyLeftOut(product);
      reasons[place++] = WHY_LEFT_OUT.indexOf(why);
      if (why === "filtered") filtered.add(product.id);
      if (why) return leftOut[why]++;
      named.ids.push(product.id);
      named.rows.push(product.row);
      pricesUntil = Math.min(pricesUntil, product.price_until ?? pricesUntil);
    });
    ends.push(place);
    rowFindings.add(findings.filter(({ action, product }) => action === "stop_import" || !filtered.has(product)));
  }
  const [all, whyLeftOut] = [new ProductList(batches, ends), (at: number) => WHY_LEFT_OUT[reasons[at] ?? 0]];
  return { all, whyLeftOut, products: all.only((at) => !whyLeftOut(at)), named, pricesUntil, leftOut, rowFindings };
}

function noteOnNoVideos({ inactive, filtered }: Reading["leftOut"]): Finding[] {
  const causes = [
    inactive > 0 && "a draft or archived",
    filtered > 0 && `left out by the plan's "where", times or markets`,
  ];
  const cause = causes.filter(Boolean).join(", or ");
  return cause ? [note(null, "file", "", `No product gets a video: each is ${cause}.`)] : [];
}
