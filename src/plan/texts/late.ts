import type { CaptionText } from "../expansion/cuts.ts";
import { BLANK_PRODUCT, PRICE_FIELDS, PRICING_FIELDS, type ProductView } from "../locale.ts";
import type { Captions, Late, Ratio, Written } from "../wanted.ts";
import { type BoundText, createBinder } from "./bound-text.ts";
import { ProductTexts } from "./product-texts.ts";

/*
 * A text that reads what a model writes cannot be finished at import. Its job keeps the Liquid and the part of the
 * product that it reads, and finishes it once its inputs are there. What a model wrote enters as data, never as Liquid.
 */

/** Only the fields that the texts read. They are hashed into an id, and a new price must not buy a voice that never says it. */
function partRead(view: ProductView, texts: BoundText[], inputs: Record<string, string>): Partial<ProductView> {
  const fields = new Set(texts.flatMap((text) => [...text.fields]));
  if (PRICE_FIELDS.some((field) => fields.has(field))) for (const field of PRICING_FIELDS) fields.add(field);
  if (texts.some(({ source, values }) => [source, ...Object.values(values)].some((one) => one.includes("money"))))
    fields.add("currency");
  const headers = texts.flatMap(({ columns }) => columns);
  const columns = Object.entries(view.columns).filter(
    ([header]) => (headers.includes(header) || headers.includes(null)) && !inputs[`product.columns.${header}`],
  );
  const whole = { ...view, columns: Object.fromEntries(columns) };
  return Object.fromEntries(
    Object.entries(whole).filter(([field]) => fields.has(field) && !inputs[`product.${field}`]),
  );
}

export function lateOf(
  captions: CaptionText[],
  where: { view: ProductView; locale: string; ratio: Ratio },
  inputs: Record<string, string>,
): Late {
  const texts = captions.flatMap((caption) => caption.texts);
  const sources = captions.map(({ name, texts, isList }) => [
    name,
    isList ? texts.map((one) => one.source) : texts[0]?.source,
  ]);
  return {
    texts: Object.fromEntries(sources),
    variant: Object.assign({}, ...texts.map(({ values }) => values)),
    product: partRead(where.view, texts, inputs),
    locale: where.locale,
    ...(texts.some(({ readsRatio }) => readsRatio) && { ratio: where.ratio }),
  };
}

function viewOf({ product }: Late, written: Written): ProductView {
  const under = (prefix: string) =>
    Object.fromEntries(
      Object.entries(written).flatMap(([name, text]) =>
        name.startsWith(prefix) ? [[name.slice(prefix.length), text]] : [],
      ),
    );
  const columns = { ...product.columns, ...under("product.columns.") } as ProductView["columns"];
  return { ...BLANK_PRODUCT, ...product, ...under("product."), columns };
}

/** Throws `BadRow` where the Liquid cannot work with what was written. */
function finish(late: Late, given: Written): Captions {
  const written = { ...Object.fromEntries(late.emptyLists?.map((name) => [`copy.${name}`, []]) ?? []), ...given };
  const { texts, variant, locale, ratio = "9:16", showsFormerPrice = false } = late;
  const { bind } = createBinder(locale);
  const captions = Object.entries(texts).map(([name, sources]) => ({
    name,
    texts: [sources].flat().map((source) => bind(source, variant, locale, written)),
    isList: Array.isArray(sources),
  }));
  return new ProductTexts(() => viewOf(late, written)).captions({ captions, showsFormerPrice }, locale, ratio);
}

export function finishedCaptions({ captions, late }: { captions?: Captions; late?: Late }, written: Written) {
  if (!captions || !late) return captions;
  const early = Object.entries(captions).filter(([name]) => !Object.hasOwn(late.texts, name));
  return { ...Object.fromEntries(early), ...finish(late, written) };
}

export function finishedPrompt({ prompt, late }: { prompt: string; late?: Late }, written: Written): string {
  return late ? asOneText(Object.values(finish(late, written))[0]) : prompt;
}

const PLAIN_OUTPUT = /\{\{-?\s*(?:copy|product|variant)\.\w+\s*-?\}\}/g;

/**
 * The finished prompt with a marker in place of each input, to hash instead of the Liquid. A change to the product that
 * leaves this text as it is then buys nothing. Undefined where the Liquid filters or tests an input.
 */
export function promptSkeleton(late: Late, inputs: string[]): string | undefined {
  const rest = [...Object.values(late.texts).flat(), ...Object.values(late.variant)]
    .join(" ")
    .replace(PLAIN_OUTPUT, "");
  if (inputs.some((name) => rest.includes(name.split(".")[1] as string))) return undefined;
  return finishedPrompt(
    { prompt: "", late },
    Object.fromEntries(inputs.map((name) => [name, `\u{e000}${name}\u{e000}`])),
  );
}

/** The items of a list become sentences. */
export function asOneText(text: string | string[] = ""): string {
  return typeof text === "string" ? text : text.map((item) => item.replace(/[\p{L}\p{N}]$/u, "$&.")).join(" ");
}
