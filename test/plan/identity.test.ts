import { createHash } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { campaign, captioned, expand, expanderOf, FOOTAGE, PHOTO, product, TEMPLATE } from "./fixtures.ts";

const ids = (jobs) => jobs.map(({ id }) => id).sort();
const footage = (fields) => campaign({}, { footage: { ...FOOTAGE, ...fields } });

function newIn({ purchases: clips, videos }, before = expand(campaign())) {
  const known = new Set(ids([...before.purchases, ...before.videos]));
  return [clips, videos].map((jobs) => jobs.filter(({ id }) => !known.has(id)).length);
}

// If one of these fails, an upgrade would buy every user's clips again. Fix the code, not the id.
test("ids are pinned", () => {
  const { purchases: clips, videos } = expand(campaign());
  expect(clips[0].id).toBe("c-d5026884f4265290e2221762c090ee29");
  expect(videos[0].inputs.clip).toBe(clips[0].id);
  expect(expand(campaign({}, { captions: undefined })).videos[0].id).toBe("v-b2c20eace9590dbed01c990d2a1ed3c4");
  expect(expand(captioned({ title: "{{ product.name }}" })).videos[0].id).toBe("v-274d789f654a831d6aa705b01d1a33a4");
  const prompt = "{{ product.description | truncatewords: 2 | upcase }} for {{ product.price | money }}";
  expect(expand(footage({ prompt })).purchases[0].id).toBe("c-35de7331af3eddb43f9110bd4983ba4c");
  expect(expand(campaign({}, { limits: { name: 1 } })).copyKeys[0]).toBe("cb30c8533dca33d3fb99e4061fa67d0f");
});

test("a clip's id is the hash of its request as canonical JSON", () => {
  const request =
    `{"duration":6,"format":1,"image":"${PHOTO}","kind":"clip","model":"${FOOTAGE.model}",` +
    `"params":{"resolution":"720p"},"prompt":"Slow orbit on Wool hat","provider":"atlas","ratio":"9:16"}`;
  expect(expand(campaign()).purchases[0].id).toBe(
    `c-${createHash("sha256").update(request).digest("hex").slice(0, 32)}`,
  );
});

const { "hook-a": hookA, "hook-b": hookB } = TEMPLATE.variants;

test.each([
  ["the budget and policies", campaign({ budget: 1, unknown_submit: "resubmit", platforms: ["meta"] }), 0, 0],
  ["a route's price and fallbacks", footage({ price: 2, fallbacks: [{ provider: "fal", model: "a/b" }] }), 0, 0],
  ["space around the prompt", footage({ prompt: ` ${FOOTAGE.prompt}\n` }), 0, 0],
  ["the order of later locales", campaign({ locales: ["en-US", "tr-TR", "de-DE"] }), 0, 0],
  ["the order of variants", campaign({}, { variants: { "hook-b": hookB, "hook-a": hookA } }), 0, 0],
  ["a further locale", campaign({ locales: ["en-US", "de-DE", "tr-TR", "en-GB"] }), 0, 4],
  ["the catalog's name", campaign({ catalog: "summer" }), 0, 12],
  ["the template's name", campaign({}, { name: "other" }), 0, 12],
  ["the template's version", campaign({}, { version: 4 }), 0, 12],
  ["the style", campaign({}, { style: "card" }), 0, 12],
  ["the colour", campaign({ brand: { color: "#0b5" } }), 0, 12],
  ["a variant's name", campaign({}, { variants: { first: hookA, "hook-b": hookB } }), 0, 6],
  ["a hook", campaign({}, { variants: { "hook-a": { ...hookA, hook: "!" }, "hook-b": hookB } }), 0, 6],
  ["a camera move", campaign({}, { variants: { "hook-a": { ...hookA, camera: "Pan" }, "hook-b": hookB } }), 2, 6],
  ["a further ratio", campaign({ aspect_ratios: ["4:5", "1:1", "9:16"] }), 2, 6],
  ["the duration", campaign({}, { duration: 8 }), 4, 12],
  ["the provider", footage({ provider: "fal" }), 4, 12],
  ["the model", footage({ model: "other" }), 4, 12],
  ["a parameter", footage({ params: { resolution: "1080p" } }), 4, 12],
])("changing %s", (_, plan, clips, videos) => {
  expect(newIn(expand(plan))).toEqual([clips, videos]);
});

test("a new price or logo gives 12 videos and no clip; a new photo gives both", () => {
  expect(newIn(expand(campaign(), { price: "17.90" }))).toEqual([0, 12]);
  expect(newIn(expand(campaign(), {}, { brand: { logo: "L" } }))).toEqual([0, 12]);
  expect(newIn(expanderOf(campaign()).expand(product(), ["other"]))).toEqual([4, 12]);
});

test("a video's id covers only what it uses", () => {
  const bare = { captions: undefined };
  expect(
    newIn(expanderOf(campaign({}, bare)).expand(product(), [PHOTO, "second"]), expand(campaign({}, bare))),
  ).toEqual([0, 0]);
  const restyled = campaign({ brand: { color: "#000" } }, { ...bare, style: "card" });
  const after = expand(restyled, { price: "1.00" }, { brand: { logo: "L" } });
  expect(newIn(after, expand(campaign({}, bare)))).toEqual([0, 0]);
});

const text = fc.string({ unit: "grapheme", maxLength: 20 });

test("cells that no text uses, the row and the image's address change no id", () => {
  const expander = expanderOf(campaign());
  const unused = fc.record({
    row: fc.nat(),
    description: text,
    link: text,
    images: fc.array(text),
    skus: fc.array(text),
    columns: fc.dictionary(text, text),
  });
  const check = (name, fields) => {
    expect(expander.expand(product({ name, ...fields }), [PHOTO]).videos).toEqual(
      expander.expand(product({ name: name.normalize("NFD") }), [PHOTO]).videos,
    );
  };
  fc.assert(fc.property(text, unused, check), { seed: 2, numRuns: 50 });
});

test("the order of params changes no id", () => {
  const check = (params) => {
    const reversed = Object.fromEntries(Object.entries(params).reverse());
    expect(ids(expand(footage({ params: reversed })).purchases)).toEqual(ids(expand(footage({ params })).purchases));
  };
  const params = fc.dictionary(fc.stringMatching(/^[a-z]{1,6}$/), fc.jsonValue({ maxDepth: 1 }), { maxKeys: 4 });
  fc.assert(fc.property(params, check), { seed: 3, numRuns: 25 });
});

test("in any order of rows, an edit to a prompted description changes only that product's ids", () => {
  const plan = footage({ prompt: "{{ variant.camera }}: {{ product.description }}" });
  const rows = ["A", "B", "C", "D"].map((id) => product({ id, description: `About ${id}` }));
  const before = new Map(rows.map((row) => [row.id, expand(plan, row)]));
  const check = (order, edited) => {
    const expander = expanderOf(plan);
    for (const row of order) {
      const after = expander.expand(row.id === edited ? { ...row, description: "Edited" } : row, [PHOTO]);
      expect(newIn(after, before.get(row.id))).toEqual(row.id === edited ? [4, 12] : [0, 0]);
    }
  };
  const orders = fc.shuffledSubarray(rows, { minLength: 4 });
  fc.assert(fc.property(orders, fc.constantFrom("A", "B", "C", "D"), check), { seed: 4, numRuns: 20 });
});
