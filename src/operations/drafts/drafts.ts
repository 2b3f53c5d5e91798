import { posix } from "node:path";
import pLimit from "p-limit";
import { stringify } from "yaml";
import { Refusal } from "../../base/errors.ts";
import { FindingList, stop } from "../../catalog/findings.ts";
import type { Catalog } from "../../catalog/product.ts";
import { readBlob } from "../../evidence/blobs.ts";
import {
  type Draft,
  keepDraftFile,
  newDraftId,
  readDraftFile,
  removeOldDrafts,
  storeDraft,
} from "../../evidence/drafts.ts";
import { knowledgeOf } from "../../imports/knowledge.ts";
import { catalogNames } from "../../ledger/budget.ts";
import { findCatalog } from "../../ledger/catalogs.ts";
import { holdsSample } from "../../lifecycle/catalogs/import.ts";
import { decodePlan, readYaml } from "../../plan/read-yaml.ts";
import type { Context } from "../../runtime/context.ts";
import { outlineOf } from "../catalogs/catalog-status.ts";
import { findImport, setupOf, setupOfCatalog } from "../catalogs/find-import.ts";
import { readingOptionsOf, storedPlan } from "../catalogs/stored-submission.ts";
import { fileOf } from "../preparation/fetch-catalog.ts";
import { startPlan } from "../preparation/start-plan.ts";
import { readSubmission, type Submission } from "../preparation/submission.ts";
import { pathsNamedBy, type UploadedFile, uploadReader } from "../preparation/uploaded-files.ts";
import { readCatalogApart } from "../reading/reader.ts";
import { PlanText } from "./plan-text.ts";

const FILES_AT_ONCE = 8;

/** What a form gives a draft. Each part takes the place of the one that it had. */
export interface Additions {
  catalog?: UploadedFile;
  url?: string;
  plan?: UploadedFile;
  translations?: UploadedFile;
  assets?: UploadedFile[];
}

type DraftOptions = Pick<Draft, "encoding" | "images_base" | "partial" | "sample" | "every">;

async function withAdditions<D extends Partial<Draft> & Pick<Draft, "id" | "assets">>(
  { storage, http }: Context,
  draft: D,
  { catalog, url, plan, translations, assets = [] }: Additions,
): Promise<D> {
  if (catalog && url) throw new Refusal("Give either a file or an address, not both.");
  const keep = async ({ name, read }: UploadedFile) => keepDraftFile(storage, draft.id, name, await read());
  const fetched = url ? await fileOf(http, { url }) : undefined;
  const file = fetched ? { name: fetched.name, read: async () => fetched.bytes } : catalog;
  const replaced = new Set(assets.map(({ name }) => name));
  return {
    ...draft,
    ...(file && {
      catalog: await keep({ ...file, name: posix.basename(file.name.replaceAll("\\", "/")) }),
      url,
      fileOf: undefined,
    }),
    ...(plan && { plan: decodePlan(await plan.read()) }),
    ...(translations && { translations: await keep(translations) }),
    assets: [
      ...draft.assets.filter(({ name }) => !replaced.has(name)),
      ...(await pLimit(FILES_AT_ONCE).map(assets, keep)),
    ],
  };
}

/**
 * A starter plan under a name that no catalog has, since importing it would replace that catalog. Its comments are
 * dropped: they tell what to uncomment, and the forms would make them untrue.
 */
async function starterFor({ ledger, storage }: Context, id: string, file: Draft["catalog"], encoding?: string) {
  const bytes = await readDraftFile(storage, id, file);
  const plan = new PlanText(stringify(readYaml((await startPlan({ name: file.name, bytes }, encoding)).plan)));
  const [taken, name] = [await catalogNames(ledger), plan.text(["catalog"])];
  for (let number = 2; taken.includes(plan.text(["catalog"])); number++)
    plan.set(["catalog"], `${[...name].slice(0, 60).join("")}-${number}`);
  return plan.toString();
}

/** The file, plan and options of an import. A sample that was never released stays one. */
async function partsOfImport(context: Context, id: string, name: string, needsFile: boolean) {
  const { storage } = context;
  const { record } = await findImport(context, name);
  const setup = await setupOf(context, record);
  const keep = async (fileName: string, hash: string) =>
    keepDraftFile(storage, id, fileName, await readBlob(storage, hash));
  return {
    ...readingOptionsOf(setup),
    plan: setup.planText,
    planBefore: record.rejected ? undefined : setup.planText,
    translations: setup.translations ? await keep("translations", setup.translations) : undefined,
    ...(needsFile && {
      catalog: await keep(record.file.name, record.file.sha256),
      fileOf: record.partial || record.rejected ? undefined : { catalog: record.catalog, import: record.id },
      partial: record.partial,
      sample: holdsSample(record) ? String(record.sample) : undefined,
    }),
  };
}

