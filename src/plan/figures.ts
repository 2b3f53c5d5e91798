import { nameKey } from "../base/hash.ts";
import type { Product } from "../catalog/product.ts";
import { editionsOf } from "./cuts.ts";
import { type ProductView, productIn } from "./locale.ts";
import type { Plan } from "./schema.ts";
import type { WantedVideo } from "./wanted.ts";

/*
 * A product's figures are the numbers in the fields that its videos' texts read. They tell, without making any text,
 * whether a newer row contradicts a video.
 */

/** By the name of a field in a locale: `de-DE price`, or `en-US columns.Club`. */
export type Figures = Record<string, string>;

/** By edition, which is `TEMPLATE/LOCALE`. Fields without a number are left out. */
export type FiguresByEdition = Record<string, Figures>;

const PRICE_FIELDS = ["price", "compare_at_price", "price_varies", "currency"];
const NUMBER = /\p{Nd}+(?:[.,\u066b\u066c]\p{Nd}+)*/gu;
const LONGEST_KEPT = 40;

export function numbersIn(text: string): string {
  return text.match(NUMBER)?.join(" ") ?? "";
}

export function editionOf({ template, locale }: Pick<WantedVideo, "template" | "locale">): string {
  return `${template}/${locale}`;
}

/** Undefined where the row does not say, as when its price cannot be read. */
function figureIn(product: Product, name: string): string | undefined {
  const [locale = "", field = ""] = name.split(/ (.*)/s);
  const view = productIn(product, locale);
  if (field === "price")
    return view.price === null
      ? undefined
      : [view.price, view.compare_at_price, view.price_varies ? "from" : "", view.currency].join("|");
  const text = field === "columns" ? JSON.stringify(sortedColumns(product)) : textIn(view, field);
  const numbers = text && numbersIn(text);
  return numbers && numbers.length > LONGEST_KEPT ? nameKey(numbers) : numbers;
}

function textIn(view: ProductView, field: string): string | undefined {
  if (!field.startsWith("columns.")) return String(view[field as keyof ProductView]);
  const header = field.slice("columns.".length);
  return Object.hasOwn(view.columns, header) ? view.columns[header] : undefined;
}

function sortedColumns({ columns }: Product): [string, string][] {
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

export function contradicts(said: Figures | undefined, figures: Figures = {}): boolean {
  return said !== undefined && Object.entries(figures).some(([name, figure]) => (said[name] ?? figure) !== figure);
}

/** What a plan's texts read of each product. */
export class PlanReader {
  /** The names of all its figures. */
  readonly names: string[];
  readonly #namesByEdition: [edition: string, names: string[]][];
  /** Undefined where a text may read any column. */
  readonly #headers: Set<string> | undefined;

  constructor(plan: Plan) {
    const columns: (string | null)[] = [];
    this.#namesByEdition = editionsOf(plan).map(({ template, locale, cuts }) => {
      const texts = cuts.flatMap(({ prompt, captions }) => [
        ...(prompt ? [prompt] : []),
        ...captions.flatMap(({ texts }) => texts.map((text) => ({ text, locale }))),
      ]);
      const names = texts.flatMap(({ text, locale }) => {
        columns.push(...text.columns);
        const fields = [...text.fields].filter((field) => field !== "columns" && field !== "id");
        return [
          ...fields.map((field) => `${locale} ${PRICE_FIELDS.includes(field) ? "price" : field}`),
          ...text.columns.map((header) => `${locale} columns${header === null ? "" : `.${header}`}`),
        ];
      });
      return [editionOf({ template: template.name, locale }), [...new Set(names)]];
    });
    this.names = [...new Set(this.#namesByEdition.flatMap(([, names]) => names))];
    this.#headers = columns.includes(null) ? undefined : new Set(columns as string[]);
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
  columnsOf(product: Product): [header: string, cell: string][] {
    const headers = this.#headers;
    return headers?.size === 0 ? [] : sortedColumns(product).filter(([header]) => headers?.has(header) ?? true);
  }
}
