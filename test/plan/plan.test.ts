import { describe, expect, test } from "vitest";
import { Refusal } from "../../src/base/errors.ts";
import { brandFiles } from "../../src/plan/brand.ts";
import { parsePlan, usesPrice, videosPerProduct } from "../../src/plan/plan.ts";
import { MAX_PLAN_BYTES } from "../../src/plan/read-yaml.ts";
import { campaign, captioned, FOOTAGE, planOf } from "./fixtures.ts";

const yaml = (template = "", top = "") =>
  `catalog: spring\n${top}\ntemplates:\n  - name: still\n    captions: { title: Hi }\n    ${template}\n`;
const footage = (fields) => campaign({}, { footage: { ...FOOTAGE, ...fields } });

function refusalOf(plan) {
  try {
    planOf(plan);
  } catch (error) {
    expect(error).toBeInstanceOf(Refusal);
    return error.message;
  }
  throw new Error("The plan was accepted");
}

describe("reading", () => {
  test("applies the defaults", () => {
    expect(parsePlan(yaml())).toEqual({
      catalog: "spring",
      columns: {},
      locales: ["en-US"],
      aspect_ratios: ["9:16"],
      missing_translation: "skip",
      unknown_submit: "hold",
      review: { approval: "auto", decode: true },
      brand: {},
      platforms: [],
      templates: [
        {
          name: "still",
          version: "1",
          duration: 6,
          style: "bold",
          limits: {},
          variants: { default: {} },
          captions: { title: "Hi" },
        },
      ],
    });
  });

  test("gives data that survives JSON, and parses to itself", () => {
    const plan = planOf(footage({ fallbacks: [{ provider: "fal", model: "fal-ai/a/b", price: 1 }] }));
    expect(JSON.parse(JSON.stringify(plan))).toStrictEqual(plan);
    expect(planOf(plan)).toStrictEqual(plan);
    expect([plan.budget, plan.templates[0].footage.price]).toEqual(["200", "0.6"]);
  });

  test("a BOM and Windows line ends change nothing", () => {
    const text = yaml("footage:\n      provider: sandbox\n      prompt: |\n        One\n        Two");
    expect(parsePlan(`\ufeff${text.replaceAll("\n", "\r\n")}`)).toEqual(parsePlan(text));
  });

  test.each(["", "%YAML 1.1\n---\n"])("ratios and Norwegian need no quotes, under %j", (directive) => {
    const plan = parsePlan(directive + yaml("", "locales: [no]\naspect_ratios:\n  - 9:16\n  - 1:1"));
    expect(plan).toMatchObject({ locales: ["no"], aspect_ratios: ["9:16", "1:1"] });
  });

  test("numbers keep their spelling where they are text, and only there", () => {
    const fields = [
      "version: 1.10",
      "duration: 6.0",
      "variants: { 007: { off: 10.50 } }",
      "footage: { provider: sandbox, params: { cfg: 0.50 } }",
    ];
    expect(parsePlan(yaml(fields.join("\n    "))).templates[0]).toMatchObject({
      version: "1.10",
      duration: 6,
      variants: { "007": { off: "10.50" } },
      footage: { params: { cfg: 0.5 } },
    });
  });

  test("templates can share settings through an anchor", () => {
    const plan = parsePlan("catalog: a\ntemplates:\n - &t { name: a, captions: { cta: Go } }\n - { <<: *t, name: b }");
    expect(plan.templates[1]).toMatchObject({ name: "b", captions: { cta: "Go" } });
  });

  test("sandbox needs no model, prompt, price or budget", () => {
    const plan = planOf({ catalog: "a", templates: [{ name: "a", footage: { provider: "sandbox" } }] });
    expect(plan.templates[0].footage).toEqual({
      provider: "sandbox",
      model: "sandbox",
      prompt: "",
      params: {},
      fallbacks: [],
    });
  });
});

