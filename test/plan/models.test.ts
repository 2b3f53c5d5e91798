import { describe, expect, test } from "vitest";
import { mayStandIn } from "../../src/lifecycle/catalogs/showing.ts";
import { refuseImpossibleRoutes } from "../../src/operations/preparation/routes.ts";
import { PlanReader } from "../../src/plan/figures.ts";
import { finishedCaptions, finishedPrompt } from "../../src/plan/texts/late.ts";
import { ROUTES } from "../support/chains.ts";
import { campaign, captioned, expand, FOOTAGE, planOf, product } from "./fixtures.ts";

const TOP = { budget: 10, models: { text: ROUTES.text, vision: ROUTES.vision } };
const COPY = {
  title: { prompt: "Shorten: {{ product.name }}", max: 20 },
  features: { prompt: "Benefits: {{ product.description }}", items: 3 },
};
const CAPTIONS = { title: "{{ copy.title }}", features: "{{ copy.features }}", price: "{{ product.price | money }}" };

const chain = (top = {}, template = {}) =>
  campaign(
    { ...TOP, review: { product_check: true }, ...top },
    { copy: COPY, captions: CAPTIONS, photo: ROUTES.photo, voice: ROUTES.voice, ...template },
  );
function kindsOf(purchases) {
  const kinds = {};
  for (const { kind } of purchases) kinds[kind] = (kinds[kind] ?? 0) + 1;
  return kinds;
}
const newIn = (after, before) =>
  kindsOf(after.purchases.filter(({ id }) => !before.purchases.some((one) => one.id === id)));

describe("a plan's graph", () => {
  test("has each distinct request once, after its inputs", () => {
    const { purchases, videos } = expand(chain());
    expect([videos.length, kindsOf(purchases)]).toEqual([12, { image: 1, clip: 4, check: 5, text: 6, speech: 3 }]);
    for (const [place, { inputs = {} }] of purchases.entries())
      expect(purchases.slice(0, place).map(({ id }) => id)).toEqual(expect.arrayContaining(Object.values(inputs)));
  });

  test.each([
    [{ price: "9.90", compare_at_price: "30.00" }, {}],
    [{ description: "Light" }, { text: 3 }],
    [{ locales: { "de-DE": { name: "Mütze" }, "tr-TR": { name: "Yün şapka" } } }, { text: 1, speech: 1 }],
  ])("after %j has %j to buy", (fields, bought) => {
    expect(newIn(expand(chain(), fields), expand(chain()))).toEqual(bought);
  });

  test("buys only checks when those are turned on, and nothing for a route's price or policy", () => {
    expect(newIn(expand(chain()), expand(chain({ review: {} })))).toEqual({ check: 5 });
    const text = { ...ROUTES.text, price: 1, unknown_submit: "resubmit", fallbacks: [{ provider: "sandbox" }] };
    expect(newIn(expand(chain({ models: { ...TOP.models, text } })), expand(chain()))).toEqual({});
  });

  test("keeps its ids", () => {
    const { purchases } = expand(
      chain({ locales: ["en-US"], aspect_ratios: ["1:1"] }, { variants: { a: { camera: "Pan" } } }),
    );
    expect(purchases.map(({ id }) => id)).toMatchInlineSnapshot(`
      [
        "f-c3aaee20aaeb7f7e58797b2a99805de3",
        "q-efc18b9e3d45c63c89a7c1490f187e62",
        "c-d84d3287a2aae47bf11fd87d35c83967",
        "t-5464cd2a455d15d0cf0776651199deab",
        "t-ec8dc6c7c285c93d8fa50721df4234ff",
        "a-d94979aeff674bfb2f04fb4cf317590e",
        "q-ba895617759440b82aa5fd37d7fca1cd",
      ]
    `);
  });

  test("asks nothing about an empty description", () => {
    const { purchases, videos } = expand(captioned({ features: "{{ copy.features }}" }, TOP, { copy: COPY }), {
      description: "",
    });
    expect([purchases, videos[0].captions, videos[0].late]).toEqual([[], {}, undefined]);
  });

  test("follows the numbers of what its models are told", () => {
    const figures = new PlanReader(planOf(chain({ locales: ["en-US"] }))).figuresOf(product({ description: "500 ml" }));
    expect(figures["ugc-demo/en-US"]["en-US description"]).toBe("500");
  });
});

