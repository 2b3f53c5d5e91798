import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import { parse } from "csv-parse/sync";
import { messageOf } from "../base/errors.ts";
import type { Catalog, Finding, Product, ReadOptions } from "./product.ts";

export function readCatalog(bytes: Uint8Array, options: ReadOptions): Catalog {
  const encoding = options.encoding ?? "utf-8";
  const findings: Finding[] = [];
  let records: Record<string, string>[];
  try {
    records = parse(legacyHookDecode(bytes, encoding), { columns: true, trim: true });
  } catch (error) {
    findings.push({ row: null, field: "file", value: "", reason: messageOf(error), action: "stop_import" });
    return { layout: null, products: [], findings };
  }
  const seen = new Set<string>();
  const products = records.map((record, index): Product => {
    const { sku: id = "", name = "", description = "", price = "", category = "", image_url, ...columns } = record;
    const report = (field: string, reason: string, action: Finding["action"]) =>
      findings.push({ row: index + 2, product: id, field, value: "", reason, action });
    const amount = /^\d+(\.\d\d?)?$/.test(price) ? Number(price).toFixed(2) : null;
    if (!id || seen.has(id)) report("id", "The id is empty or repeated.", "stop_import");
    if (!image_url) report("image", "The product has no image.", "skip_row");
    if (!amount) report("price", "The price cannot be read.", options.needsPrice === false ? "note" : "skip_row");
    seen.add(id);
    return {
      id,
      row: index + 2,
      name,
      description,
      category,
      brand: "",
      link: "",
      price: amount,
      compare_at_price: null,
      price_varies: false,
      currency: options.currency ?? null,
      images: image_url ? [image_url] : [],
      active: true,
      skus: [id],
      columns,
      locales: {},
    };
  });
  return { layout: { format: "Sheet", encoding, delimiter: ",", columns: {} }, products, findings };
}
