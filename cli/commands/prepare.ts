import { counted } from "../../src/base/counted.ts";
import { Refusal } from "../../src/base/errors.ts";
import { stop } from "../../src/catalog/findings.ts";
import { readLocalFiles } from "../../src/client/local-files.ts";
import { warmRenderers } from "../../src/media/render/renderers.ts";
import { checkFile } from "../../src/operations/preparation/check-file.ts";
import type { CheckReport } from "../../src/operations/views.ts";
import type { Ratio } from "../../src/plan/wanted.ts";
import { writeOutFile } from "../out-paths.ts";
import { EXIT, lines, print, printLargeJson, say } from "../output.ts";
import { describeCheck, findingsTable } from "../text/findings.ts";
import type { CommonOptions } from "../with-service.ts";

export interface CatalogOptions extends CommonOptions {
  plan?: string;
  encoding?: string;
  images?: string;
  translations?: string;
}

// Not at the top, so that a check of the file alone loads no schema.
const preparation = async (options: CommonOptions) => (await import("../with-service.ts")).preparationFor(options);

export async function init(csv: string | undefined, options: CatalogOptions & { out: string }): Promise<void> {
  const file = csv === undefined ? undefined : (await readLocalFiles({ catalog: csv })).submission.catalog;
  const { encoding } = options;
  const starter =
    file && "url" in file
      ? await (await preparation(options)).starterPlan(file, { encoding })
      : await (await import("../../src/operations/preparation/start-plan.ts")).startPlan(file, encoding);
  if (starter.problem) say(`The file cannot be imported yet: ${starter.problem}`);
  await writeOutFile(options.out, starter.plan, { overwrite: false });
  const both = `${file && "url" in file ? "URL" : (csv ?? "CATALOG.csv")} --plan ${options.out}`;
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
    if (offline && plan === undefined && !submission.translations && "bytes" in submission.catalog)
      report = checkFile(submission.catalog.bytes, { encoding, images_base });
    else {
      const given = plan === undefined ? { ...submission, plan } : submission;
      report = await (await preparation(options)).check(given, { encoding, images_base, offline });
    }
  } catch (error) {
    if (options.json && error instanceof Refusal)
      await print(options, { products: [], findings: [stop(null, subject, "", error.message)] }, String);
    throw error;
  }
  if (options.json) await printLargeJson(report);
  else {
    let products = 0;
    for await (const _ of report.products) products++;
    await print(options, report, () => describeCheck(report, products));
  }
  const actions = new Set(report.findings.map(({ action }) => action));
  actions.delete("note");
  process.exitCode = actions.has("stop_import") ? EXIT.refused : actions.size > 0 ? EXIT.needsPerson : EXIT.done;
}

interface PreviewOptions extends CatalogOptions {
  product?: string;
  template?: string;
  locale?: string;
  ratio?: Ratio;
  variant?: string;
  out: string;
}

export async function previewProduct(csv: string, options: PreviewOptions): Promise<void> {
  if (!options.server) warmRenderers();
  const { submission, images_base } = await readLocalFiles({ ...options, catalog: csv });
  const { encoding, product, template, locale, ratio, variant, out } = options;
  const format = /\.mp4$/i.test(out) ? "mp4" : "jpeg";
  const request = { encoding, product, template, locale, ratio, variant, images_base, format } as const;
  const { jpeg, mp4, ...sheet } = await (await preparation(options)).preview(submission, request);
  await writeOutFile(out, Buffer.from(mp4 ?? jpeg, "base64"));
  await print(options, { ...sheet, file: out }, ({ file, shown, videos, product, findings }) =>
    lines(
      `Wrote ${file}: ${shown < videos ? `${shown} of ` : ""}${counted(videos, "video")} of ${product}.`,
      findingsTable(findings),
    ),
  );
}
