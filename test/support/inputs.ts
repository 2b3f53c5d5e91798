import sharp from "sharp";

export const MODELS = {
  atlas: "bytedance/seedance-2.0-fast/image-to-video",
  fal: "fal-ai/veo3.1/fast/image-to-video",
  replicate: "bytedance/seedance-2.0-fast",
  runway: "gen4.5",
  kling: "kling-3.0",
};

export function photoOf(background = "teal", width = 360, height = 640) {
  return sharp({ create: { width, height, channels: 3, background } })
    .jpeg()
    .toBuffer();
}

/** A plain catalog: `count` products P1, P2…, or one for each object, which overrides that product's cells. */
export function catalogOf(products: number | Record<string, string>[]): string {
  const rows = (typeof products === "number" ? Array.from({ length: products }, () => ({})) : products).map(
    (cells, index) => {
      const sku = cells.sku ?? `P${index + 1}`;
      return {
        sku,
        name: `Hat ${sku}`,
        description: `Warm ${sku}`,
        price: "19.90",
        category: "Hats",
        image_url: "photo.jpg",
        ...cells,
      };
    },
  );
  const header = [...new Set(rows.flatMap(Object.keys))];
  const line = (cells: string[]) =>
    `${cells.map((cell = "") => (/[",\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell)).join(",")}\n`;
  return line(header) + rows.map((row) => line(header.map((name) => row[name]))).join("");
}

/** One paid clip per product, delivered as it came, with only its headers read. `footage` and `template` are merged in. */
export function planOf({ provider = "atlas", footage = {}, template = {}, ...fields } = {}): string {
  const route = {
    provider,
    model: MODELS[provider] ?? "rehearsal",
    prompt: "Orbit {{ product.name }}",
    price: 0.6,
    ...footage,
  };
  const templates = [{ name: "demo", duration: 4, footage: route, ...template }];
  const plan = {
    catalog: "spring",
    currency: "EUR",
    aspect_ratios: ["9:16"],
    budget: 100_000,
    review: { decode: false },
    templates,
  };
  return JSON.stringify({ ...plan, ...fields });
}

/** One free video per product, drawn here. As short and as small as a plan allows. */
export function localPlanOf({ template = {}, ...fields } = {}): string {
  const captions = { title: "{{ product.name }}", price: "{{ product.price | money }}" };
  return planOf({
    aspect_ratios: ["1:1"],
    template: { duration: 1, footage: undefined, captions, ...template },
    ...fields,
  });
}

const LOCALES = ["en-US", "de-DE", "tr-TR"];

/** Two hooks, three locales and two ratios: twelve videos of each product, from four clips. */
export function twelvePlanOf({ template = {}, footage = {}, ...fields } = {}): string {
  const variants = { "hook-a": { hook: "New", camera: "Orbit" }, "hook-b": { hook: "Back", camera: "Push in" } };
  return planOf({
    ...{ locales: LOCALES, aspect_ratios: ["9:16", "1:1"], missing_translation: "fallback" },
    footage: { prompt: "{{ variant.camera }} {{ aspect_ratio }} {{ product.description }}", ...footage },
    template: { variants, ...template },
    ...fields,
  });
}
