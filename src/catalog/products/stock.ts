import { groupsOf } from "../../base/lists.ts";
import { cached } from "../../base/memoize.ts";
import { isNothing, unguarded } from "../cells/text.ts";
import { foldedWords, saysNo, saysYes } from "../cells/words.ts";
import type { Family } from "../families/grouping.ts";
import type { Item } from "../families/items.ts";
import { type Columns, STOCK_FIELDS } from "../fields.ts";
import { fold } from "../files/headers.ts";
import type { Row } from "../files/rows.ts";
import { cellOf } from "../files/table.ts";
import { note } from "../findings.ts";
import type { Format } from "../formats/format.ts";
import type { Layout } from "../formats/layout.ts";
import type { Finding } from "../product.ts";

const SOLD_OUT = foldedWords(
  "out-of-stock sold-out not-in-stock no-stock not-available unavailable discontinued oos",
  "ausverkauft vergriffen nicht-verfügbar nicht-lieferbar nicht-auf-lager nicht-vorrätig",
  "нет-в-наличии отсутствует распродано tükendi stokta-yok yok épuisé en-rupture-de-stock agotado esaurito",
  "uitverkocht niet-op-voorraad esgotado slutsåld udsolgt utsolgt niedostępny vyprodáno",
);
const CAN_BE_BOUGHT = foldedWords(
  "in-stock available unlimited low-stock limited-availability parent",
  "preorder backorder on-backorder available-for-order made-to-order",
  "auf-lager lieferbar sofort-lieferbar verfügbar vorrätig vorbestellung в-наличии есть под-заказ предзаказ",
  "stokta stokta-var var mevcut en-stock disponible disponibile",
  "op-voorraad em-estoque disponível i-lager på-lager dostępny skladem",
);
const SELLS_ON = foldedWords("continue notify allow allow-preorder preorder");
/** Odoo counts only its storable products. */
const UNTRACKED = foldedWords("none not-tracked service consumable");
/** BigCommerce then has one count for all variants. */
const BY_PRODUCT = foldedWords("product by-product");
const LONGEST_CELL = 60;
const MOST_DOUBTS = 20;
const COUNT = /^[>≥]?\s*([-−]?[\d.,\s]*\d)\s*(?:\+|\p{L}{1,6}\.?)?$/u;

