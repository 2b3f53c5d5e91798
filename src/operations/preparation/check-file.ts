import { FindingList, note } from "../../catalog/findings.ts";
import { discountPercentOf, type Finding, type Product } from "../../catalog/product.ts";
import { readCatalog } from "../../catalog/read-catalog.ts";
import type { CheckReport, CheckView } from "../views.ts";

export function productView(product: Product): CheckView["products"][number] {
  const { id, name, description, price, compare_at_price, price_varies, currency, category, brand, active, skus } =
    product;
  return {
    id,
    name,
    description,
    price,
    compare_at_price,
    price_varies,
    currency,
    category,
    brand,
    image: product.images[0] ?? null,
    active,
    skus,
    in_stock: !product.sold_out,
    discount_percent: discountPercentOf(product),
    bullets: product.bullets ?? [],
    locales: product.locales,
  };
}

export function hasPathForPhoto({ active, images: [main] }: Product): boolean {
  return active && main !== undefined && !/^https?:\/\//i.test(main);
}

/** Offline no image is opened, so this says where paths will be looked for. */
export function noteOnPaths(example: Product | undefined, imagesBase: string | undefined): Finding[] {
  const reason =
    "Images are paths, not URLs. They are read from below the catalog's or the plan's folder, or from --images (a folder or a base URL).";
  return example && !imagesBase ? [note(null, "image", example.images[0] ?? "", reason)] : [];
}

/**
 * A check with no plan and no images. It stands apart so as not to load sharp, undici or Liquid. The file is read as
 * the report's `products` are, and the rest of the report is complete after that.
 */
export function checkFile(bytes: Uint8Array, options: { encoding?: string; images_base?: string }): CheckReport {
  async function* products() {
    const batches = readCatalog(bytes, { encoding: options.encoding, columnsRead: [], now: new Date() });
    const findings = new FindingList();
    let example: Product | undefined;
    let next = await batches.next();
    for (; !next.done; next = await batches.next()) {
      findings.add(next.value.findings);
      example ??= next.value.products.find(hasPathForPhoto);
      for (const product of next.value.products) yield productView(product);
    }
    const { layout, census, findings: first } = next.value;
    report.layout = layout;
    report.findings = findings.after([...noteOnPaths(example, options.images_base), ...first]);
    report.left_out.inactive = census.products - census.active;
  }
  const report: CheckReport = {
    ...{ products: products(), layout: null, findings: [] },
    ...{ left_out: { inactive: 0, filtered: 0 }, planned: null, by_kind: {} },
  };
  return report;
}
