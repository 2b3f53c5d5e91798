import { note } from "../../catalog/findings.ts";
import { discountPercentOf, type Finding, type Product } from "../../catalog/product.ts";
import { readCatalog } from "../../catalog/read-catalog.ts";
import type { CheckView } from "../views.ts";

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

/** Offline no image is opened, so this says where paths will be looked for. */
export function noteOnPaths(products: Product[], imagesBase: string | undefined): Finding[] {
  const isPath = (image: string | undefined) => image && !/^https?:\/\//i.test(image);
  const path = imagesBase ? undefined : products.find(({ active, images }) => active && isPath(images[0]))?.images[0];
  const reason =
    "Images are paths, not URLs. They are read from below the catalog's or the plan's folder, or from --images (a folder or a base URL).";
  return path ? [note(null, "image", path, reason)] : [];
}

/** A check with no plan and no images. It stands apart so as not to load sharp, undici or Liquid. */
export async function checkFile(
  bytes: Uint8Array,
  options: { encoding?: string; images_base?: string },
): Promise<CheckView> {
  const { layout, products, findings } = await readCatalog(bytes, {
    encoding: options.encoding,
    columnsRead: [],
    now: new Date(),
  });
  return {
    layout,
    products: products.map(productView),
    findings: [...noteOnPaths(products, options.images_base), ...findings],
    left_out: { inactive: products.filter(({ active }) => !active).length, filtered: 0 },
    planned: null,
    by_kind: {},
  };
}
