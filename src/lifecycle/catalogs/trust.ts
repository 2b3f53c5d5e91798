import Big from "big.js";
import { findingOn } from "../../catalog/findings.ts";
import type { Finding, LastRow, Product } from "../../catalog/product.ts";
import { pricingIn } from "../../plan/locale.ts";
import type { Knowledge, KnownProduct } from "./known-products.ts";

/* A night's file is trusted less than what the catalog already knows. */

const REMOVALS = { least: 3, share: 1 / 4 };
const PRICE_FACTOR = 5;

export function looksCut(now: LastRow | undefined, before: LastRow | undefined): boolean {
  return before?.isEnded === true && now?.isEnded === false && now.hash !== before.hash;
}

/** In a file that looks cut: the product of its last row, and any that has lost variants, whose rows may have come later. */
export function mayBeCut({ id, variants = 1 }: Product, lastRow: LastRow | undefined, known?: KnownProduct): boolean {
  return id === lastRow?.product || variants < (known?.variants ?? 1);
}

export function cutRowFinding(product: Product): Finding {
  const reason = `The file ends with no line end, so it may have been cut off in this product's rows, and ${product.id} stays as it was. Export the file again, or accept this row by name.`;
  return findingOn(product, { field: "file", value: "", reason, action: "skip_row" });
}

/** Whether the products in `leaving` stay until a person confirms. An earlier hold stays, even if new products have made its share small. */
export function holdsRemovals(leaving: string[], { products }: Knowledge, isCut: boolean): boolean {
  let [inFeeds, held] = [0, 0];
  for (const { videos, hold } of products.values()) {
    inFeeds += Number(videos > 0);
    held += Number(hold === "removal");
  }
  const stillHeld = leaving.filter((id) => products.get(id)?.hold === "removal").length;
  const isMany = leaving.length > inFeeds * REMOVALS.share || (held > 0 && stillHeld === held);
  return isCut || (leaving.length >= REMOVALS.least && isMany);
}

function isNear(one: string | null, other: string | null): boolean {
  return (
    one !== null &&
    other !== null &&
    new Big(one).times(PRICE_FACTOR).gte(other) &&
    new Big(other).times(PRICE_FACTOR).gte(one)
  );
}

/** For a price that is far from the last one, unless a sale that begins or ends explains it. */
export function priceFinding(before: Product, product: Product, locales: string[]): Finding | undefined {
  for (const [place, locale] of locales.entries()) {
    const [was, is] = [pricingIn(before, locale), pricingIn(product, locale)];
    if (was.price === null || is.price === null || was.currency !== is.currency) continue;
    const isExplained = new Big(is.price).lt(was.price)
      ? isNear(is.compare_at_price, was.price)
      : isNear(is.price, was.compare_at_price);
    if (isNear(is.price, was.price) || isExplained) continue;
    const reason = `The price was ${was.price}, so this may be a mistake. ${product.id} is in no feed until you correct or accept it.`;
    const about = { field: "price", value: is.price, locale: place > 0 ? locale : undefined };
    return findingOn(product, { ...about, reason, action: "price_review" });
  }
  return undefined;
}
