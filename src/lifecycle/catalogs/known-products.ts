import { groupsOf } from "../../base/lists.ts";
import type { Finding, LastRow } from "../../catalog/product.ts";
import type { Figures, FiguresByEdition } from "../../plan/figures.ts";
import type { PricedRoute } from "../job.ts";

/* What a catalog knows of its products. Each revision stores the ones that it changes. */

export interface GoodPhoto {
  sha256: string;
  width: number;
  height: number;
}

/** A photo, with what the file called it and its position among the product's. 0 is the main one. */
export interface PhotoUse extends GoodPhoto {
  image: string;
  position: number;
}

/** The file that holds a snapshot: `IMPORT/NAME`. */
export type Place = string;

/** Why a product's unfinished videos are not made. With `price`, its finished ones are not shown either. */
export type Hold = "sample" | "cancelled" | "removal" | "price";

export interface KnownProduct {
  id: string;
  /** Of its row as it was last believed, and the recipe of that import. */
  hash?: string;
  recipe?: string;
  /** The snapshot whose videos it wants, and how many those are. */
  at?: Place;
  videos: number;
  /** When the last of those leaves the feeds by itself. */
  until?: number;
  variants?: number;
  /** Older snapshots whose videos may stand in, newest first. */
  earlier?: Place[];
  /** A newer snapshot that is not believed. */
  doubted?: Place;
  /** The last good ones. */
  photos: PhotoUse[];
  figures?: FiguresByEdition;
  /** What a newer row says, where that contradicts `figures` and is not acted on. */
  said?: Figures;
  findings?: Finding[];
  hold?: Hold;
  inSample?: true;
  /** The partial import that named it last, or its import from before there were slots. That counts its jobs. */
  import?: string;
}

/** What a catalog knows beyond its products. */
export interface CatalogFacts {
  /** By `priceKey`. */
  prices: Record<string, Pick<PricedRoute, "amount" | "basis">>;
  /** Of the last whole file that was believed to its end. */
  lastRow?: LastRow;
  /** The plan's `selectionKey`. */
  where?: string;
  /** The last few pictures that were taken for placeholders. */
  placeholders?: GoodPhoto[];
}

export interface Difference {
  facts: CatalogFacts;
  products: KnownProduct[];
  /** Sorted. */
  removed: string[];
  /** Only where it starts a catalog afresh. */
  pastPhotos?: [product: string, PhotoUse[]][];
  lastPlaces?: [product: string, Place][];
}

export interface Knowledge {
  facts: CatalogFacts;
  products: Map<string, KnownProduct>;
  /** By product, newest first: the photos that it had before. They outlast the product. */
  pastPhotos: Map<string, PhotoUse[]>;
  /** The last believed snapshot of each product that has left, to hold its price against when it comes back. */
  lastPlaces: Map<string, Place>;
}

/** The photos that a catalog already has, the one to prefer first. */
export interface EarlierPhotos {
  ofProduct(id: string, position: number): GoodPhoto[];
  /** Those of the products that have this address now, or had it. */
  atAddress(image: string): Promise<GoodPhoto[]>;
}

/** For each position of a product, with its present one. It bounds the decoding that one new photo can cause. */
export const MOST_PHOTOS = 10;

const NEED_REVIEW: Finding["action"][] = ["copy_review", "image_review", "price_review"];

export function noKnowledge(): Knowledge {
  return { facts: { prices: {} }, products: new Map(), pastPhotos: new Map(), lastPlaces: new Map() };
}

/** Whether an import may pass over the product if its row and photos are as they were. */
export function isAtRest({ hold, doubted, said, findings, import: own, inSample }: KnownProduct): boolean {
  return !(hold || doubted || said || own || inSample || findings?.some(({ action }) => NEED_REVIEW.includes(action)));
}

function withPastPhotos(past: PhotoUse[] = [], before: PhotoUse[], now: PhotoUse[]): PhotoUse[] {
  const kept = [...now];
  for (const photo of [...before, ...past]) {
    const here = kept.filter(({ position }) => position === photo.position);
    if (here.length < MOST_PHOTOS && !here.some(({ sha256 }) => sha256 === photo.sha256)) kept.push(photo);
  }
  return kept.slice(now.length);
}

/** Changes `knowledge` in place, since a catalog may have many revisions and many products. */
export function learn(knowledge: Knowledge, difference: Difference): void {
  const { facts, products, removed, pastPhotos = [], lastPlaces = [] } = difference;
  const keepPhotosOf = (id: string, now: PhotoUse[]) => {
    const before = knowledge.products.get(id)?.photos;
    const past = before && withPastPhotos(knowledge.pastPhotos.get(id), before, now);
    if (past?.length) knowledge.pastPhotos.set(id, past);
  };
  knowledge.facts = facts;
  for (const [id, photos] of pastPhotos) knowledge.pastPhotos.set(id, photos);
  for (const [id, at] of lastPlaces) knowledge.lastPlaces.set(id, at);
  for (const product of products) {
    if (product.at) knowledge.lastPlaces.delete(product.id);
    keepPhotosOf(product.id, product.photos);
    knowledge.products.set(product.id, product);
  }
  for (const id of removed) {
    keepPhotosOf(id, []);
    const at = knowledge.products.get(id)?.at;
    if (at) knowledge.lastPlaces.set(id, at);
    knowledge.products.delete(id);
  }
}

/** So that their snapshots are read a file at a time. Those that have none keep their order, and come last. */
export function byPlace<Item>(items: Item[], placeOf: (item: Item) => Place | undefined): Item[] {
  const groups = groupsOf(items, placeOf);
  return [...groups].flatMap(([place, group]) => (place ? group : [])).concat(groups.get(undefined) ?? []);
}

/** The photo that stays when the one at this address fails. Only the main photo is followed to another address. */
export function lastGoodPhoto(known: KnownProduct | undefined, image: string, position: number): GoodPhoto | undefined {
  const photos = known?.photos ?? [];
  const use = photos.find((one) => one.image === image) ?? photos.find((one) => position === 0 && one.position === 0);
  return use && { sha256: use.sha256, width: use.width, height: use.height };
}
