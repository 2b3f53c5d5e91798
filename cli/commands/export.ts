import { counted } from "../../src/base/counted.ts";
import { Refusal } from "../../src/base/errors.ts";
import { CATALOG_LIMITS } from "../../src/catalog/limits.ts";
import { readInput } from "../../src/client/local-files.ts";
import type { Service } from "../../src/operations/service.ts";
import { streamOutFile, writeOutFile } from "../out-paths.ts";
import { EXIT, lines, megabytes, print, say, table, write } from "../output.ts";
import { type CommonOptions, withService } from "../with-service.ts";

const LEFT_OUT_SHOWN = 20;

type ExportRequest = NonNullable<Parameters<Service["exportImport"]>[1]>;

type ExportOptions = CommonOptions &
  Omit<ExportRequest, "format"> & { format?: ExportRequest["format"] | "zip"; match?: string; out?: string };

async function exportZip(id: string, options: ExportOptions): Promise<void> {
  const { locale, ratio, variant, template, out, match } = options;
  if (!out) throw new Refusal("Name the zip file with --out.");
  if (match) throw new Refusal("Only a platform's feed can be matched. Choose another format.");
  const bytes = await withService(options, (service) =>
    streamOutFile(out, () => service.exportZip(id, { locale, ratio, variant, template })),
  );
  await print(options, { file: out, bytes }, () => `Wrote ${out}, ${megabytes(bytes)}.`);
}

export async function exportImport(id: string, options: ExportOptions) {
  const { format, locale, ratio, variant, template, out } = options;
  if (format === "zip") return exportZip(id, options);
  const match = options.match ? await readInput("feed", options.match, CATALOG_LIMITS.fileBytes) : undefined;
  const view = await withService(options, (service) =>
    service.exportImport(id, { format, locale, ratio, variant, template }, match),
  );
  if (out) await writeOutFile(out, view.csv);
  if (options.json) await print(options, view, String);
  else if (!out) await write(view.csv);

  const { rows, left_out, unmatched, notes, feed_url } = view;
  const reasons = left_out.slice(0, LEFT_OUT_SHOWN).map(({ video, product, reason }) => [video || product, reason]);
  say(
    lines(
      `${counted(rows, "row")}.`,
      left_out.length > 0 &&
        `${counted(left_out.length, "video")} left out (--json lists all):\n${table(reasons, "  ")}`,
      unmatched.length > 0 &&
        `${counted(unmatched.length, "id")} matched no single product: ${unmatched.slice(0, LEFT_OUT_SHOWN).join(", ")}`,
      ...notes,
      feed_url && `The catalog's current feed is always at ${feed_url}`,
    ),
  );
  process.exitCode = rows === 0 || unmatched.length > 0 ? EXIT.needsPerson : EXIT.done;
}
