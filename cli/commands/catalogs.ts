import { parse } from "node:path";
import { counted } from "../../src/base/counted.ts";
import { Refusal } from "../../src/base/errors.ts";
import { stop as stopFinding } from "../../src/catalog/findings.ts";
import { readCatalog } from "../../src/catalog/read-catalog.ts";
import { readLocalFiles } from "../../src/client/local-files.ts";
import { type CheckReport, checkFile } from "../../src/operations/check-file.ts";
import { writeOutFile } from "../out-paths.ts";
import { EXIT, lines, print, printLargeJson, say } from "../output.ts";
import { describeCheck, findingsTable } from "../text/findings.ts";
import type { CommonOptions } from "../with-service.ts";

export interface CatalogOptions extends CommonOptions {
  plan?: string;
  encoding?: string;
  images?: string;
}

async function tools() {
  const [{ readConfig }, { storageOf, toolsOf }] = await Promise.all([import("../config.ts"), import("../tools.ts")]);
  const config = readConfig();
  return toolsOf(config, await storageOf(config));
}

export async function init(csv: string | undefined, options: CatalogOptions & { out: string }): Promise<void> {
  const { starterPlan } = await import("../../src/plan/starter.ts");
  const file = csv === undefined ? undefined : (await readLocalFiles({ catalog: csv })).submission.catalog;
  const catalog = file && readCatalog(file.bytes, { encoding: options.encoding, needsPrice: false, now: new Date() });
  const stop = catalog?.findings.find(({ action }) => action === "stop_import");
  // A header that is not recognised is mended in the plan, so the plan is still written.
  if (stop && (!catalog?.layout || stop.field === "encoding")) throw new Refusal(stop.reason);
  if (stop) say(`The file cannot be imported yet: ${stop.reason}`);
  await writeOutFile(options.out, starterPlan(file ? parse(file.name).name : "catalog", catalog), { overwrite: false });
  const both = `${csv ?? "CATALOG.csv"} --plan ${options.out}`;
  await print(options, { plan: options.out }, ({ plan }) =>
    lines(`Wrote ${plan}. Edit it, then:`, ...["check", "preview", "run"].map((next) => `  reelqueue ${next} ${both}`)),
  );
}

export async function checkCatalog(csv: string, options: CatalogOptions & { offline?: boolean }): Promise<void> {
  const { plan, encoding, offline = false } = options;
  let report: CheckReport;
  let subject = "file";
  try {
    const { submission, images_base } = await readLocalFiles({ ...options, catalog: csv });
    subject = "plan";
    if (offline && plan === undefined) report = checkFile(submission.catalog.bytes, { encoding, images_base });
    else {
      const { check } = await import("../../src/operations/check.ts");
      const given = plan === undefined ? { ...submission, plan } : submission;
      report = await check(await tools(), given, { encoding, images_base, offline });
    }
  } catch (error) {
    if (options.json && error instanceof Refusal)
      await print(options, { products: [], findings: [stopFinding(null, subject, "", error.message)] }, String);
    throw error;
  }
  await (options.json ? printLargeJson(report) : print(options, report, describeCheck));
  const actions = new Set(report.findings.map(({ action }) => action));
  actions.delete("note");
  process.exitCode = actions.has("stop_import") ? EXIT.refused : actions.size > 0 ? EXIT.needsPerson : EXIT.done;
}

export async function previewProduct(csv: string, options: CatalogOptions & { product?: string; out: string }) {
  const { preview } = await import("../../src/operations/preview.ts");
  const { submission, images_base } = await readLocalFiles({ ...options, catalog: csv });
  const { jpeg, ...sheet } = await preview(await tools(), submission, { ...options, images_base });
  await writeOutFile(options.out, jpeg);
  await print(options, { ...sheet, file: options.out }, ({ file, shown, videos, product, findings }) =>
    lines(
      `Wrote ${file}: ${shown < videos ? `${shown} of ` : ""}${counted(videos, "video")} of ${product}.`,
      findingsTable(findings),
    ),
  );
}