/** What the form for a catalog's next file starts with, so that the catalog goes on as it is. */
export async function optionsOfCatalog(context: Context, name: string) {
  const [{ record }, { source, every }] = await Promise.all([findImport(context, name), outlineOf(context, name)]);
  const sample = holdsSample(record) ? String(record.sample) : undefined;
  return {
    ...readingOptionsOf(await setupOf(context, record)),
    sample,
    every: every ?? undefined,
    source: source ?? undefined,
  };
}

/** `from` is an import or a catalog, which gives whatever is not sent. With neither it nor a plan, a plan is written. */
export async function startDraft(
  context: Context,
  sent: Additions,
  options: DraftOptions,
  from?: string,
): Promise<Draft> {
  const { ledger, storage } = context;
  await removeOldDrafts(storage, ledger.now());
  const id = newDraftId(ledger.now());
  const base = from ? await partsOfImport(context, id, from, !sent.catalog && !sent.url) : {};
  const parts: Partial<Draft> & Pick<Draft, "id" | "assets"> = { ...base, ...options, id, assets: [] };
  const { catalog, plan, ...rest } = await withAdditions(context, parts, sent);
  if (!catalog) throw new Refusal("Choose the catalog's file, or give its address.");
  const draft = { ...rest, catalog, plan: plan ?? (await starterFor(context, id, catalog, rest.encoding)) };
  const planned = sent.plan && PlanText.of(draft.plan)?.text(["catalog"]);
  if (from && planned && planned !== from) throw new Refusal(`The plan is for the catalog ${planned}, not ${from}.`);
  await storeDraft(storage, draft);
  return draft;
}

export async function changeDraft(context: Context, draft: Draft, sent: Additions, fields: Partial<Draft> = {}) {
  const changed: Draft = await withAdditions(context, { ...draft, ...fields, imported: undefined }, sent);
  await storeDraft(context.storage, changed);
  return changed;
}

/** A draft may be days old. Its address or its catalog may have newer prices by now, and those must not be undone. */
export async function withNewestFile(context: Context, draft: Draft): Promise<Draft> {
  if (draft.url) return changeDraft(context, draft, { url: draft.url });
  const newest = draft.fileOf && (await findImport(context, draft.fileOf.catalog)).record;
  if (!newest || newest.id === draft.fileOf?.import) return draft;
  const { catalog, fileOf } = await partsOfImport(context, draft.id, newest.id, true);
  return changeDraft(context, draft, {}, { catalog, fileOf });
}

/** Gives the photo that a known catalog has for a path. */
function storedPhotos(context: Context, name: string): (path: string) => Promise<Buffer | undefined> {
  let photos: Promise<Map<string, string>> | undefined;
  async function list() {
    const catalog = await findCatalog(context.ledger, name);
    const products = catalog ? [...(await knowledgeOf(context, catalog.record)).products.values()] : [];
    return new Map(products.flatMap((product) => product.photos.map(({ image, sha256 }) => [image, sha256] as const)));
  }
  return async (path) => {
    photos ??= list();
    const hash = (await photos).get(path);
    return hash ? readBlob(context.storage, hash) : undefined;
  };
}

/** What was not uploaded is taken from the catalog that the plan names, if there is one. */
export async function submissionOf(context: Context, draft: Draft): Promise<Submission> {
  const { ledger, storage } = context;
  const read = (file: Draft["catalog"]) => readDraftFile(storage, draft.id, file);
  const given = {
    catalog: { name: draft.catalog.name, bytes: await read(draft.catalog) },
    plan: draft.plan,
    translations: draft.translations && (await read(draft.translations)),
  };
  const uploads = draft.assets.map((file) => ({ name: file.name, read: () => read(file) }));
  const name = PlanText.of(draft.plan)?.text(["catalog"]) ?? "";
  async function storedBrandFile(path: string) {
    if (!(await findCatalog(ledger, name))) return undefined;
    const stored = await storedPlan(context, await setupOfCatalog(context, name));
    return stored.readBrandFile(path).catch((error) => (error instanceof Refusal ? undefined : Promise.reject(error)));
  }
  const reader = (otherwise: (path: string) => Promise<Buffer | undefined>) =>
    uploadReader(uploads, () => pathsNamedBy(given, draft.encoding), otherwise);
  return { ...given, readBrandFile: reader(storedBrandFile), readImage: reader(storedPhotos(context, name)) };
}

/** The file as the plan has it read. While the plan is not valid, only its columns count. */
export async function readDraftCatalog(context: Context, draft: Draft): Promise<Catalog> {
  const submission = await submissionOf(context, draft);
  try {
    const { catalog, findings } = await readSubmission(submission, draft.encoding);
    return { ...catalog, findings };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const plan = new PlanText(draft.plan);
    const columns = Object.fromEntries(plan.keys(["columns"]).map((field) => [field, plan.text(["columns", field])]));
    const { batches, ...catalog } = await readCatalogApart(submission.catalog.bytes, {
      encoding: draft.encoding,
      columns,
      columnsRead: [],
      now: new Date(),
    });
    const findings = new FindingList();
    for await (const batch of batches) findings.add(batch.findings);
    return { ...catalog, findings: findings.after([stop(null, "plan", "", error.message), ...catalog.findings]) };
  }
}
