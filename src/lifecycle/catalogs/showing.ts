import type { Product } from "../../catalog/product.ts";
import { contradicts, editionOf, type Figures, numbersIn } from "../../plan/figures.ts";
import { PRICE_FIELDS, pricingIn } from "../../plan/locale.ts";
import { productAt } from "../../plan/times.ts";
import { type Inputs, isGate, type Late, type WantedPurchase, type WantedVideo } from "../../plan/wanted.ts";
import type { JobLookup } from "../dependencies.ts";
import { type Job, shownOutput } from "../job.ts";
import { isRehearsed } from "../sends.ts";
import { isOnAir, isOver, type ProductSlots, partsOf, type Slot } from "./slots.ts";
import { PRICES_TRUSTED_DAYS } from "./source.ts";

/* Which video a slot shows to the public, if any. */

/** What speaks against the slots: files that are filed and not yet applied, and a source that keeps failing. */
export interface Notice {
  gone: ReadonlySet<string>;
  said: ReadonlyMap<string, Figures>;
  pricesExpireAt?: number;
}

/** A video with the snapshot that wants it. */
export interface VideoInSnapshot {
  video: WantedVideo;
  snapshot: { product: Product; purchases: WantedPurchase[] };
}

/** The prices that a late text reads. Its draft may lack them, where its Liquid branches on what a model writes. */
function pricesReadBy(late: Late | undefined): string {
  return PRICE_FIELDS.map((field) => late?.product[field as "price"] ?? "").join(" ");
}

/** A model's text may hold any number of its prompt. A translation is left out: the draft that reads it has its numbers. */
function promptsBehind(inputs: Inputs = {}, purchases: WantedPurchase[]): [path: string, prompt: string][] {
  return Object.entries(inputs).flatMap(([name, id]) => {
    const { spec = {}, inputs: own } = purchases.find((one) => one.id === id) ?? {};
    if (!("prompt" in spec) || "from" in spec) return [];
    const prompts = [
      ["", spec.prompt],
      ["late", pricesReadBy((spec as { late?: Late }).late)],
      ...promptsBehind(own, purchases),
    ];
    return prompts.map(([path, prompt]) => [`${name}/${path}`, prompt] as [string, string]);
  });
}

function numbersByText({ video, snapshot }: VideoInSnapshot): Map<string, string> {
  const captions = Object.entries(video.captions ?? {}).map(([name, text]) => [name, [text].flat().join(" ")] as const);
  const texts = [
    ...promptsBehind(video.inputs, snapshot.purchases),
    ...captions,
    ["/late", pricesReadBy(video.late)] as const,
  ];
  return new Map(texts.map(([name, text]) => [name, numbersIn(text)]));
}

/** Whether every number in the older video's captions and prompts is the same in its successor's, and means the same. */
export function mayStandIn(older: VideoInSnapshot, successor: VideoInSnapshot): boolean {
  const numbers = [...numbersByText(older)].filter(([, found]) => found);
  if (numbers.length === 0) return true;
  const [was, is] = [older, successor].map(({ snapshot, video }) =>
    pricingIn(productAt(snapshot.product, video.airing?.times[0]?.[0] ?? 0), video.locale),
  );
  const now = numbersByText(successor);
  const meansTheSame = was?.currency === is?.currency && was?.price_varies === is?.price_varies;
  return meansTheSame && numbers.every(([name, found]) => now.get(name) === found);
}

/** Something in it is the sandbox's. Records of formats 1 to 3 do not say so, so its inputs are asked too. */
function isRehearsal({ state, inputs = {}, sources = {} }: Job, find: JobLookup): boolean {
  return Object.entries(inputs).some(([name, id]) => {
    const input = find(id);
    const generation = isGate(name) ? input?.generation : state === "complete" ? sources[name]?.generation : undefined;
    return sources[name]?.rehearsal || (input && isRehearsed(input, generation));
  });
}

/** Whether the video has an output that the public may see, whatever its slot says. */
export function isFit(video: Job | undefined, find: JobLookup): boolean {
  return video !== undefined && shownOutput(video) !== undefined && !isRehearsal(video, find);
}

/** Why none of the slot's videos may be used, if that is so. */
export function objectionTo(product: ProductSlots, slot: Slot, notice: Notice, now: number): string | undefined {
  const { product: id, said, priceUntil = Number.POSITIVE_INFINITY } = product;
  const figures = product.figures?.[editionOf(partsOf(slot.name))];
  if (notice.gone.has(id)) return `Product ${id} is no longer in the catalog.`;
  if (product.hold === "price") return `The new price of ${id} waits for a person to accept it.`;
  if ([said, notice.said.get(id)].some((newer) => contradicts(newer, figures, [now, now + 1])))
    return `The price of ${id}, or another number in its texts, has changed.`;
  const { pricesExpireAt = Number.POSITIVE_INFINITY } = notice;
  if (Math.min(priceUntil, pricesExpireAt) > now) return undefined;
  if (!Object.keys(figures ?? {}).some((name) => name.endsWith(" price"))) return undefined;
  return priceUntil <= now
    ? `A sale of ${id} has begun or ended. Import the catalog again.`
    : `The catalog's source has failed for ${PRICES_TRUSTED_DAYS} days, so the price of ${id} may have changed.`;
}

function describeWait(slot: Slot, now: number): string {
  const [from = now] = slot.airing?.times.find(([start]) => start > now) ?? [];
  return isOver(slot, now) ? "Its time is over." : `It is shown from ${new Date(from).toISOString()}.`;
}

export type Showing = { video: Job<"video"> } | { reason: string };

export function showingOf(product: ProductSlots, slot: Slot, find: JobLookup, notice: Notice, now: number): Showing {
  const reason = objectionTo(product, slot, notice, now) ?? (isOnAir(slot, now) ? undefined : describeWait(slot, now));
  if (reason) return { reason };
  const wanted = find(slot.video);
  const video = [wanted, find(slot.standIn?.video ?? "")].find((one) => isFit(one, find));
  if (video) return { video: video as Job<"video"> };
  return { reason: wanted && shownOutput(wanted) ? "It is a rehearsal." : `It is ${wanted?.state ?? "missing"}.` };
}
