import { note, stop } from "../../catalog/findings.ts";
import type { Catalog, Finding, Product } from "../../catalog/product.ts";
import { readCatalog } from "../../catalog/read-catalog.ts";
import type { Setup } from "../../evidence/import-files.ts";
import { planProblems } from "../../feeds/plan-problems.ts";
import { photosWantedBy } from "../../plan/expand.ts";
import { PlanReader } from "../../plan/figures.ts";
import { MAX_VIDEOS_PER_IMPORT, type Plan, parsePlan, usesPrice, videosPerProduct } from "../../plan/plan.ts";
import { Selection } from "../../plan/selection.ts";
import { isCampaign, spanOf } from "../../plan/times.ts";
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
  /** Those that go on to get videos. */
  products: Product[];
  leftOut: Setup["leftOut"];
  findings: Finding[];
  isStopped: boolean;
  photosWanted: number;
  readAt: number;
}

/** Throws for a bad plan. What is wrong with the catalog is in the findings. */
export async function readSubmission(
  { catalog: file, plan: planText, translations }: Pick<PlanlessSubmission, "catalog" | "plan" | "translations">,
  encoding: string | undefined,
  readAt = Date.now(),
): Promise<Reading> {
  const plan = parsePlan(planText ?? ANY_PLAN);
  refuseImpossibleRoutes(plan);
  const { columns, currency, locales, markets, timezone } = plan;
  const [selection, { headers }] = [new Selection(plan, readAt), new PlanReader(plan)];
  const catalog = await readCatalog(file.bytes, {
    ...{ encoding, columns, currency, markets, timezone, translations },
    locales: planText === undefined ? undefined : locales,
    columnsRead: headers && selection.columns && [...headers, ...selection.columns],
    needsPrice: planText === undefined || usesPrice(plan),
    now: new Date(readAt),
  });

  const skipped = new Set(catalog.findings.filter(({ action }) => action === "skip_row").map(({ product }) => product));
  const leftOut: Setup["leftOut"] = { inactive: [], filtered: [], skipped: [] };
  const products: Product[] = [];
  for (const product of catalog.products) {
    if (!product.active) leftOut.inactive.push(product.id);
    // A row whose price could not be read cannot be said to fail `where`.
    else if (!selection.selects(product) && !(skipped.has(product.id) && product.price === null))
      leftOut.filtered.push(product.id);
    else if (skipped.has(product.id)) leftOut.skipped.push(product.id);
    else products.push(product);
  }

  const filtered = new Set<string | undefined>(leftOut.filtered);
  const findings = catalog.findings.filter(({ action, product }) => action === "stop_import" || !filtered.has(product));
  findings.push(...planProblems(plan).map((problem) => note(null, "platforms", "", problem)));
  for (const template of plan.templates.filter((one) => isCampaign(one) && spanOf(one, plan)[1] <= readAt))
    findings.push(note(null, "until", template.until ?? "", `${template.name} is over, so it gets no videos.`));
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
    photosWanted: photosWantedBy(plan),
    readAt,
    isStopped: findings.some(({ action }) => action === "stop_import"),
  };
}

function noteOnNoVideos({ inactive, filtered }: Setup["leftOut"]): Finding[] {
  const causes = [
    inactive.length > 0 && "a draft or archived",
    filtered.length > 0 && `left out by the plan's "where", times or markets`,
  ];
  const cause = causes.filter(Boolean).join(", or ");
  return cause ? [note(null, "file", "", `No product gets a video: each is ${cause}.`)] : [];
}
