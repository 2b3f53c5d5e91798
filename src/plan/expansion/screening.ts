import { findingOn } from "../../catalog/findings.ts";
import type { Finding, Product } from "../../catalog/product.ts";
import { copyKey } from "../identity.ts";
import { TRANSLATED_FIELDS } from "../locale.ts";
import type { Template } from "../schema.ts";
import { BadRow, type NoNumber } from "../texts/product-texts.ts";
import type { Cut, Edition } from "./cuts.ts";

/** Decides what of one product may be made, and keeps the reasons for the rest, each once. */
export class Screening {
  readonly #product: Product;
  readonly #isAccepted: (key: string) => boolean;
  readonly #findings = new Map<string, Finding>();
  readonly copyKeys: string[] = [];

  constructor(product: Product, isAccepted: (key: string) => boolean) {
    this.#product = product;
    this.#isAccepted = isAccepted;
  }

  get findings(): Finding[] {
    return [...this.#findings.values()];
  }

  isTranslated(cut: Cut, { template, locale }: Edition): boolean {
    const product = this.#product;
    const missing = cut.needsTranslated.filter((field) => product[field] && !product.locales[locale]?.[field]);
    const orFallBack = "or set `missing_translation: fallback`.";
    for (const field of missing) {
      const reason = `There is no ${field} for ${locale}. Fill in a column ${field}_${locale}, ${orFallBack}`;
      this.#skipLocale(locale, field, product[field], reason);
    }
    // A column with no twin for the locale is taken to need none.
    const empty = cut.translatedColumns.filter(
      (name) => product.columns[name] && product.locales[locale]?.columns?.[name] === "",
    );
    for (const name of empty) {
      const reason = `There is no ${name} for ${locale}. Fill in its column, ${orFallBack}`;
      this.#skipLocale(locale, name, product.columns[name] ?? "", reason);
    }
    for (const key of cut.untranslated) {
      const reason = `Variant ${cut.variant} of ${template.name} has no ${key} for ${locale}. Add it, ${orFallBack}`;
      this.#skipLocale(locale, `variant.${key}`, cut.variant, reason);
    }
    return missing.length + empty.length + cut.untranslated.length === 0;
  }

  /** A translation with lost letters is not used. Reading the catalog has reported it. */
  isIntact(locale: string): boolean {
    return !TRANSLATED_FIELDS.some((field) => this.#product.locales[locale]?.[field]?.includes("\ufffd"));
  }

  /** False where a locale's own price is unreadable, which reading the catalog has reported. */
  hasPrices(cut: Cut, priced: Product): boolean {
    return cut.pricedIn.every((locale) => {
      const local = priced.locales[locale]?.price;
      if (local === undefined && priced.price === null) {
        throw new BadRow("price", "The plan uses the price, and this product has none.");
      }
      return local !== null;
    });
  }

  /** `locale` is given where the text is that locale's alone. */
  fits(field: string, text: string, limit: number | undefined, locale?: string): boolean {
    if (limit === undefined || text.length <= limit) return true;
    const { length } = [...text];
    const key = copyKey(this.#product.id, field, text);
    if (length <= limit || this.#isAccepted(key)) return true;
    if (!this.#findings.has(key)) {
      const reason = `The ${field} has ${length} characters; the template's limit is ${limit}. Shorten or accept it.`;
      this.#findings.set(key, findingOn(this.#product, { field, value: text, reason, action: "copy_review", locale }));
      this.copyKeys.push(key);
    }
    return false;
  }

  skipTemplate({ name }: Template, { field, message }: NoNumber): void {
    const reason = `${message} ${this.#product.id} gets no such video of ${name}.`;
    this.#findings.set(reason, findingOn(this.#product, { field, value: "", reason, action: "skip_template" }));
  }

  #skipLocale(locale: string, field: string, value: string, reason: string): void {
    this.#findings.set(reason, findingOn(this.#product, { field, value, reason, action: "skip_locale", locale }));
  }
}
