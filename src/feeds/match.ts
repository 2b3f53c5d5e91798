import { unescape as percentDecode } from "node:querystring";
import type { FeedItem } from "./platform-feed.ts";

export interface Listed {
  product: string;
  skus: string[];
  /** The shop's own numbers for it and its variants. */
  shopIds?: string[];
  link: string;
}

interface Match {
  /** The platform's id for an item → the product that it shows. */
  products: Map<string, string>;
  /** Ids that no one product answers to. */
  unmatched: string[];
}

/** Parameters that say where a shopper came from or which variant is shown, but not which product. */
const INCIDENTAL_PARAMETER = /^(utm_.*|attribute_.*|gclid|fbclid|ttclid|srsltid|ref|variant|currency|country)$/;
/** WooCommerce's plugins write a post's number after one of these or after its SKU. Meta's also writes it alone. */
const PLUGIN_ID = /^(?:(?:gla|wc_post_id|woocommerce_gpf)_|(.+)_)?(\d+)$/;
const NO_HOST = "relative.invalid";

class Index {
  readonly #products = new Map<string, Set<string>>();

  add(key: string | undefined, product: string): void {
    if (key) this.#products.set(key, (this.#products.get(key) ?? new Set<string>()).add(product));
  }

  /** The products under the first of these keys that has any. */
  find(...keys: (string | undefined)[]): Set<string> {
    return keys.map((key) => this.#products.get(key?.trim() ?? "")).find(Boolean) ?? new Set();
  }
}

function only(products: Set<string>): string | undefined {
  return products.size === 1 ? [...products][0] : undefined;
}

function pageOf(link: string): { address?: string; path?: string; handle?: string } {
  const base = `https://${NO_HOST}`;
  if (!link.trim() || !URL.canParse(link, base)) return {};
  const url = new URL(link, base);
  const query = [...url.searchParams].filter(([name]) => !INCIDENTAL_PARAMETER.test(name)).sort();
  const pathname = percentDecode(url.pathname).replace(/\/$/, "");
  if (pathname === "" && query.length === 0) return {};
  const path = `${pathname}?${new URLSearchParams(query)}`;
  return {
    // A shop that exports paths alone leaves the host to the feed.
    address: url.hostname === NO_HOST ? path : url.hostname.replace(/^www\./, "") + path,
    path,
    handle: /\/products\/([^/]+)$/.exec(pathname)?.[1],
  };
}

/** With no feed to match, a product's items are its SKUs. One that two products share would show the wrong video. */
export function matchBySku(listed: Listed[]): Match {
  const bySku = new Index();
  for (const { product, skus } of listed) for (const sku of skus) bySku.add(sku.trim(), product);
  const skus = listed.flatMap((each) => each.skus).filter((sku) => sku.trim() !== "");
  return collect(skus.map((sku) => [sku, only(bySku.find(sku))]));
}

/** Joins by SKU, else by the product's page. Where the two disagree, or several products fit, it does not guess. */
export function matchToFeed(listed: Listed[], items: FeedItem[]): Match {
  const [bySku, byId, byPage, byShopId] = [new Index(), new Index(), new Index(), new Index()];
  for (const { product, skus, shopIds = [], link } of listed) {
    for (const shopId of shopIds) byShopId.add(shopId, product);
    for (const sku of skus) bySku.add(sku.trim(), product);
    byId.add(product, product);
    byPage.add(pageOf(link).address, product);
  }
  const goesBySku = items.some(({ id }) => bySku.find(id).size > 0);
  function namedByPlugin(id: string): Set<string> {
    // A number alone is then the SKU of a product that has no video.
    if (goesBySku && /^\d+$/.test(id)) return new Set();
    const [, sku, shopId] = PLUGIN_ID.exec(id) ?? [];
    const hasSku = (product: string) => !sku || bySku.find(sku).has(product) || product === sku;
    return new Set([...byShopId.find(shopId)].filter(hasSku));
  }
  // Where the feed knows a product by its SKUs, another item on the same page is another offer, at another price.
  const knownBySku = new Set(items.map(({ id }) => only(bySku.find(id)) ?? only(namedByPlugin(id))));

  function productOf({ id, references, link }: FeedItem): string | undefined {
    const { address, path, handle } = pageOf(link);
    const onPage = [byPage.find(address, path), byId.find(handle)].find(({ size }) => size > 0) ?? new Set<string>();
    // An item's own id is the surest: its group's may be a number that is also another product's SKU.
    const named = [bySku.find(id), namedByPlugin(id), bySku.find(...references), byId.find(id, ...references)].find(
      ({ size }) => size > 0,
    );
    if (named) return only(onPage.size > 0 ? new Set([...named].filter((product) => onPage.has(product))) : named);
    const product = only(onPage);
    return knownBySku.has(product) ? undefined : product;
  }

  return collect(items.map((item) => [item.id, productOf(item)]));
}

function collect(pairs: [id: string, product: string | undefined][]): Match {
  const products = new Map<string, string>();
  const unmatched = new Set<string>();
  for (const [id, product] of pairs) {
    if (product === undefined || (products.get(id) ?? product) !== product) unmatched.add(id);
    else products.set(id, product);
  }
  for (const id of unmatched) products.delete(id);
  return { products, unmatched: [...unmatched].sort() };
}
