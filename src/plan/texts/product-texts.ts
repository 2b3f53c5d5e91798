import { LiquidError } from "liquidjs";
import { messageOf } from "../../base/errors.ts";
import { oncePerKey } from "../../base/memoize.ts";
import { NO_NUMBER } from "../../base/sums.ts";
import { isFormulaError } from "../../catalog/cells/text.ts";
import type { Cut, LocalText } from "../expansion/cuts.ts";
import type { ProductView } from "../locale.ts";
import type { Captions, Ratio } from "../wanted.ts";
import type { BoundText } from "./bound-text.ts";
import { UnknownCurrency } from "./liquid.ts";
import { formerPriceFor, markAsLowest } from "./price-captions.ts";

/** No video can be made of the product until its row or the plan is corrected. */
export class BadRow extends Error {
  readonly field: string;

  constructor(field: string, reason: string) {
    super(reason);
    this.field = field;
  }
}

/** A text would hold an infinite or undefined number. */
export class NoNumber extends BadRow {}

/** What a spreadsheet or a script leaves in a cell whose sum has failed. */
const FAILED_SUM = /^[-+]?(?:NaN|nan|inf|Infinity) ?%?$/;
/** The word alone may be a name. */
const INFINITY_AS_NUMBER = /[-−+\p{Sc}]\s?infinity|infinity\s?[%\p{Sc}]/iu;

function showsFailedSum(text: string, cell: string): boolean {
  if (!isFormulaError(cell) && !FAILED_SUM.test(cell)) return false;
  return cell === "Infinity" ? INFINITY_AS_NUMBER.test(text) : text.toLowerCase().includes(cell.toLowerCase());
}

interface Rendered {
  text: string;
  items?: string[];
}

/** The finished prompts and captions of one product, each rendered once. */
export class ProductTexts {
  readonly view: (locale: string) => ProductView;
  readonly #rendered = new Map<BoundText, Map<string, Rendered>>();

  constructor(viewIn: (locale: string) => ProductView) {
    this.view = oncePerKey(viewIn);
  }

  prompt(prompt: LocalText | undefined, ratio: Ratio): string {
    return prompt ? this.#render("prompt", prompt.text, prompt.locale, ratio).text : "";
  }

  captions(cut: Pick<Cut, "captions" | "showsFormerPrice">, locale: string, ratio: Ratio): Captions {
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
    const rendered = byRatio.get(key) ?? this.#fill(field, text, locale, ratio);
    byRatio.set(key, rendered);
    const failed = text.columns
      .map((header) => this.view(locale).columns[header ?? ""] ?? "")
      .find((cell) => showsFailedSum(rendered.text, cell));
    if (failed) throw new NoNumber(field, `The ${field} would show ${failed}, which is a sum that failed in the file.`);
    if (rendered.text.includes(NO_NUMBER))
      throw new NoNumber(
        field,
        `The ${field} has a sum with no result: it divides by zero, or uses a value that is missing. Use product.discount_percent, \`| default: 0\` or the template's \`where\`.`,
      );
    return rendered;
  }

  #fill(field: string, text: BoundText, locale: string, ratio: Ratio): Rendered {
    try {
      const scope = { product: this.view(locale), locale, aspect_ratio: ratio };
      return { text: text.render(scope), items: text.items(scope) };
    } catch (error) {
      if (LiquidError.is(error) && error.originalError instanceof UnknownCurrency) {
        throw new BadRow("currency", "The file names no currency. Add one to the plan, such as `currency: USD`.");
      }
      throw new BadRow(field, `The plan's ${field} cannot be written for this product: ${messageOf(error)}.`);
    }
  }
}
