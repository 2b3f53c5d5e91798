import { parse } from "node:path";
import { Refusal } from "../../base/errors.ts";
import { readCatalog } from "../../catalog/read-catalog.ts";
import { starterPlan } from "../../plan/starter.ts";
import type { StarterView } from "../views.ts";
import type { Submission } from "./submission.ts";

export async function startPlan(
  file: Submission["catalog"] | undefined,
  encoding: string | undefined,
): Promise<StarterView> {
  const catalog =
    file && (await readCatalog(file.bytes, { encoding, needsPrice: false, columnsRead: [], now: new Date() }));
  const stop = catalog?.findings.find(({ action }) => action === "stop_import");
  // A header that is not recognised is mended in the plan, so there is still a plan.
  if (stop && (!catalog?.layout || stop.field === "encoding")) throw new Refusal(stop.reason);
  return { plan: starterPlan(file ? parse(file.name).name : "catalog", catalog), problem: stop?.reason ?? null };
}
