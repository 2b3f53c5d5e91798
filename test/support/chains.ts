import { planOf } from "./inputs.ts";
import type { Site } from "./site.ts";

/** USD. */
export const PRICES = { text: 0.002, check: 0.01, image: 0.02, speech: 0.03, clip: 0.6 };
/** For the simulator, so that what it reports is what was planned. */
export const CHAIN_SIM = { prices: PRICES };

const atlas = (model: string, price: number) => ({ provider: "atlas", model, price });
export const ROUTES = {
  text: atlas("deepseek-ai/deepseek-v3.2", PRICES.text),
  vision: atlas("qwen/qwen3.5-27b", PRICES.check),
  photo: { ...atlas("bria/rmbg-2.0/remove-background", PRICES.image), prompt: "Cut out {{ product.id }}" },
  voice: { ...atlas("bytedance/seed-audio-1.0", PRICES.speech), text: "{{ copy.title }}" },
};

const WRITING = {
  copy: { title: { prompt: "Shorten: {{ product.description }}", max: 40 } },
  captions: { title: "{{ copy.title }}", price: "{{ product.price | money }}" },
};

/** A text for each product, drawn in as short and small a video as a plan allows. */
export function textPlanOf({ template = {}, ...fields } = {}): string {
  const models = { text: ROUTES.text, vision: ROUTES.vision };
  return planOf({
    aspect_ratios: ["1:1"],
    models,
    template: { duration: 1, footage: undefined, ...WRITING, ...template },
    ...fields,
  });
}

/** text → speech → video, and photo → check → clip → check → video: six purchases for each product. */
export function chainPlanOf({ template = {}, review = {}, ...fields } = {}): string {
  const footage = { ...atlas("any/image-to-video", PRICES.clip), prompt: "Orbit {{ product.name }}" };
  return textPlanOf({
    review: { decode: false, product_check: true, ...review },
    template: { photo: ROUTES.photo, voice: ROUTES.voice, footage, ...template },
    ...fields,
  });
}

/** Two checks, and one of each other kind. */
export const CHAIN_PRICE = Object.values(PRICES).reduce((sum, price) => sum + price, PRICES.check);
export const ONE_CHAIN = { text: 1, speech: 1, image: 1, clip: 1, check: 2 };

export function chargesByKind({ sim }: Pick<Site, "sim">): Record<string, number> {
  const charges = {};
  for (const { makes = "clip" } of sim.tasks) charges[makes] = (charges[makes] ?? 0) + 1;
  return charges;
}

export async function onlyJob(site: Pick<Site, "service" | "jobs">, kind: string, filter = {}) {
  return site.service.showJob((await site.jobs({ kind, ...filter }))[0].id);
}
