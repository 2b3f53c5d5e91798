import type { Context } from "../../runtime/context.ts";
import { jobViews } from "../jobs/job-view.ts";
import type { JobView } from "../views.ts";
import type { SlotReading } from "./slots.ts";

/** The slots whose wanted video is in the ledger, each with the view of that. */
export async function withWantedViews(context: Context, slots: SlotReading[]) {
  const found = slots.flatMap(({ wanted, ...rest }) => (wanted ? { ...rest, wanted } : []));
  const views = await jobViews(
    context,
    found.map(({ wanted }) => wanted),
  );
  return found.map((slot, place) => ({ ...slot, view: views[place] as JobView }));
}