describe("refusing", () => {
  const paidFallback = { provider: "sandbox", prompt: "x", fallbacks: [{ provider: "fal", model: "a/b" }] };
  const title = (source) => captioned({ title: source });
  const variants = (values, source = "{{ variant.hook }}") => captioned({ title: source }, {}, { variants: values });
  const many = Object.fromEntries(Array.from({ length: 400 }, (_, index) => [`v${index}`, {}]));

  test.each([
    [footage({ provider: "sora" }), "templates[0].footage.provider: must be one of atlas, fal"],
    [footage({ base_url: "https://example.com" }), "templates[0].footage.base_url: is not a known field"],
    [footage({ api_key: "k" }), "templates[0].footage.api_key: is not a known field"],
    [footage({ model: "https://example.com/m" }), "templates[0].footage.model: must be the provider's name"],
    [footage({ model: "a/../b" }), "templates[0].footage.model: must be the provider's name"],
    [footage({ model: undefined }), "templates[0].footage.model: is required for atlas"],
    [footage({ prompt: " " }), "templates[0].footage.prompt: is required"],
    [footage({ price: 0 }), "templates[0].footage.price: must be above 0"],
    [footage({ fallbacks: [{ provider: "fal" }] }), "templates[0].footage.fallbacks[0].model: is required"],
    [campaign({ budget: undefined }), "budget: is required for paid footage"],
    [campaign({ budget: undefined }, { footage: paidFallback }), "budget: is required for paid footage"],
    [campaign({ budget: -1 }), "budget: must be an amount"],
    [campaign({ catalog: undefined }), "catalog: is required"],
    [campaign({ catalog: "../a" }), "catalog: must be up to 64 letters"],
    [campaign({ currency: "EURO" }), "currency: must be an ISO 4217 code"],
    [campaign({ locales: ["de_de"] }), "locales[0]: write it as de-DE"],
    [campaign({ locales: ["German"] }), "locales[0]: must be a locale"],
    [campaign({ aspect_ratios: ["1:1", "1:1"] }), "aspect_ratios: lists the same value twice"],
    [campaign({ columns: { colour: "Farbe" } }), "columns.colour: is not a known field"],
    [campaign({ brand: { logo: "../logo.png" } }), "brand.logo: must name a file beside the plan"],
    [campaign({ brand: { font: "/fonts/a.ttf" } }), "brand.font: must name a file beside the plan"],
    [campaign({ where: "product.price = 10" }), "where: must be a condition"],
    [campaign({ where: "product.price >" }), "where: must be a condition"],
    [campaign({ where: "{{ product.price > 10 }}" }), "where: must be a condition"],
    [campaign({ where: "(1..99999999) contains 3" }), "where: cannot hold a range"],
    [campaign({ where: "price > 10" }), "where: unknown variable price"],
    [campaign({}, { variants: many }), "templates: make 2400 videos of each product; the limit is 2000"],
    [campaign({ templates: [{ name: "a" }] }), "templates[0]: needs footage, captions or both"],
    [campaign({ templates: [1, 2].map(() => ({ name: "a", captions: {} })) }), "templates[1].name:"],
    [title("{{ product.name "), "templates[0].captions.title: output"],
    [title("{{ product.name | shout }}"), "templates[0].captions.title: undefined filter: shout"],
    [title("{% if product.nme %}x{% endif %}"), "unknown variable product.nme"],
    [title("{{ product.name.first }}"), "unknown variable product.name.first"],
    [title("{{ product | json }}"), "product must be followed by a dot"],
    [title("{{ product[locale] }}"), "product must be followed by a dot"],
    [title("{% assign locale = 'de' %}"), "cannot assign to locale"],
    [title("{{ 'now' | date: '%s' }}"), "date is not available"],
    [title("{{ 'now' | date_to_string }}"), "date_to_string is not available"],
    [title("{{ 'a,b' | split: ',' | sample }}"), "sample is not available"],
    [title("{% include 'package.json' %}"), "{% include %} is not available"],
    [title("{% render 'package.json' %}"), "{% render %} is not available"],
    [title("{% liquid\nlayout 'package.json' %}"), "{% layout %} is not available"],
    [title("{% for i in (1..9) %}{% endfor %}"), "{% for %} is not available"],
    [variants({ a: {} }), "unknown variable variant.hook"],
    [variants({ a: { hook: "x" }, b: {} }), "variant.hook is missing from b"],
    [variants({ a: { hook: { de: "x" } } }), "templates[0].variants.a.hook: needs a text for en-US"],
    [variants({ a: { hook: { en: "{{ variant.hook }}" } } }), "variants.a.hook.en: unknown variable variant"],
    [variants({ a: { hook: { en_US: "x" } } }), "variants.a.hook.en_US: write it as en-US"],
    [yaml("", "brand:\n  color: #0b5"), "brand.color: must be a colour in quotes"],
    [yaml("footage:\n      provider: sandbox\n      prompt: {{ product.name }}"), "footage.prompt: needs quotes"],
    [yaml("footage:\n      prompt: {{ product.name }} turns"), "needs quotes"],
    [yaml("", "catalog: again"), "must be unique at line 2"],
    [yaml("", "budget: !!js/function x"), "cannot be read as YAML"],
    [yaml("footage: { provider: sandbox, params: &p { a: *p } }"), "circular"],
    ["", "plan: must be a mapping"],
  ])("case %# names its cause", (plan, message) => {
    expect(refusalOf(plan)).toContain(message);
  });

  test("names every bad field at once", () => {
    expect(refusalOf(campaign({ budgit: 1, locales: "de" }, { duration: "long" })).split("\n  ")).toEqual([
      "The plan is not valid:",
      "locales: must be a list",
      "templates[0].duration: must be a number",
      "budgit: is not a known field",
    ]);
  });

  test("a value that one variant lacks may have a default", () => {
    const plan = planOf(variants({ a: { hook: "x" }, b: {} }, "{{ variant.hook | default: 'Hi' }}"));
    expect(videosPerProduct(plan)).toBe(2);
  });

  test("aliases that multiply, deep nesting and a long file", () => {
    const levels = Array.from({ length: 12 }, (_, n) => `l${n + 1}: &l${n + 1} [${`*l${n}, `.repeat(9)}]`);
    expect(refusalOf(`l0: &l0 [x]\n${levels.join("\n")}`)).toContain("alias count");
    expect(refusalOf(`a: &a ${"x".repeat(100_000)}\nb: [*a, *a, *a]`)).toContain("aliases written out");
    expect(refusalOf("[".repeat(5_000))).toContain("cannot be read");
    expect(refusalOf("#".repeat(MAX_PLAN_BYTES + 1))).toContain("256 KiB");
  });
});

test("brandFiles lists the files and not the colour", () => {
  const brand = { logo: "art/logo.png", color: "#0b5", music: "bed.mp3" };
  expect(brandFiles(planOf(campaign({ brand })))).toEqual(["art/logo.png", "bed.mp3"]);
});

test("usesPrice follows variant values that are used, and ignores `where`", () => {
  const variants = { a: { deal: { en: "Deal", de: "{{ product.price }}" }, hook: "Hi" } };
  const top = { locales: ["en", "de"], where: "product.price > 1" };
  expect(usesPrice(planOf(captioned({ title: "{{ variant.deal }}" }, top, { variants })))).toBe(true);
  expect(usesPrice(planOf(captioned({ title: "{{ variant.hook }}" }, top, { variants })))).toBe(false);
  const prompted = { footage: { ...FOOTAGE, prompt: "{{ product.price }}" }, captions: undefined };
  expect(usesPrice(planOf(campaign({}, prompted)))).toBe(true);
});
