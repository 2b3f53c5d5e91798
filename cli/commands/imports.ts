import { Refusal } from "../../src/base/errors.ts";
import { isUrl, readLocalFiles } from "../../src/client/local-files.ts";
import { findingsCsv } from "../../src/operations/reports/tables.ts";
import type { Service } from "../../src/operations/service.ts";
import type { ImportView } from "../../src/operations/views.ts";
import type { Config } from "../config.ts";
import { keepsDataOnDisk, stopAtPauseForRoom, watchDisk } from "../disk/full-disk.ts";
import { EXIT, formatOf, print, write } from "../output.ts";
import { waitWithProgress } from "../progress.ts";
import { findingsTable } from "../text/findings.ts";
import { describeImport } from "../text/imports.ts";
import { type CommonOptions, localConfig, withService } from "../with-service.ts";
import { hintIfImportWaits } from "../worker-hint.ts";
import type { CatalogOptions } from "./prepare.ts";

export interface ImportOptions extends CatalogOptions {
  catalog?: string;
  allowRemovals?: boolean;
  sample?: string;
  partial?: boolean;
}

export interface WaitOptions extends CommonOptions {
  wait?: boolean;
  dryRun?: boolean;
}

export function exitStatusOf(view: ImportView): number {
  if (view.status === "rejected") return EXIT.refused;
  return view.needs_person ? EXIT.needsPerson : EXIT.done;
}

/** The files that a command names, and the options that every way of importing takes. */
export async function readImport(csv: string, options: ImportOptions) {
  const { plan, catalog: catalog_name, encoding, allowRemovals: allow_removals } = options;
  if (plan === undefined && catalog_name === undefined)
    throw new Refusal("Give --plan, or --catalog with the name of a catalog that has one.");
  const { submission, images_base } = await readLocalFiles({ ...options, catalog: csv });
  return { submission, request: { encoding, images_base, catalog_name, allow_removals } };
}

/** For a command that may buy more of a catalog that this data folder has. */
export async function guardCatalog(config: Config | undefined, catalog: string): Promise<void> {
  if (config) await (await import("../data-folders/guard.ts")).guardDataFolder(config, catalog, []);
}

/** Returns the way to let other data folders go on. */
export async function guardImport(
  config: Config | undefined,
  planText: string,
  csv: string,
  { plan, catalog }: ImportOptions,
) {
  if (plan === undefined && catalog !== undefined) await guardCatalog(config, catalog);
  if (!config || plan === undefined) return () => {};
  // Loaded on use, so that the other commands here do not wait for the plan's libraries.
  const [{ guardDataFolder }, { parsePlan }] = await Promise.all([
    import("../data-folders/guard.ts"),
    import("../../src/plan/plan.ts"),
  ]);
  return guardDataFolder(config, parsePlan(planText), isUrl(csv) ? [plan] : [plan, csv]);
}

/** Prints the import that `file` gives, once it has settled if that was asked for. */
export async function reportImport(
  options: WaitOptions,
  file: (service: Service) => Promise<ImportView>,
): Promise<void> {
  const view = await withService(options, async (service) => {
    const filed = await hintIfImportWaits(service, await file(service));
    return options.wait && !filed.settled ? waitWhileRoom(service, filed, localConfig(options)) : filed;
  });
  await print(options, view, describeImport);
  process.exitCode = exitStatusOf(view);
}

export async function importCatalog(csv: string, options: ImportOptions & WaitOptions) {
  const { submission, request } = await readImport(csv, options);
  const { sample, partial, dryRun: dry_run } = options;
  const unlockCatalog = await guardImport(localConfig(options), submission.plan, csv, options);
  await reportImport(options, (service) =>
    service.importCatalog(submission, { ...request, sample, partial, dry_run }).finally(unlockCatalog),
  );
}

export function revert(id: string, options: WaitOptions) {
  return reportImport(options, async (service) => {
    await guardCatalog(localConfig(options), (await service.getImport(id)).catalog);
    return service.revert(id, { dry_run: options.dryRun });
  });
}

async function waitWhileRoom(service: Service, filed: ImportView, config?: Config): Promise<ImportView> {
  if (!config || !keepsDataOnDisk(config)) return waitWithProgress(service, filed);
  const stop = new AbortController();
  void watchDisk(config.dataDir, stop.signal, (full) => stop.abort(full));
  return waitWithProgress(service, filed, stop.signal, stopAtPauseForRoom(stop, filed.problems)).finally(() =>
    stop.abort(),
  );
}

async function steer(options: CommonOptions, act: (service: Service) => Promise<ImportView>): Promise<void> {
  const view = await withService(options, async (service) => hintIfImportWaits(service, await act(service)));
  await print(options, view, describeImport);
}

export function release(id: string, options: CommonOptions & { budget?: string }) {
  return steer(options, (service) => service.release(id, { budget: options.budget }));
}

export function cancel(id: string, options: CommonOptions) {
  return steer(options, (service) => service.cancel(id));
}

type RowOptions = CommonOptions & { row?: string[]; product?: string[]; dryRun?: boolean };

const rowsIn = ({ row, product, dryRun }: RowOptions) => ({ rows: row, products: product, dry_run: dryRun });

export function accept(id: string, options: RowOptions) {
  return steer(options, (service) => service.acceptCopy(id, rowsIn(options)));
}

export function retry(id: string, options: RowOptions) {
  return steer(options, (service) => service.retryImages(id, rowsIn(options)));
}

export async function findings(id: string, options: CommonOptions & { format?: string }): Promise<void> {
  const found = await withService(options, (service) => service.listFindings(id));
  const format = formatOf(options);
  if (format === "csv") await write(findingsCsv(found));
  else await print({ json: format === "json" }, found, () => findingsTable(found) || "No findings.");
}
