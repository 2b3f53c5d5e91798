import pLimit from "p-limit";
import { messageOf, Refusal } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import { note, stop } from "../catalog/findings.ts";
import type { Catalog, Finding, Product } from "../catalog/product.ts";
import { readCatalog } from "../catalog/read-catalog.ts";
import { planProblems } from "../feeds/plan-problems.ts";
import type { Chunk, Photo, Setup } from "../ledger/import-files.ts";
import { checkBrandFile } from "../media/brand.ts";
import { createExpander } from "../plan/expand.ts";
import { MAX_VIDEOS_PER_IMPORT, type Plan, parsePlan, usesPrice, videosPerProduct } from "../plan/plan.ts";
import { examinePhoto, imageUrl, type PhotoStore } from "../steps/import/photos.ts";
import { refuseImpossibleFootage } from "./footage.ts";

/** A few hundred products for each child of the import flow, and fewer where each has many videos. */
const CHUNK = { products: 250, videos: 6000 };
const FILES_AT_ONCE = 8;

/** Stands in when no plan is given: it wants one photo of each product, and nothing else. */
const ANY_PLAN = "catalog: check\ntemplates: [{ name: check, footage: { provider: sandbox } }]";

/** A catalog, its plan, and the way to the files that they name. An operation never opens a path itself. */
export interface Submission {
  catalog: { name: string; bytes: Buffer };
  plan: string;
  /** Each throws a `Refusal` that says why a file cannot be had. */
  readBrandFile(path: string): Promise<Buffer>;
  readImage(path: string): Promise<Buffer>;
}

/** What `check` takes. */
export type PlanlessSubmission = Omit<Submission, "plan"> & { plan?: string };

export interface Reading {
  plan: Plan;
  catalog: Catalog;
  /** Those that go on to get videos. */
  products: Product[];
  leftOut: Setup["leftOut"];
  findings: Finding[];
  isStopped: boolean;
  photosWanted: number;
}

/** Throws for a bad plan. What is wrong with the catalog is in the findings. */
export function readSubmission(
  { catalog: file, plan: planText }: Pick<PlanlessSubmission, "catalog" | "plan">,
  encoding: string | undefined,
): Reading {
  const plan = parsePlan(planText ?? ANY_PLAN);
  refuseImpossibleFootage(plan);
  const { columns, currency, locales } = plan;
  const catalog = readCatalog(file.bytes, {
    encoding,
    columns,
    currency,
    locales,
    needsPrice: planText === undefined || usesPrice(plan),
    now: new Date(),
  });
  const { selects, photosWanted } = createExpander(plan, { brand: {}, isAccepted: () => false });

  const skipped = new Set(catalog.findings.filter(({ action }) => action === "skip_row").map(({ product }) => product));
  const leftOut: Setup["leftOut"] = { inactive: [], filtered: [], skipped: [] };
  const products: Product[] = [];
  for (const product of catalog.products) {
    if (!product.active) leftOut.inactive.push(product.id);
    // A row whose price could not be read cannot be said to fail `where`.
    else if (!selects(product) && !(skipped.has(product.id) && product.price === null))
      leftOut.filtered.push(product.id);
    else if (skipped.has(product.id)) leftOut.skipped.push(product.id);
    else products.push(product);
  }

  const filtered = new Set<string | undefined>(leftOut.filtered);
  const findings = catalog.findings.filter(({ action, product }) => action === "stop_import" || !filtered.has(product));
  findings.push(...planProblems(plan).map((problem) => note(null, "platforms", "", problem)));
  // A skipped row has a finding of its own.
  if (products.length + leftOut.skipped.length === 0) findings.push(...noteOnNoVideos(leftOut));
  const videos = products.length * videosPerProduct(plan);
  if (videos > MAX_VIDEOS_PER_IMPORT) {
    const reason = `This would be ${videos} videos, and an import may have ${MAX_VIDEOS_PER_IMPORT}. Narrow it with "where", or split the catalog.`;
    findings.push(stop(null, "file", "", reason));
  }
  return {
    plan,
    catalog,
    products,
    leftOut,
    findings,
    photosWanted,
    isStopped: findings.some(({ action }) => action === "stop_import"),
  };
}

function noteOnNoVideos({ inactive, filtered }: Setup["leftOut"]): Finding[] {
  const causes = [
    inactive.length > 0 && "a draft or archived",
    filtered.length > 0 && `left out by the plan's "where"`,
  ];
  const cause = causes.filter(Boolean).join(", or ");
  return cause ? [note(null, "file", "", `No product gets a video: each is ${cause}.`)] : [];
}

export interface Brand {
  hashes: Setup["brand"];
  files: { logo?: Buffer; font?: Buffer; music?: Buffer };
}

export async function readBrand(plan: Plan, submission: Pick<Submission, "readBrandFile">): Promise<Brand> {
  const brand: Brand = { hashes: {}, files: {} };
  for (const kind of ["logo", "font", "music"] as const) {
    const path = plan.brand[kind];
    if (!path) continue;
    try {
      const bytes = await submission.readBrandFile(path);
      await checkBrandFile(kind, bytes);
      brand.files[kind] = bytes;
      brand.hashes[kind] = sha256(bytes);
    } catch (error) {
      throw error instanceof Refusal ? new Refusal(`brand.${kind} (${path}): ${error.message}`) : error;
    }
  }
  return brand;
}

/** The images that are files to send along, not URLs to fetch. */
export function localImages(products: Product[], photosWanted: number, imagesBase: string | undefined): string[] {
  const images = products.flatMap((product) => product.images.slice(0, photosWanted));
  return [...new Set(images.filter((image) => !imageUrl(image, imagesBase)))];
}

/** Splits the products for validation. Their local images are read, checked and kept now, while they are in reach. */
export async function chunksOf(
  { plan, products, photosWanted }: Reading,
  submission: Pick<Submission, "readImage">,
  imagesBase: string | undefined,
  store: PhotoStore,
): Promise<Chunk[]> {
  const photoAt = async (path: string): Promise<[string, Photo]> => {
    const bytes = await submission.readImage(path).catch((error) => {
      if (error instanceof Refusal) return messageOf(error);
      throw error;
    });
    return [path, typeof bytes === "string" ? { problem: bytes } : await examinePhoto(store, bytes)];
  };
  const photos = new Map(await pLimit(FILES_AT_ONCE).map(localImages(products, photosWanted, imagesBase), photoAt));
  return inChunks(plan, products).map((part) => ({
    products: part,
    photos: Object.fromEntries(
      localImages(part, photosWanted, imagesBase).map((path) => [path, photos.get(path) as Photo]),
    ),
  }));
}

export function inChunks<Item>(plan: Plan, items: Item[]): Item[][] {
  const size = Math.min(CHUNK.products, Math.ceil(CHUNK.videos / videosPerProduct(plan)));
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}
