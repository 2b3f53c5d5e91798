import { describe, expect, test } from "vitest";
import { IMG, read } from "../catalog/read.ts";
import { captioned, expand, planOf } from "./fixtures.ts";

const NOW = Date.parse("2027-03-15T12:00:00Z");
const PRICE = { price: "{{ product.price }}" };
const captionsOf = (captions, fields) => expand(captioned(captions), fields).videos[0]?.captions;

describe("sums", () => {
  test.each([
    "{{ product.compare_at_price | minus: product.price | times: 100 | divided_by: product.compare_at_price | round }}%",
    "{{ product.compare_at_price | minus: product.price | money }}",
    "{% assign x = 5 | divided_by: 0 | append: '%' | upcase %}{{ x }}",
    "{% echo product.name | plus: 1 %}",
    "{{ 1 | modulo: 0 | at_most: 90 }}",
    "{{ product.columns.Saving }}",
    "-{{ product.columns.Share }}%",
    "{{ 1 | divided_by: 0 | to_integer }}",
  ])("%s is never drawn, and the other templates go on", (badge) => {
    const templates = [
      { name: "sale", captions: { badge } },
      { name: "plain", captions: PRICE },
    ];
    const fields = { columns: { Saving: "#ДЕЛ/0!", Share: "Infinity" } };
    expect(expand({ catalog: "spring", templates }, fields)).toMatchObject({
      videos: [{ template: "plain" }],
      findings: [{ field: "badge", product: "SKU-1", action: "skip_template" }],
    });
    expect(expand(captioned({ badge }), fields)).toMatchObject({ videos: [], findings: [{ action: "skip_row" }] });
  });

  test("one that is not shown does no harm", () => {
    const badge =
      "{% assign x = product.compare_at_price | minus: product.price %}{% if x > 0 %}{{ x }}{% else %}New{% endif %}";
    expect(captionsOf({ badge, title: "{{ product.name }}" }, { name: "Infinity NaN" })).toEqual({
      badge: "New",
      title: "Infinity NaN",
    });
  });

  test.each([
    ["70.00", "100.00", "30"],
    ["69.99", "99.98", "29"],
    ["0.57", "1.00", "43"],
    ["5.00", null, "0"],
  ])("%s after %s is %s percent off", (price, compare_at_price, badge) => {
    expect(captionsOf({ badge: "{{ product.discount_percent }}" }, { price, compare_at_price })).toEqual({ badge });
  });
});

test.each([
  [
    "<p>Warm</p><ul><li><b>Merino</b> &amp; silk</li><li>Light<ul><li>80 g</ul></ul>",
    ["Merino & silk", "Light", "80 g"],
  ],
  ["Warm\n• Merino\n- Light\n-5 °C", ["Merino", "Light"]],
  ["Warm - and light", undefined],
])("the bullets of %j are %j", (description, bullets) => {
  const [product] = read(["sku,name,description", `A,Hat,"${description}"`]).products;
  const captions = {
    features: "{{ product.bullets }}",
    legal: ["{{ product.bullets[1] }}", "{{ product.bullets[7] }}"],
  };
  expect(captionsOf({ ...captions, badge: "{{ product.bullets.first }}" }, product)).toEqual(
    bullets ? { features: bullets, legal: [bullets[1]], badge: bullets[0] } : {},
  );
});

describe("for each locale", () => {
  const locales = ["en-US", "de-DE"];
  const localesOf = (plan, fields) => expand(plan, fields).videos.map(({ locale }) => locale);

  test("`where` reads its own price and columns, and the catalog's own texts", () => {
    const fields = {
      columns: { ad: "" },
      locales: { "de-DE": { price: "9.00", category: "Hüte", columns: { ad: "ja" } } },
    };
    const chosen = (where) => localesOf(captioned(PRICE, { locales, where }), fields);
    expect(chosen("product.price > 10")).toEqual(["en-US"]);
    expect(chosen("product.columns.ad")).toEqual(["de-DE"]);
    expect(chosen('locale == "de-DE" and product.in_stock')).toEqual(["de-DE"]);
    expect(chosen('product.category == "Hats"')).toEqual(locales);
    expect(localesOf(captioned(PRICE, { locales }), { excluded: ["en-US"] })).toEqual(["de-DE"]);
  });

  test("an empty cell of a translated column is a missing translation", () => {
    const plan = captioned({ title: "{{ product.columns.usp }}" }, { locales });
    expect(localesOf(plan, { columns: { usp: "Light" }, locales: { "de-DE": { columns: { usp: "" } } } })).toEqual([
      "en-US",
    ]);
  });
});

