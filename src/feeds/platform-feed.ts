import { Refusal } from "../base/errors.ts";
import { fold } from "../catalog/files/headers.ts";
import { type CatalogBytes, openTable } from "../catalog/files/open.ts";
import { isStop } from "../catalog/findings.ts";
import type { Finding } from "../catalog/product.ts";

/** A row of the feed that a platform already has. */
export interface FeedItem {
  id: string;
  /** Other cells that may hold the shop's SKU or product id. */
  references: string[];
  link: string;
}

const ITEMS_AT_ONCE = 1000;
const ID_HEADERS = ["id", "sku_id", "retailer_id", "offer_id"];
const REFERENCE_HEADERS = ["sku", "mpn", "item_group_id"];
const LINK_HEADERS = ["link", "url", "product_link"];

/** From any kind of file that a catalog may be. */
export async function* readPlatformFeed(file: CatalogBytes): AsyncGenerator<FeedItem[], undefined> {
  const table = await openTable(file, { mappedHeaders: [...ID_HEADERS, ...REFERENCE_HEADERS, ...LINK_HEADERS] });
  const unreadable = ({ reason }: Finding) => new Refusal(`The feed to match cannot be read. ${reason}`);
  if ("action" in table) throw unreadable(table);
  const stopped = table.findings.find(isStop);
  if (stopped) throw unreadable(stopped);
  const headers = table.headers.map(fold);
  const columnsOf = (names: string[]) =>
    names.map((name) => headers.indexOf(fold(name))).filter((column) => column >= 0);
  const [id] = columnsOf(ID_HEADERS);
  const [link = -1] = columnsOf(LINK_HEADERS);
  const references = columnsOf(REFERENCE_HEADERS);
  if (id === undefined)
    throw new Refusal("The feed to match has no id or sku_id column. It must be the platform's own feed.");
  const items: FeedItem[] = [];
  for (const { cells } of table.rows) {
    const own = cells[id];
    if (!own) continue;
    if (own.includes("\ufffd")) throw new Refusal("The feed to match has ids that are not UTF-8. Save it as UTF-8.");
    items.push({ id: own, link: cells[link] ?? "", references: references.map((column) => cells[column] ?? "") });
    if (items.length === ITEMS_AT_ONCE) yield items.splice(0);
  }
  yield items;
}
