import { Refusal } from "../base/errors.ts";
import { fold } from "../catalog/files/headers.ts";
import { openTable } from "../catalog/files/open.ts";

/** A row of the feed that a platform already has. */
export interface FeedItem {
  id: string;
  /** Other cells that may hold the shop's SKU or product id. */
  references: string[];
  link: string;
}

const ID_HEADERS = ["id", "sku_id", "retailer_id", "offer_id"];
const REFERENCE_HEADERS = ["sku", "mpn", "item_group_id"];
const LINK_HEADERS = ["link", "url", "product_link"];

/** From any kind of file that a catalog may be. */
export async function readPlatformFeed(bytes: Uint8Array): Promise<FeedItem[]> {
  const table = await openTable(bytes, { mappedHeaders: [...ID_HEADERS, ...REFERENCE_HEADERS, ...LINK_HEADERS] });
  const fault = "action" in table ? table : table.findings.find(({ action }) => action === "stop_import");
  if (fault || "action" in table) throw new Refusal(`The feed to match cannot be read. ${fault?.reason}`);
  const headers = table.headers.map(fold);
  const columnsOf = (names: string[]) =>
    names.map((name) => headers.indexOf(fold(name))).filter((column) => column >= 0);
  const [[id], [link = -1], references] = [
    columnsOf(ID_HEADERS),
    columnsOf(LINK_HEADERS),
    columnsOf(REFERENCE_HEADERS),
  ];
  if (id === undefined)
    throw new Refusal("The feed to match has no id or sku_id column. It must be the platform's own feed.");
  const items = table.rows
    .map(({ cells }) => ({
      id: cells[id] ?? "",
      link: cells[link] ?? "",
      references: references.map((column) => cells[column] ?? ""),
    }))
    .filter((item) => item.id !== "");
  if (items.some((item) => item.id.includes("\ufffd")))
    throw new Refusal("The feed to match has ids that are not UTF-8. Save it as UTF-8.");
  return items;
}
