import { groupsOf } from "../../base/lists.ts";
import { idText, isFormulaError, isNothing } from "../cells/text.ts";
import type { Field } from "../fields.ts";
import { cellOf } from "../files/table.ts";
import { flaw } from "../findings.ts";
import type { Layout } from "../formats/layout.ts";
import type { Finding } from "../product.ts";
import type { Item } from "./items.ts";
import type { RelatedRows } from "./related-rows.ts";

/** The rows of one product. No order in it depends on the file's. */
export interface Family {
  id: string;
  /** The row that has the product's texts. */
  head: Item;
  /** Variants, further images and price rules. */
  others: Item[];
  /** The head is one of the variants, not only their description. */
  headIsItem: boolean;
  /** The head stands for variants that have no parent row. */
  headless?: true;
  /** The products that a grouped product offers; they set its price. */
  members?: Item[];
}

export function groupItems(items: Item[], layout: Layout, findings: Finding[]): Family[] {
  const orphan = (item: Item, cell: string) => {
    const reason = "This row is part of a product that is not in the file. Export it together with that product.";
    if (item.misshapen) findings.push({ ...item.misshapen, action: "skip_row" });
    else if (item.active) findings.push({ ...flaw(item.number, "parent", cell, reason), action: "skip_row" });
  };
  const { grouping } = layout.format;
  const group = grouping === "repeated_key" ? byKey : grouping === "row_above" ? byRowAbove : byParent;
  return group(items, layout, orphan);
}

type Orphan = (item: Item, cell: string) => void;

const TIE_BREAKS: Field[] = ["image_position", "description", "category", "image", "more_images"];

function inFixedOrder(items: Item[], { columns }: Layout): Item[] {
  if (items.length < 2) return items;
  const compare = (a: string, b: string) => (a === b ? 0 : !b || (a && a < b) ? -1 : 1);
  return items.sort((a, b) => {
    let order = compare(a.sku, b.sku);
    if (order) return order;
    for (const field of TIE_BREAKS) order ||= compare(cellOf(a, columns[field]), cellOf(b, columns[field]));
    return order;
  });
}

function byKey(items: Item[], layout: Layout): Family[] {
  const { columns } = layout;
  const groups = groupsOf(items, (item) => idText(cellOf(item, columns.key)) || item.id || item);

  const families: Family[] = [];
  for (const group of groups.values()) {
    // Each further name under one key is another product, which the check for repeated ids then reports.
    const heads = new Map<string, Item>();
    const fullness = (item: Item) => (cellOf(item, columns.description) ? 1 : 0);
    for (const item of inFixedOrder(group, layout)) {
      const name = item.role || item.misshapen ? "" : cellOf(item, columns.name);
      const known = heads.get(name);
      if (name && (!known || fullness(item) > fullness(known))) heads.set(name, item);
    }
    const named = heads.size > 1 && differInOptions([...heads.values()], layout) ? [topOf(heads)] : heads.values();
    const [head = group[0] as Item, ...rivals] = named;
    const others = group.filter(
      (item) => item !== head && !(rivals.length > 0 && heads.get(cellOf(item, columns.name)) === item),
    );
    const headIsItem =
      layout.format.parentIsItem ?? (head.role === "variant" || !others.some((item) => item.role === "variant"));
    families.push({ id: head.id, head, others, headIsItem });
    for (const rival of rivals) families.push({ id: rival.id, head: rival, others: [], headIsItem: true });
  }
  return families;
}

/** Import tools title each variant ("Mug, red"). Shopify takes the first row's title for the product. */
function differInOptions(items: Item[], { columns }: Layout): boolean {
  const options = items.map(({ cells }) => (columns.option ?? []).map((index) => cells[index]).join(""));
  return options.every(Boolean) && new Set(options).size === items.length;
}

function topOf(heads: Map<string, Item>): Item {
  return [...heads.values()].reduce((top, item) => (item.number < top.number ? item : top));
}

function byRowAbove(items: Item[], layout: Layout, orphan: Orphan): Family[] {
  const headIsItem = layout.format.parentIsItem ?? false;
  const families: Family[] = [];
  for (const item of items) {
    const above = families.at(-1);
    if (!item.role) families.push({ id: item.id, head: item, others: [], headIsItem });
    else if (above) above.others.push(item);
    else orphan(item, item.id);
  }
  for (const family of families) inFixedOrder(family.others, layout);
  return families;
}