describe("a model's text", () => {
  const finished = (captions, written, fields = {}) =>
    finishedCaptions(expand(captioned(captions, TOP, { copy: COPY }), fields).videos[0], written);

  test("goes through filters, and is never run as Liquid", () => {
    const captions = { title: "{{ copy.title | upcase }}!", cta: "{{ copy.title }}", legal: "Fixed" };
    expect(finished(captions, { "copy.title": "{{ product.price }}" })).toEqual({
      title: "{{ PRODUCT.PRICE }}!",
      cta: "{{ product.price }}",
      legal: "Fixed",
    });
  });

  test("may be a list, which can be short", () => {
    const captions = {
      features: "{{ copy.features }}",
      title: "Why: {{ copy.features }}",
      cta: "{{ copy.features[2] }}",
    };
    expect(finished(captions, { "copy.features": ["Warm", "Dry"] })).toEqual({
      features: ["Warm", "Dry"],
      title: "Why: Warm, Dry",
    });
  });

  test("stands beside a price that is marked as the lowest, and has its former one", () => {
    const captions = { price: "{{ copy.title }} {{ product.price | money }}" };
    expect(finished(captions, { "copy.title": "Now" }, { price_varies: true, compare_at_price: "30.00" })).toEqual({
      price: "Now from €19.90",
      former_price: "€30.00",
    });
  });

  test.each(["Hat", "{{ copy.title }}"])("a voice that says %s and a price says it as a caption would", (name) => {
    const voice = { ...ROUTES.voice, text: `${name}, {{ product.price | money }}` };
    const { purchases } = expand(captioned({}, TOP, { copy: COPY, voice }), { price_varies: true });
    expect(finishedPrompt(purchases.at(-1).spec, { "copy.title": "Hat" })).toBe("Hat, from €19.90");
  });
});

describe("missing_translation: translate", () => {
  const top = { ...TOP, locales: ["en-US", "en-GB", "de-DE", "fr-FR"], missing_translation: "translate" };
  const translations = ({ purchases }) => purchases.map(({ spec }) => `${spec.locale} ${spec.prompt}`);

  test("fills what the catalog and the plan lack, and the shop's own wins", () => {
    const variants = { a: { hook: { "en-US": "New", "de-DE": "Neu" } } };
    const captions = { title: "{{ product.name }}", headline: "{{ variant.hook }}", features: "{{ product.bullets }}" };
    const expansion = expand(captioned(captions, top, { variants }), { bullets: ["Warm", "Dry"] });
    expect(translations(expansion)).toEqual(["de-DE Warm\nDry", "fr-FR Wool hat", "fr-FR New", "fr-FR Warm\nDry"]);
    expect(expansion.findings).toEqual([]);
    const written = { "product.name": "Bonnet", "variant.hook": "{{ Neuf }}", "product.bullets": ["Chaud", "Sec"] };
    expect(
      expansion.videos
        .slice(2)
        .map((video) =>
          finishedCaptions(video, video.locale === "fr-FR" ? written : { "product.bullets": ["W", "T"] }),
        ),
    ).toEqual([
      { title: "Wollmütze", headline: "Neu", features: ["W", "T"] },
      { title: "Bonnet", headline: "{{ Neuf }}", features: ["Chaud", "Sec"] },
    ]);
  });

  test("leaves a variant's Liquid to a person", () => {
    const variants = { a: { hook: { "en-US": "Only {{ product.price | money }}" } } };
    const { purchases, findings } = expand(captioned({ headline: "{{ variant.hook }}" }, top, { variants }));
    expect([purchases, findings.map(({ action, locale }) => `${action} ${locale}`)]).toEqual([
      [],
      ["skip_locale de-DE", "skip_locale fr-FR"],
    ]);
  });
});

