import { nameKey } from "../base/hash.ts";
import type { Product } from "../catalog/product.ts";
import { editionsOf } from "./expansion/cuts.ts";
import { PRICING_FIELDS, type ProductView, pricingIn, productIn } from "./locale.ts";
import type { Plan } from "./schema.ts";
import { propertiesRead } from "./texts/bound-text.ts";
import { compileCondition } from "./texts/liquid.ts";
import { NEVER, periodsOf, type Span } from "./times.ts";
import type { WantedVideo } from "./wanted.ts";

/*
 * A product's figures are the numbers in the fields that its videos' texts read. They tell, without making any text,
 * whether a newer row contradicts a video.
 */

/** By the name of a field in a locale: `de-DE price`, or `en-US columns.Club`. */
export type Figures = Record<string, string>;

/** By edition, which is `TEMPLATE/LOCALE`. Fields without a number are left out. */
export type FiguresByEdition = Record<string, Figures>;

/** With the currency beside it, since $799 is not €799. */
const NUMBER = /(?:\p{Sc}|\b[A-Z]{3})?\s?\p{Nd}+(?:[.,\u066b\u066c]\p{Nd}+)*(?:\s?(?:\p{Sc}|[A-Z]{3}\b))?/gu;
const LONGEST_KEPT = 40;

export function numbersIn(text: string): string {
  return (
    text
      .match(NUMBER)
      ?.map((number) => number.trim())
      .join(" ") ?? ""
  );
}

export function editionOf({ template, locale }: Pick<WantedVideo, "template" | "locale">): string {
  return `${template}/${locale}`;
}

/** Undefined where the row does not say, as when its price cannot be read. */
function figureIn(product: Product, name: string): string | undefined {
  const [locale = "", field = ""] = name.split(/ (.*)/s);
  if (field === "price") return priceFigure(product, locale);
  const view = productIn(product, locale);
  const text = field === "columns" ? JSON.stringify(sortedColumns(view)) : textIn(view, field);
  const numbers = text && numbersIn(text);
  return numbers && numbers.length > LONGEST_KEPT ? nameKey(numbers) : numbers;
}

/** The present price, and then `;TIME=PRICE` for each later one. */
function priceFigure(product: Product, locale: string): string | undefined {
  if (pricingIn(product, locale).price === null) return undefined;
  const periods = periodsOf(product).map(({ span: [from], product: priced }) => {
    const { price, compare_at_price, price_varies, currency } = pricingIn(priced, locale);
    return (from ? `${from}=` : "") + [price, compare_at_price, price_varies ? "from" : "", currency].join("|");
  });
  return periods.join(";");
}

/** The times at which some of the figures change by themselves. */
export function turnsOf(figures: Figures = {}): number[] {
  return Object.values(figures).flatMap((figure) => [...figure.matchAll(/;(\d+)=/g)].map(([, time]) => Number(time)));
}

function figureAt(figure: string, time: number): string | undefined {
  const [first, ...later] = figure.split(";").map((part) => part.split("="));
  return later.findLast(([from]) => Number(from) <= time)?.[1] ?? first?.[0];
}

function textIn(view: ProductView, field: string): string | undefined {
  if (!field.startsWith("columns.")) return String(view[field as keyof ProductView]);
  const header = field.slice("columns.".length);
  return Object.hasOwn(view.columns, header) ? view.columns[header] : undefined;
}

function sortedColumns({ columns }: Pick<Product, "columns">): [string, string][] {
  return Object.entries(columns).sort(([a], [b]) => (a < b ? -1 : 1));
}

export function figuresIn(product: Product, names: Iterable<string>): Figures {
  const figures: Figures = {};
  for (const name of names) {
    const figure = figureIn(product, name);
    if (figure !== undefined) figures[name] = figure;
  }
  return figures;
}

export function namesIn(figures: FiguresByEdition = {}): string[] {
  return Object.values(figures).flatMap(Object.keys);
}

/** The other columns that they are from. Null stands for all. */
export function columnsIn(figures: FiguresByEdition | undefined): (string | null)[] {
  return namesIn(figures).flatMap((name) => {
    const found = /^\S+ columns(?:\.(.*))?$/s.exec(name);
    return found ? [found[1] ?? null] : [];
  });
}

/** Whether the two differ at some time in the span. */
export function contradicts(
  said: Figures | undefined,
  figures: Figures = {},
  [from, until]: Span = [0, NEVER],
): boolean {
  if (said === undefined) return false;
  const times = [from, ...turnsOf(said), ...turnsOf(figures)].filter((time) => time >= from && time < until);
  return Object.entries(figures).some(([name, figure]) =>
    times.some((time) => figureAt(said[name] ?? figure, time) !== figureAt(figure, time)),
  );
}

function asksForSale(where: string | undefined): boolean {
  const fields = where === undefined ? [] : propertiesRead(compileCondition(where), "product");
  return fields.includes("discount_percent") || fields.includes("compare_at_price");
}

/** What a plan's texts read of each product. */
export class PlanReader {
  /** The names of all its figures. */
  readonly names: string[];
  readonly #namesByEdition: [edition: string, names: string[]][];
  /** Undefined where a text may read any column. */
  readonly headers: Set<string> | undefined;

  constructor(plan: Plan) {
    const columns: (string | null)[] = [];
    this.#namesByEdition = editionsOf(plan).map(({ template, locale, cuts }) => {
      const texts = cuts.flatMap((cut) => cut.texts);
      const names = texts.flatMap(({ text, locale }) => {
        columns.push(...text.columns);
        const fields = [...text.fields].filter((field) => field !== "columns" && field !== "id");
        return [
          ...fields.map((field) => `${locale} ${PRICING_FIELDS.includes(field) ? "price" : field}`),
          ...text.columns.map((header) => `${locale} columns${header === null ? "" : `.${header}`}`),
        ];
      });
      // "30% off" may be a fixed text, which only its condition keeps true.
      if ([plan.where, template.where].some(asksForSale)) names.push(`${locale} price`);
      return [editionOf({ template: template.name, locale }), [...new Set(names)]];
    });
    this.names = [...new Set(this.#namesByEdition.flatMap(([, names]) => names))];
    this.headers = columns.includes(null) ? undefined : new Set(columns as string[]);
  }

  figuresOf(product: Product): FiguresByEdition | undefined {
    const all = figuresIn(product, this.names);
    const editions = this.#namesByEdition.flatMap(([edition, names]) => {
      const figures = names.flatMap((name) => (all[name] ? [[name, all[name]]] : []));
      return figures.length > 0 ? [[edition, Object.fromEntries(figures)]] : [];
    });
    return editions.length > 0 ? Object.fromEntries(editions) : undefined;
  }

  /** Those that a text may read. A stock count that changes every night is no change to the others. */
  columnsOf(product: Pick<Product, "columns">): [header: string, cell: string][] {
    const headers = this.headers;
    return headers?.size === 0 ? [] : sortedColumns(product).filter(([header]) => headers?.has(header) ?? true);
  }
}
