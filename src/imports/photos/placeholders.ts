import { groupsOf } from "../../base/lists.ts";
import type { Snapshot } from "../../evidence/import-files.ts";
import type { GoodPhoto, Knowledge, PhotoUse } from "../../lifecycle/catalogs/known-products.ts";
import { hasSameShape, looksSame } from "../../media/photos/likeness.ts";
import type { Storage } from "../../storage/storage.ts";
import { likenessReader, THUMBNAIL, unlessUnusable } from "./same-photo.ts";

/* A host that has lost its photos often answers with a stock picture, and a shop's file may name one. */

/** A placeholder comes so often that it is among this many pictures. */
const PICTURES_COMPARED = 30;
const PLACEHOLDERS_KEPT = 5;

const WHY = {
  tiny: `is under ${THUMBNAIL.side} pixels`,
  moved: "comes from an address that others are redirected to as well",
  shared: "is also given for products whose photos differed",
};

/** A photo that its product did not have. */
interface Arrival {
  product: string;
  use: PhotoUse;
  movedTo?: string;
  /** The one that was in its position. */
  last?: PhotoUse;
}

export interface Placeholders {
  /** By product and image: why it is taken for one. */
  reasons: Map<string, Map<string, string>>;
  /** Those to know again at the next import. */
  pictures: GoodPhoto[];
}

const isTiny = ({ width, height }: GoodPhoto) => Math.min(width, height) < THUMBNAIL.side;

export function photosIn({ product, photos }: Pick<Snapshot, "product" | "photos">): PhotoUse[] {
  return Object.entries(photos).flatMap(([image, photo]) => {
    if ("problem" in photo) return [];
    return {
      sha256: photo.sha256,
      width: photo.width,
      height: photo.height,
      image,
      position: product.images.indexOf(image),
    };
  });
}

async function arrivalsIn(
  files: AsyncIterable<{ snapshots: Snapshot[] }>,
  { products }: Knowledge,
): Promise<Arrival[]> {
  const arrivals: Arrival[] = [];
  for await (const { snapshots } of files) {
    for (const snapshot of snapshots) {
      const { id: product } = snapshot.product;
      const had = products.get(product)?.photos ?? [];
      for (const use of photosIn(snapshot).filter(({ sha256 }) => !had.some((photo) => photo.sha256 === sha256))) {
        const { movedTo } = snapshot.photos[use.image] as { movedTo?: string };
        arrivals.push({ product, use, movedTo, last: had.find(({ position }) => position === use.position) });
      }
    }
  }
  return arrivals;
}

function pictureComparer(storage: Storage): (one: GoodPhoto, other: GoodPhoto) => Promise<boolean> {
  const likeness = likenessReader(storage);
  return async (one, other) => {
    if (one.sha256 === other.sha256 || !hasSameShape(one, other)) return one.sha256 === other.sha256;
    const [a, b] = await Promise.all([one, other].map((photo) => likeness(photo).catch(unlessUnusable)));
    return a !== undefined && b !== undefined && looksSame(a, b);
  };
}

/** The pictures that now stand for products whose photos differed. */
async function sharedPictures(
  arrivals: Arrival[],
  { products }: Knowledge,
  isSame: ReturnType<typeof pictureComparer>,
) {
  // A size chart that a shop adds to every product is no placeholder.
  const replacing = arrivals.filter(({ use, last }) => last && (use.position === 0 || use.image === last.image));
  if (replacing.length === 0) return [];
  const changing = new Set(replacing.map(({ product }) => product));
  const kept = new Set(
    [...products.values()].flatMap(({ id, photos: [main] }) => (main && !changing.has(id) ? main.sha256 : [])),
  );

  const shared: GoodPhoto[] = [];
  const seen: { picture: GoodPhoto; replaced: GoodPhoto; product: string }[] = [];
  for (const group of [...groupsOf(replacing, ({ use }) => use.sha256).values()].sort((a, b) => b.length - a.length)) {
    const [{ use: picture, last: replaced, product }] = group as [Required<Arrival>];
    if (await some(shared, (known) => isSame(known, picture))) continue;
    const isShared =
      kept.has(picture.sha256) ||
      (await some(
        group,
        async (other) => other.product !== product && !(await isSame(other.last as GoodPhoto, replaced)),
      )) ||
      (await some(
        seen,
        async (other) =>
          other.product !== product &&
          (await isSame(other.picture, picture)) &&
          !(await isSame(other.replaced, replaced)),
      ));
    if (isShared) shared.push(picture);
    else if (seen.push({ picture, replaced, product }) > PICTURES_COMPARED) seen.shift();
    if (shared.length === PICTURES_COMPARED) break;
  }
  return shared;
}

async function some<Item>(items: Item[], holds: (item: Item) => Promise<boolean>): Promise<boolean> {
  for (const item of items) if (await holds(item)) return true;
  return false;
}

export async function findPlaceholders(
  storage: Storage,
  files: AsyncIterable<{ snapshots: Snapshot[] }>,
  knowledge: Knowledge,
): Promise<Placeholders> {
  const arrivals = await arrivalsIn(files, knowledge);
  const isSame = pictureComparer(storage);
  const redirected = arrivals.filter(({ movedTo }) => movedTo);
  const moved = [...groupsOf(redirected, ({ movedTo }) => movedTo).values()].filter(
    (group) =>
      new Set(group.map(({ use }) => use.image)).size > 1 && new Set(group.map(({ product }) => product)).size > 1,
  );
  const found = [
    ...(await sharedPictures(arrivals, knowledge, isSame)),
    ...moved.map(([first]) => (first as Arrival).use),
  ];
  const known = [...found, ...(knowledge.facts.placeholders ?? [])].map(({ sha256, width, height }) => ({
    sha256,
    width,
    height,
  }));
  const pictures = [...new Map(known.map((picture) => [picture.sha256, picture])).values()];

  // A catalog that starts with thumbnails means them.
  const mains = [...knowledge.products.values()].flatMap(({ photos }) => photos.slice(0, 1));
  const expectsLarge = mains.length > 0 && !mains.some(isTiny);
  const isMoved = new Set(moved.flat());
  const reasons: Placeholders["reasons"] = new Map();
  for (const arrival of arrivals) {
    const { product, use, last } = arrival;
    const why =
      (isTiny(use) && (last ? !isTiny(last) : expectsLarge) && WHY.tiny) ||
      (isMoved.has(arrival) && WHY.moved) ||
      ((await some(pictures.slice(0, PICTURES_COMPARED), (picture) => isSame(picture, use))) && WHY.shared);
    if (why)
      reasons.set(
        product,
        (reasons.get(product) ?? new Map()).set(use.image, `The image ${why}, so it looks like a placeholder.`),
      );
  }
  return { reasons, pictures: pictures.slice(0, PLACEHOLDERS_KEPT) };
}
