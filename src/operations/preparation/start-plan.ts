import { parse } from "node:path";
import { Refusal } from "../../base/errors.ts";
import type { Finding } from "../../catalog/product.ts";
import { starterPlan } from "../../plan/starter.ts";
import { readCatalogApart } from "../reading/reader.ts";
import type { StarterView } from "../views.ts";
import type { Submission } from "./submission.ts";

export async function startPlan(
  file: Submission["catalog"] | undefined,
  encoding: string | undefined,
): Promise<StarterView> {
  const catalog =
    file && (await readCatalogApart(file.bytes, { encoding, needsPrice: false, columnsRead: [], now: new Date() }));
  const isStop = ({ action }: Finding) => action === "stop_import";
  let stop = catalog?.findings.find(isStop);
  for await (const { findings } of stop ? [] : (catalog?.batches ?? [])) stop ??= findings.find(isStop);
  // A header that is not recognised is mended in the plan, so there is still a plan.
  if (stop && (!catalog?.layout || stop.field === "encoding")) throw new Refusal(stop.reason);
  return { plan: starterPlan(file ? parse(file.name).name : "catalog", catalog), problem: stop?.reason ?? null };
}