function byParent(items: Item[], layout: Layout, orphan: Orphan): Family[] {
  const { columns, format } = layout;
  const headIsItem = format.parentIsItem ?? false;
  if (!(hasReferences(layout) || columns.row_type || columns.visibility)) {
    return items.map((head) => ({ id: head.id, head, others: [], headIsItem }));
  }
  const { variants, parts, members } = linksAmong(items, layout, orphan);
  const inSets = new Set([...members.values()].flat());
  const families: Family[] = [];
  for (const head of items) {
    if (parts.has(head)) continue;
    if (head.role === "variant" || /^not visible/i.test(cellOf(head, columns.visibility))) {
      if (!inSets.has(head)) orphan(head, head.id);
      continue;
    }
    const others = inFixedOrder(variants.get(head) ?? [], layout);
    const priced = head.role === "bundle" || others.length > 0 ? undefined : members.get(head);
    families.push({
      id: head.id,
      head,
      others,
      headIsItem: headIsItem || parentOf(head, layout) !== "",
      members: priced,
    });
  }
  for (const [name, group] of variants) {
    if (typeof name !== "string") continue;
    const head = inFixedOrder(group, layout).find((item) => item.active) ?? (group[0] as Item);
    const others = group.filter((item) => item !== head);
    families.push({ id: others.length > 0 ? name : head.id, head, others, headIsItem: true, headless: true });
  }
  return families;
}

interface Links {
  /** By their parent's row, or by its name where it has none. */
  variants: Map<Item | string, Item[]>;
  /** The rows that belong to another, and so head no family. */
  parts: Set<Item>;
  /** By the row of a grouped product. */
  members: Map<Item, Item[]>;
}

/** Follows the cells in which rows name each other. */
function linksAmong(items: Item[], layout: Layout, orphan: Orphan): Links {
  const { columns, format } = layout;
  const find = finder(items, layout);
  const listed = (item: Item, field: Field) =>
    referencesIn(cellOf(item, columns[field])).flatMap((name) => find(name) ?? []);
  const parentName = (item: Item) => parentOf(item, layout);
  const namesParent = (item: Item) => parentName(item) !== "" && find(parentName(item)) !== item;

  const links: { parent: Item | string; variant: Item }[] = [];
  const parts = new Set<Item>();
  const members = new Map<Item, Item[]>();
  for (const item of items) {
    for (const variant of listed(item, "variant_list")) {
      if (variant === item) continue;
      links.push({ parent: item, variant });
      parts.add(variant);
    }
    if (cellOf(item, columns.member_list)) members.set(item, listed(item, "member_list"));
    if (!namesParent(item)) continue;
    const parent = find(parentName(item));
    if (parent && !namesParent(parent)) links.push({ parent, variant: item });
    else if (format.grouping === "shared_parent") links.push({ parent: parentName(item), variant: item });
    else orphan(item, parentName(item));
    parts.add(item);
  }
  const variants: Links["variants"] = new Map();
  for (const [parent, own] of groupsOf(links, ({ parent }) => parent))
    variants.set(
      parent,
      own.map(({ variant }) => variant),
    );
  return { variants, parts, members };
}

function hasReferences({ columns }: Layout): boolean {
  return Boolean(columns.parent ?? columns.variant_list ?? columns.member_list);
}

function parentOf(item: Item, { columns }: Layout): string {
  const name = idText(cellOf(item, columns.parent));
  return name === "0" || isNothing(name) || isFormulaError(name) ? "" : name;
}

/** Gives the way to tell `related` of each row, in the file's order, so that no family or repeated id is split. */
export function relater(layout: Layout, related: RelatedRows): (item: Item, index: number) => void {
  const { columns, format } = layout;
  let above: number | undefined;
  return (item, index) => {
    const key = idText(cellOf(item, columns.key));
    related.name(index, "id", item.id);
    if (format.grouping === "repeated_key") related.name(index, "id", (key || item.id) && `key ${key || item.id}`);
    else if (format.grouping === "row_above") {
      if (!item.role) above = index;
      else if (above !== undefined) related.join(above, index);
    } else if (hasReferences(layout)) {
      const listed = [columns.variant_list, columns.member_list].flatMap((list) => referencesIn(cellOf(item, list)));
      for (const name of [parentOf(item, layout), ...listed])
        related.name(index, "reference", name.replace(BY_KEY, "id:"));
      if (item.sku !== item.id) related.name(index, "sku", item.sku);
      for (const name of key ? [key, `id:${key}`] : []) related.name(index, "key", name);
    }
  };
}

const BY_KEY = /^id:\s*/;

/** Finds a row as other rows name it: by id, SKU, the shop's key, or WooCommerce's `id:123`. */
function finder(items: Item[], { columns }: Layout): (name: string) => Item | undefined {
  const byName = new Map<string, Item>();
  const byKey = new Map<string, Item>();
  for (const item of items) {
    // A variation may repeat its parent's SKU.
    if (item.role !== "variant" || !byName.has(item.id)) byName.set(item.id, item).set(item.sku, item);
    if (columns.key) byKey.set(idText(cellOf(item, columns.key)), item);
  }
  return (name) => (name ? (byName.get(name) ?? byKey.get(name.replace(BY_KEY, ""))) : undefined);
}

/** Magento's `sku=A,size=S|sku=B,size=M` and `A=2,B=1`, or WooCommerce's `A, B`. */
function referencesIn(cell: string): string[] {
  if (!cell) return [];
  const named = [...cell.matchAll(/(?:^|[,|])sku=([^,|]+)/g)].map((match) => match[1] ?? "");
  const names = named.length > 0 ? named : cell.split(",").map((part) => part.replace(/=[\d.]+$/, ""));
  return names.map((name) => idText(name.trim()));
}