/** Undefined where the cell does not say. */
function saysInStock(cell: string): boolean | undefined {
  const [, count] = COUNT.exec(unguarded(cell).slice(0, LONGEST_CELL)) ?? [];
  if (count) return /^[>]/.test(cell) || (!/^[-−]/.test(count) && /[1-9]/.test(count));
  const word = fold(cell.replace(/^https?:\/\/schema\.org\//, ""));
  if (SOLD_OUT.has(word) || saysNo(cell)) return false;
  return CAN_BE_BOUGHT.has(word) || saysYes(cell) || cell === "∞" ? true : undefined;
}

/** Tells which rows can be bought. What the file does not say to be sold out, can. */
export class Stock {
  /** The columns that it reads. */
  readonly indexes: number[];
  readonly #columns: Columns;
  readonly #format: Format;
  readonly #findings: Finding[];
  readonly #saysInStock = cached(saysInStock);
  readonly #isSoldOutStatus = cached((cell) => SOLD_OUT.has(fold(cell)));
  #hasNoted = false;

  constructor({ columns, format }: Layout, findings: Finding[]) {
    this.#format = format;
    this.#columns = columns;
    this.#findings = findings;
    this.indexes = [...new Set(STOCK_FIELDS.flatMap((field) => columns[field] ?? []))];
  }

  buyable({ head, others, headIsItem, members }: Family, items: Item[]): Item[] {
    if (this.indexes.length === 0 && !this.#columns.status) return items;
    const isOnlyParent = !headIsItem && !items.includes(head);
    if (isOnlyParent && this.#wordsOf(head) === false) return [];
    const buyable = items.filter((item) => {
      // Shopify's first row is a variant like the others, and a set's members are products of their own.
      const parent = item !== head && !members && (isOnlyParent || item.role === "variant") ? head : undefined;
      return !this.#isBare(item, items) && this.#canBuy(item, parent);
    });
    // With a variant for each option, a sold-out one cannot be had at the product's own price either.
    const isOnlyVariants =
      this.#format.parentFillsGaps &&
      items.some((item) => item !== head && !buyable.includes(item)) &&
      items.length - 1 >= others.filter(({ role }) => role === "rule").length;
    return isOnlyVariants ? buyable.filter((item) => item !== head) : buyable;
  }

  /** Where words that are not understood may mean "sold out": the fewest items that could be left, and one that would go. */
  doubtsAbout(buyable: Item[]): { item: Item; word: string; others: Item[] }[] {
    if (!this.#hasNoted || buyable.length < 2) return [];
    const { availability, stock } = this.#columns;
    const wordOf = (item: Item) => cellOf(item, availability) || cellOf(item, stock);
    const groups = groupsOf(buyable, (item) => (this.#mayMeanSoldOut(wordOf(item)) ? wordOf(item) : ""));
    // With no item that is surely there, any one word may be the one for "in stock".
    const sure = groups.get("");
    return (sure ? [sure] : [...groups.values()].slice(0, MOST_DOUBTS)).flatMap((others) => {
      const [item] = [...groups.values()].find((group) => group !== others) ?? [];
      return item ? { item, word: wordOf(item), others } : [];
    });
  }

  #mayMeanSoldOut(cell: string): boolean {
    if (!cell || isNothing(cell) || this.#saysInStock(cell) !== undefined) return false;
    // "Ships in 3 days" speaks of a product that can be had. "0 in stock" and "sold out until 12 May" do not.
    const word = fold(cell);
    return !/[1-9]/.test(cell) || [...SOLD_OUT].some((soldOut) => word.includes(soldOut));
  }

  /** A row that only adds a photo says nothing of stock, which must not make a sold-out product look buyable. */
  #isBare(item: Item, items: Item[]): boolean {
    const { price, option } = this.#columns;
    return items.length > 1 && !item.role && !item.sku && !cellOf(item, price) && !cellOf(item, option);
  }

  #canBuy(item: Item, parent: Item | undefined): boolean {
    const { stock, stock_tracked, tracked_by_default: byDefault, backorders } = this.#columns;
    const tracked = byDefault && saysYes(cellOf(item, byDefault)) ? undefined : stock_tracked;
    if (byDefault && tracked && saysNo(cellOf(item, tracked))) return true;
    const said = this.#wordsOf(item);
    if (said !== undefined) return said;
    const inherited = (indexes: number[] | undefined) =>
      cellOf(item, indexes) || (parent ? cellOf(parent, indexes) : "");
    const [tracking, policy] = [inherited(tracked), inherited(backorders)];
    if (tracked && (!tracking || saysNo(tracking) || UNTRACKED.has(fold(tracking)))) return true;
    if (policy && (saysYes(policy) || SELLS_ON.has(fold(policy)))) return true;
    const counted = parent && (!cellOf(item, stock) || BY_PRODUCT.has(fold(tracking))) ? parent : item;
    const counts = (stock ?? []).map((index) => this.#read(counted, counted.cells[index] ?? ""));
    return counts.includes(true) || !counts.includes(false);
  }

  /** What the row says in so many words, which overrules its count. */
  #wordsOf(row: Row): boolean | undefined {
    const { availability, orderable, sold_out: soldOut, status } = this.#columns;
    if ((orderable && saysNo(cellOf(row, orderable))) || (soldOut && saysYes(cellOf(row, soldOut)))) return false;
    if (status?.some((index) => this.#isSoldOutStatus(row.cells[index] ?? ""))) return false;
    return this.#read(row, cellOf(row, availability));
  }

  #read(row: Row, cell: string): boolean | undefined {
    const meaning = cell ? this.#saysInStock(cell) : undefined;
    if (meaning !== undefined || !cell || isNothing(cell) || this.#hasNoted) return meaning;
    this.#hasNoted = true;
    const reason =
      'This is not understood, so such rows count as in stock. Write a number, "in stock" or "out of stock".';
    this.#findings.push(note(row.number, "stock", cell, reason));
    return undefined;
  }
}