test.each([
  [{ models: undefined, review: {} }, {}, /models\.text: is required to write copy/],
  [{ models: { text: ROUTES.text } }, {}, /models\.vision: is required/],
  [{ budget: undefined }, { footage: undefined }, /budget: is required for paid models/],
  [{}, { captions: { title: "{{ copy.titel }}" } }, /copy has no titel/],
  [{}, { captions: { title: "{{ copy.title[0] }}" } }, /copy\.title is no list/],
  [{}, { captions: undefined }, /voice: needs captions/],
  [{}, { copy: { ...COPY, title: { prompt: "Sell for {{ product.price }}" } } }, /never supplies a price/],
  [{}, { copy: { ...COPY, title: { prompt: "{{ copy.features }}" } } }, /unknown variable copy/],
  [
    {},
    { voice: { ...ROUTES.voice, provider: "kling" } },
    /voice: kling makes no speech here; use atlas, fal, openai, sandbox/,
  ],
  [{}, { footage: { ...FOOTAGE, provider: "openai" } }, /openai makes no video/],
  [{}, { photo: { ...ROUTES.photo, params: { enable_sync_mode: true } } }, /enable_sync_mode cannot be set/],
  [{}, { voice: { ...ROUTES.voice, params: { response_format: "pcm" } } }, /no sound file/],
  [
    { models: { ...TOP.models, text: { ...ROUTES.text, params: { stream: true } } } },
    {},
    /models\.text: params\.stream/,
  ],
])("a plan with %j and %j is refused", (top, template, message) => {
  expect(() => refuseImpossibleRoutes(planOf(chain(top, template)))).toThrow(message);
});

describe("Liquid that reads both copy and the product", () => {
  test("buys nothing for a new price that leaves the request as it is", () => {
    const text = "{{ copy.title }}{% if product.discount_percent > 30 %}, on sale{% endif %}";
    const plan = captioned({}, TOP, {
      copy: COPY,
      voice: { ...ROUTES.voice, text },
      footage: { ...FOOTAGE, prompt: text },
    });
    const idsAt = (price) => expand(plan, { price, compare_at_price: "20.00" }).purchases.map(({ id }) => id);
    expect(idsAt("18.90")).toEqual(idsAt("19.90"));
    expect(idsAt("9.90").filter((id) => !idsAt("19.90").includes(id))).toHaveLength(2);
  });

  test("lets no video stand in whose price only the finished text shows", () => {
    const title = "{% if copy.features.size < 3 %}Now {{ product.price | money }}{% else %}New{% endif %}";
    const at = (price) => {
      const { videos, purchases } = expand(captioned({ title }, TOP, { copy: COPY }), { price });
      return { video: videos[0], snapshot: { product: product({ price }), purchases } };
    };
    expect([mayStandIn(at("19.90"), at("19.90")), mayStandIn(at("19.90"), at("29.90"))]).toEqual([true, false]);
  });

  test("takes a list that is not written as empty, and buys no clip with an empty prompt", () => {
    const captions = { title: "{{ product.name }}", badge: "{{ copy.features[0] }}" };
    expect(expand(captioned(captions, TOP, { copy: COPY }), { description: "" }).videos[0].captions).toEqual({
      title: "Wool hat",
    });
    const footage = { ...FOOTAGE, prompt: "{{ copy.features }}" };
    expect(expand(captioned({}, TOP, { copy: COPY, footage }), { description: "" })).toMatchObject({
      purchases: [],
      findings: [{ action: "skip_row", field: "prompt" }],
    });
  });
});