describe("in time", () => {
  function airings(templates, { dates = ",", timezone = undefined } = {}) {
    const [product] = read(["sku,name,price,sale_price,sale_start,sale_end,image", `A,Hat,100,60,${dates},${IMG}`], {
      timezone,
    }).products;
    const shown = (time) => (time > 0 && time < 9e15 ? new Date(time).toISOString().slice(5, 16) : "");
    return expand({ catalog: "spring", timezone, templates }, product, { readAt: NOW }).videos.map(
      ({ template, captions, airing }) =>
        `${template} ${Object.values(captions)} ${airing?.times.map((span) => span.map(shown).join("…")).join(" ") ?? "always"}`,
    );
  }
  const evergreen = { name: "evergreen", captions: { title: "{{ product.price }}" } };

  test("a dated sale has a video of its own, by the plan's clocks", () => {
    expect(airings([evergreen], { dates: "2027-03-27,2027-03-28", timezone: "Europe/Berlin" })).toEqual([
      "evergreen 100.00 …03-26T23:00 03-28T22:00…",
      "evergreen 60.00 03-26T23:00…03-28T22:00",
    ]);
    expect(airings([evergreen], { dates: "2027-03-01,2027-04-01T10:00-0800", timezone: "Asia/Tokyo" })).toEqual([
      "evergreen 60.00 …04-01T18:00",
      "evergreen 100.00 04-01T18:00…",
    ]);
  });

  test("a video with no price, or a sale that ends years from now, needs no other", () => {
    expect(airings([{ name: "plain", captions: { title: "Hat" } }], { dates: "2027-04-01,2027-04-02" })).toEqual([
      "plain Hat always",
    ]);
    expect(airings([evergreen], { dates: ",2099-12-31" })).toEqual(["evergreen 60.00 always"]);
  });

  test("a campaign has the prices of its days, for the products that it then covers", () => {
    const campaign = {
      ...evergreen,
      name: "bf",
      from: "2027-11-26T00:00+01:00",
      until: "2027-11-29",
      where: "product.discount_percent >= 30",
    };
    expect(airings([campaign], { dates: "2027-11-01,2027-11-27" })).toEqual(["bf 60.00 11-25T23:00…11-28T00:00"]);
    expect(airings([campaign], { dates: "2027-03-01,2027-11-01" })).toEqual([]);
    expect(airings([{ ...evergreen, until: "2027-03-14" }])).toEqual([]);
  });
});

test("a template's brand lies over the plan's", () => {
  const plan = captioned(
    PRICE,
    { brand: { color: "#111", accent: "#e11" } },
    { brand: { color: "#000", logo: "bf.png" } },
  );
  const { look } = expand(plan, {}, { brand: { logo: "a", music: "m" }, brands: { still: { logo: "b" } } }).videos[0];
  expect(look).toEqual({ style: "bold", color: "#000000", accent: "#ee1111", logo: "b", music: "m" });
});

test.each([
  [{}, { from: "26.11.2027" }, "from: must be a day or a time"],
  [{}, { from: "2027-02-30" }, "from: is not a day of the calendar"],
  [{}, { from: "2027-11-26", until: "2027-11-25" }, "until: must come after from"],
  [{}, { replaces: ["evergren"] }, '"evergren" is not the name of a template'],
  [{}, { replaces: ["still"] }, "leads back to this template"],
  [{}, { where: "product.prize > 1" }, "templates[0].where: unknown variable product.prize"],
  [{ timezone: "Berlin" }, {}, "timezone: must be a time zone"],
  [{ markets: { "fr-FR": {} } }, {}, "is for none of the plan's locales"],
  [{ markets: { "en-US": { name: "International" } } }, {}, "currency: is required"],
  [{ columns: { price_fr: "Prix" } }, {}, "is for none of the plan's locales"],
])("a plan with %j and %j is refused", (top, template, message) => {
  expect(() => planOf(captioned(PRICE, top, template))).toThrow(message);
});
