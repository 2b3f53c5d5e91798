import { describe, expect, test } from "vitest";
import { Selection } from "../../src/plan/expansion/selection.ts";
import { campaign, captioned, expand, expanderOf, FOOTAGE, PHOTO, planOf, product, TEMPLATE } from "./fixtures.ts";

const localesOf = ({ videos }) => [...new Set(videos.map(({ locale }) => locale))];
const prompted = (prompt, top = {}) => campaign(top, { footage: { ...FOOTAGE, prompt } });

describe("clips and videos", () => {
  test("2 hooks, 3 locales and 2 ratios are 12 videos from 4 clips", () => {
    const { purchases: clips, videos, findings } = expand(campaign());
    expect(new Set(videos.map(({ id }) => id)).size).toBe(12);
    expect(new Set(videos.map(({ inputs }) => inputs.clip))).toEqual(new Set(clips.map(({ id }) => id)));
    expect(clips.map(({ spec }) => `${spec.prompt} ${spec.ratio}`)).toEqual([
      "Slow orbit on Wool hat 9:16",
      "Slow orbit on Wool hat 1:1",
      "Push in on Wool hat 9:16",
      "Push in on Wool hat 1:1",
    ]);
    expect(videos[4].captions).toEqual({ headline: "Neu", title: "Wollmütze", price: "19,90\u00a0€" });
    expect(findings).toEqual([]);
  });

  test("a prompt that mentions the locale is written in each", () => {
    const { purchases: clips } = expand(
      prompted("{{ locale }} {{ aspect_ratio }}: {{ variant.hook }} {{ product.name }}"),
    );
    expect(clips).toHaveLength(12);
    expect(clips[5].spec.prompt).toBe("de-DE 1:1: Neu Wollmütze");
  });

  test("templates that make the same request share its clip", () => {
    const bare = { ...TEMPLATE, name: "bare", captions: undefined };
    const { purchases: clips, videos } = expand(campaign({ templates: [TEMPLATE, bare] }));
    expect([clips.length, videos.length]).toEqual([4, 24]);
    expect(Object.keys(videos[12])).not.toContain("look");
  });

  test("routes carry no price", () => {
    const fallbacks = [{ provider: "fal", model: "a/b", price: 1 }];
    expect(expand(campaign({}, { footage: { ...FOOTAGE, fallbacks } })).purchases[0].routes).toEqual([
      { provider: "atlas", model: FOOTAGE.model, params: { resolution: "720p" } },
      { provider: "fal", model: "a/b", params: {} },
    ]);
  });

  test("a local video takes up to three different photos, and the brand", () => {
    const plan = captioned({ title: "x", cta: "{{ product.columns.cta }}" }, { brand: { color: "#0B5" } });
    const expander = expanderOf(plan, { brand: { logo: "L", font: undefined } });
    const { purchases: clips, videos } = expander.expand(product({ columns: { cta: " " } }), ["a", "a", "b", "c", "d"]);
    expect([
      expander.photosWanted,
      expanderOf(campaign({}, { captions: undefined })).photosWanted,
      clips.length,
    ]).toEqual([3, 1, 0]);
    expect(videos[0].photos).toEqual(["a", "b", "c"]);
    expect(videos[0].captions).toStrictEqual({ title: "x" });
    expect(videos[0].look).toStrictEqual({ style: "bold", color: "#00bb55", logo: "L" });
  });

  test("Liquid in a cell stays text", () => {
    const plan = captioned({ title: "{{ variant.t }}" }, {}, { variants: { a: { t: "{{ product.name }}" } } });
    expect(expand(plan, { name: "{{ locale }} <b>" }).videos[0].captions.title).toBe("{{ locale }} <b>");
  });
});

