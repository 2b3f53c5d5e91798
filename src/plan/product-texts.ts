import { LiquidError } from "liquidjs";
import { messageOf } from "../base/errors.ts";
import type { Product } from "../catalog/product.ts";
import type { Cut } from "./cuts.ts";
import { UnknownCurrency } from "./liquid.ts";
import { type ProductView, productIn } from "./locale.ts";
import { formerPriceFor, markAsLowest } from "./price-captions.ts";
import type { BoundText } from "./text.ts";
import type { Captions, Ratio } from "./wanted.ts";

/** No video can be made of the product until its row or the plan is corrected. */
export class BadRow extends Error {
  readonly field: string;

  constructor(field: string, reason: string) {
    super(reason);
    this.field = field;
  }
}

interface Rendered {
  text: string;
  items?: string[];
}

/** The finished prompts and captions of one product, each rendered once. */
export class ProductTexts {
  readonly #product: Product;
  readonly #views = new Map<string, ProductView>();
  readonly #rendered = new Map<BoundText, Map<string, Rendered>>();

  constructor(product: Product) {
    this.#product = product;
  }

  view(locale: string): ProductView {
    const view = this.#views.get(locale) ?? productIn(this.#product, locale);
    this.#views.set(locale, view);
    return view;
  }

  prompt({ prompt }: Cut, ratio: Ratio): string {
    return prompt ? this.#render("prompt", prompt.text, prompt.locale, ratio).text : "";
  }

  captions(cut: Cut, locale: string, ratio: Ratio): Captions {
    const view = this.view(locale);
    const captions: Captions = {};
    for (const { name, texts, isList } of cut.captions) {
      const rendered = texts.map((text) => ({ fields: text.fields, ...this.#render(name, text, locale, ratio) }));
      const items = rendered.flatMap(({ fields, text, items = [text] }) => {
        if (!fields.has("price") || name === "former_price") return items;
        const former = name === "price" && !cut.showsFormerPrice && formerPriceFor(text, view, locale);
        if (former) captions.former_price = former;
        const isLowest = view.price_varies && !fields.has("price_varies");
        return isLowest ? items.map((item) => markAsLowest(item, view, locale, name === "price")) : items;
      });
      const [first, ...others] = items.filter(Boolean);
      if (first) captions[name] = isList || rendered[0]?.items ? [first, ...others] : first;
    }
    return captions;
  }

  #render(field: string, text: BoundText, locale: string, ratio: Ratio): Rendered {
    const byRatio = this.#rendered.get(text) ?? new Map<string, Rendered>();
    this.#rendered.set(text, byRatio);
    const key = text.readsRatio ? ratio : "";
    try {
      const scope = { product: this.view(locale), locale, aspect_ratio: ratio };
      const rendered = byRatio.get(key) ?? { text: text.render(scope), items: text.items(scope) };
      byRatio.set(key, rendered);
      return rendered;
    } catch (error) {
      if (LiquidError.is(error) && error.originalError instanceof UnknownCurrency) {
        throw new BadRow("currency", "The file names no currency. Add one to the plan, such as `currency: USD`.");
      }
      throw new BadRow(field, `The plan's ${field} cannot be written for this product: ${messageOf(error)}.`);
    }
  }
}
