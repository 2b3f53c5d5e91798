import { createExpander } from "../../src/plan/expansion/expand.ts";
import { parsePlan } from "../../src/plan/plan.ts";

export const PHOTO = "a".repeat(64);

export const FOOTAGE = {
  provider: "atlas",
  model: "bytedance/seedance-2.0-fast/image-to-video",
  prompt: "{{ variant.camera }} on {{ product.name }}",
  params: { resolution: "720p" },
  price: 0.6,
};

export const TEMPLATE = {
  name: "ugc-demo",
  version: 3,
  variants: {
    "hook-a": { hook: { "en-US": "New", "de-DE": "Neu", tr: "Yeni" }, camera: "Slow orbit" },
    "hook-b": { hook: { "en-US": "Back", "de-DE": "Wieder da", tr: "Yine burada" }, camera: "Push in" },
  },
  footage: FOOTAGE,
  captions: { headline: "{{ variant.hook }}", title: "{{ product.name }}", price: "{{ product.price | money }}" },
};

/** 2 hooks, 3 locales and 2 ratios, with captions over bought footage. */
export function campaign(top = {}, template = {}) {
  return {
    catalog: "spring",
    locales: ["en-US", "de-DE", "tr-TR"],
    aspect_ratios: ["9:16", "1:1"],
    budget: 200,
    templates: [{ ...TEMPLATE, ...template }],
    ...top,
  };
}

/** One free video for each locale. */
export function captioned(captions, top = {}, template = {}) {
  return { catalog: "spring", templates: [{ name: "still", captions, ...template }], ...top };
}

export function product(fields = {}) {
  return {
    id: "SKU-1",
    row: 2,
    name: "Wool hat",
    description: "Warm and dry",
    category: "Hats",
    brand: "Acme",
    link: "https://shop.example/products/wool-hat",
    price: "19.90",
    compare_at_price: null,
    price_varies: false,
    currency: "EUR",
    images: ["https://shop.example/hat.jpg"],
    active: true,
    skus: ["SKU-1"],
    columns: {},
    locales: { "de-DE": { name: "Wollmütze" }, "tr-TR": { name: "Yün şapka" } },
    ...fields,
  };
}

export function planOf(plan) {
  return parsePlan(typeof plan === "string" ? plan : JSON.stringify(plan));
}

export function expanderOf(plan, inputs = {}) {
  return createExpander(planOf(plan), { brand: {}, isAccepted: () => false, ...inputs });
}

export function expand(plan, fields = {}, inputs = {}) {
  return expanderOf(plan, inputs).expand(product(fields), [PHOTO]);
}