test.each([
  ["product.price > 10", { price: "9.50" }, false],
  ["product.price > 10", { price: "100.00" }, true],
  ["product.price == 19.9", {}, true],
  ["product.price != 19.9", {}, false],
  ["product.price < 10", { price: null }, false],
  ["product.price >= 0", { price: null }, false],
  ["product.price < product.compare_at_price", { price: "9.00", compare_at_price: "10.00" }, true],
  ["product.compare_at_price == nil", {}, true],
  ['product.id == "7"', { id: "007" }, false],
  ['product.columns["In stock"] < 5', { columns: { "In stock": "" } }, false],
  ["product.columns.Season == 'spring'", { columns: { Season: "spring" } }, true],
  ["product.brand and product.price > 1", { brand: "" }, false],
  ["product.brand != blank and not product.name contains 'cap'", {}, true],
])("where: %s on %j is %s", (where, fields, selected) => {
  expect(new Selection(planOf(campaign({ where })), 0).selects(product(fields))).toBe(selected);
});

test("a `where` on a column that the catalog lacks is refused", () => {
  const selection = new Selection(planOf(campaign({ where: "product.columns.Saeson == 'spring'" })), 0);
  expect(() => selection.selects(product({ columns: { Season: "spring" } }))).toThrow('the column "Saeson"');
});

describe("translations", () => {
  const german = { locales: { "de-DE": { name: "Wollmütze" } } };

  test("a locale that lacks a text in use is skipped, with one finding", () => {
    const expansion = expand(campaign(), german);
    expect(localesOf(expansion)).toEqual(["en-US", "de-DE"]);
    expect(expansion.findings).toMatchObject([
      { row: 2, product: "SKU-1", field: "name", locale: "tr-TR", action: "skip_locale" },
    ]);
  });

  test("or falls back to the catalog's own", () => {
    const { videos, findings } = expand(campaign({ missing_translation: "fallback", locales: ["en-US", "fr-FR"] }));
    expect(videos.at(-1).captions).toEqual({ headline: "Back", title: "Wool hat", price: "19,90\u00a0€" });
    expect(findings).toEqual([]);
  });

  test("a variant that lacks a value is skipped alone, and buys no clip", () => {
    const variants = { ...TEMPLATE.variants, "hook-b": { hook: { en: "Back" }, camera: "Push in" } };
    const footage = { ...FOOTAGE, prompt: "{{ locale }} {{ variant.camera }}" };
    const {
      videos,
      purchases: clips,
      findings,
    } = expand(campaign({ locales: ["en-US", "de-DE"] }, { variants, footage }));
    expect([videos.length, clips.length]).toEqual([6, 6]);
    expect(findings).toMatchObject([{ field: "variant.hook", value: "hook-b", locale: "de-DE" }]);
  });

  test("nothing is skipped for a price, an empty text, a shared prompt or the same language", () => {
    const captions = { price: "{{ product.price | money }}", title: "{{ product.brand }} {{ product.category }}" };
    expect(expand(campaign({}, { captions }), { category: "", locales: {} }).videos).toHaveLength(12);
    expect(localesOf(expand(campaign({ locales: ["en-US", "en-GB"] })))).toEqual(["en-US", "en-GB"]);
  });

  test("a translation with lost letters is not used", () => {
    const locales = { "de-DE": { name: "Wollm\ufffdtze" }, "tr-TR": { name: "Yün şapka" } };
    expect(localesOf(expand(campaign(), { locales }))).toEqual(["en-US", "tr-TR"]);
  });

  test("another script is another language", () => {
    expect(localesOf(expand(captioned({ title: "{{ product.name }}" }, { locales: ["zh-CN", "zh-TW"] })))).toEqual([
      "zh-CN",
    ]);
  });
});

