import { groupsOf } from "../../base/lists.ts";
import { knowledgeOf } from "../../imports/knowledge.ts";
import { readSlots } from "../../ledger/catalogs.ts";
import { isOver } from "../../lifecycle/catalogs/slots.ts";
import type { Context } from "../../runtime/context.ts";
import { recordsIn } from "../records.ts";
import { withWantedViews } from "../reports/slot-views.ts";
import { noticeFor, readProducts } from "../reports/slots.ts";
import type { FindingView, JobView } from "../views.ts";
import { catalogNamed } from "./find-import.ts";

export interface ProductVideos {
  id: string;
  name: string | undefined;
  /** Those that keep it from some or all of its videos. */
  findings: FindingView[];
  slots: {
    wanted: JobView;
    /** The video that feeds have for the slot, or why they have none. */
    showing: { video: string } | { reason: string };
  }[];
}

/** A page of a catalog's products, with what each slot wants and shows. */
export async function listProducts(context: Context, name: string, start: number, count: number) {
  const { ledger } = context;
  const known = (await knowledgeOf(context, await catalogNamed(context, name))).products;
  const ids = [...known.keys()].slice(start, start + count);
  const notice = await noticeFor(context, name);
  const stored = recordsIn(await readSlots(ledger, name, ids));
  const current = (await readProducts(context, stored, {}, notice)).filter(({ slot }) => !isOver(slot, ledger.now()));
  const slots = groupsOf(await withWantedViews(context, current), ({ product }) => product.product);
  const items = ids.map(
    (id): ProductVideos => ({
      id,
      name: stored.find(({ product }) => product === id)?.name,
      findings: known.get(id)?.findings?.filter(({ action }) => action !== "note") ?? [],
      slots: (slots.get(id) ?? []).map(({ view, showing }) => ({
        wanted: view,
        showing: "video" in showing ? { video: showing.video.id } : showing,
      })),
    }),
  );
  return { items, total: known.size };
}