describe("limits", () => {
  const plan = campaign({}, { limits: { description: 5 } });

  test("a long text holds its template until that very text is accepted", () => {
    const held = expand(plan);
    expect(held).toMatchObject({
      purchases: [],
      videos: [],
      findings: [{ field: "description", action: "copy_review" }],
    });
    const inputs = { isAccepted: (key) => key === held.copyKeys[0] };
    expect(expand(plan, {}, inputs)).toEqual(expand(campaign()));
    expect(expand(plan, { description: "Warm and dry!" }, inputs).videos).toEqual([]);
    expect(expand(plan, { id: "SKU-2" }, inputs).videos).toEqual([]);
  });

  test("a long translation holds only its locale", () => {
    const locales = { "de-DE": { name: "Wollmütze" }, "tr-TR": { name: "😀".repeat(8) } };
    const expansion = expand(campaign({}, { limits: { name: 8 } }), { locales });
    expect(localesOf(expansion)).toEqual(["en-US", "tr-TR"]);
    expect(expansion.findings).toMatchObject([{ field: "name", value: "Wollmütze", locale: "de-DE" }]);
  });

  test("a short translation does not let the long original into the shared prompt", () => {
    expect(expand(campaign({}, { limits: { name: 9 } }), { name: "A very long name" }).purchases).toEqual([]);
  });

  test("captions and prompts have limits too, and other templates go on", () => {
    const limited = { ...TEMPLATE, name: "short", limits: { prompt: 20, headline: 10 } };
    const { videos, findings, copyKeys } = expand(campaign({ templates: [limited, TEMPLATE] }));
    expect(new Set(videos.map(({ template }) => template))).toEqual(new Set(["ugc-demo"]));
    expect(findings.map(({ value }) => value)).toEqual(["Slow orbit on Wool hat", "Yine burada"]);
    expect(copyKeys).toHaveLength(2);
  });
});

const growing = `{% assign a = "aaaaaaaaaa" %}${'{% assign a = a | replace: "a", a %}'.repeat(8)}{{ a }}`;

test.each([
  ["no currency", campaign(), { currency: null }, "currency", "`currency: USD`"],
  ["no price", campaign(), { price: null }, "price", "has none"],
  ["no such column", prompted("{{ product.columns.Material }}"), {}, "prompt", "product.columns.Material"],
  ["an empty prompt", prompted("{{ product.description }}"), { description: "" }, "prompt", "is empty"],
  ["money of a word", captioned({ price: "{{ product.name | money }}" }), {}, "price", "needs a number"],
  ["a huge range", captioned({ cta: "{{ (1..999999999) | join }}" }), {}, "cta", "too much work"],
  ["a text that keeps growing", captioned({ cta: growing }), {}, "cta", "too much work"],
])("%s skips the row", (_, plan, fields, field, reason) => {
  expect(expanderOf(plan).expand(product(fields), [PHOTO])).toMatchObject({
    purchases: [],
    videos: [],
    findings: [{ row: 2, product: "SKU-1", field, action: "skip_row", reason: expect.stringContaining(reason) }],
  });
});

test("a caption may be a list, and each item that shows the lowest price says so", () => {
  const captions = {
    perks: ["{{ product.price | money }}", "", "Soft"],
    words: "{{ 'a, ,b' | split: ',' }}",
    none: [""],
  };
  const [{ captions: finished }] = expand(captioned(captions), { price_varies: true }).videos;
  expect(finished).toEqual({ perks: [expect.stringMatching(/^from /), "Soft"], words: ["a", "b"] });
});

test.each([
  `{% assign a = product.description ${"| append: product.description ".repeat(30)}| split: "" %}{{ a | sort_natural | size }}`,
  `{% assign a = product.description | split: "" %}${"{% if a == a %}{% endif %}".repeat(100)}`,
  "{{ (1..900000) | size }}",
  "{% assign a = (1..900000) %}",
])("Liquid that takes too much work skips its row: %#", (title) => {
  const plan = JSON.stringify({ catalog: "a", templates: [{ name: "a", captions: { title } }] });
  expect(expand(plan, { description: "Warm wool. ".repeat(100) })).toMatchObject({
    videos: [],
    findings: [{ field: "title", action: "skip_row", reason: expect.stringContaining("too much work") }],
  });
});

test("a long description may go through many filters", () => {
  const title = `{{ product.description ${'| replace: "a", "b" '.repeat(15)}| truncate: 9 }}`;
  const plan = JSON.stringify({ catalog: "a", templates: [{ name: "a", captions: { title } }] });
  expect(expand(plan, { description: "Warm wool. ".repeat(5000) }).videos[0].captions.title).toBe("Wbrm w...");
});
