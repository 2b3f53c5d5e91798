import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { describe, expect, test } from "vitest";
import { renderStills } from "../../../src/media/render/render.ts";
import { timelineOf } from "../../../src/media/styles/timeline.ts";
import { typesetter } from "../../../src/media/text/typeset.ts";
import { colorAt, distance, extentOf, flat, isDark, isRed, problemsOf, stillOf, svg, videoWith } from "../support.ts";

const PAGE =
  "<style>* { margin: 0; box-sizing: border-box } p { position: absolute; left: 100px; top: 100px; font-size: 80px }</style>";
const withText = (text, changes = {}) =>
  stillOf({ style: `${PAGE}<p>{{ captions.a }}</p>`, captions: { a: text }, ...changes });

describe("scenes", () => {
  const spans = (duration, ...scenes) =>
    timelineOf(
      scenes.map(([length, overlap]) => ({ "data-duration": length, "data-overlap": overlap })),
      duration,
    ).map(({ start, end }) => `${start}-${end}`);

  test("share the time that is left, overlap, and the last is lengthened", () => {
    expect(spans(10, ["2"], [undefined, "0.5"], [], ["2", "0.5"])).toEqual(["0-60", "45-150", "150-255", "240-300"]);
    expect(spans(6, ["1"], ["1"])).toEqual(["0-30", "30-180"]);
  });

  test.each([
    [/take 7 s, and the template's duration is 6 s/, ["4"], ["3"]],
    [/scene 2 has no time/, ["6"], []],
    [/longer than the scene before/, ["1"], ["3", "2"]],
    [/must be seconds/, ["long"]],
  ])("are refused: %s", (reason, ...scenes) => expect(() => spans(6, ...scenes)).toThrow(reason));

  test("have their own clocks and keep their place among their siblings, while layers follow the video's", async () => {
    const style = `<style>@keyframes go { to { translate: 1000px 0 } }
      div { position: absolute; width: 40px; height: 40px; background: #000; animation: go 2s linear }
      section:nth-of-type(2) div { background: #f00; top: 200px }</style>
      <section data-duration="1"></section><section><div></div></section><div></div>`;
    const still = await stillOf({ style, captions: {}, duration: 2 }, 45);
    expect([extentOf(still, isRed).left, extentOf(still, isDark).left]).toEqual([250, 750]);
  });
});

test("a style gets the brand's colours, the safe zone for its direction, and its ratio's media query", async () => {
  const style = `<style>section { background: var(--brand) } @media (aspect-ratio: 9/16) { div { background: var(--on-brand) } }
    div { position: absolute; inset: var(--safe-top) var(--safe-right) var(--safe-bottom) var(--safe-left) }</style>
    <section><div></div></section>`;
  const still = await stillOf({ style, captions: {}, color: "#ffee00", ratio: "9:16", locale: "he-IL" });
  expect(colorAt(still, 5, 5)).toEqual([255, 238, 0]);
  expect(extentOf(still, isDark)).toMatchObject({ left: 200, top: 290, right: 1015, bottom: 1248 });
});

test("a whole page is a style too, with its own files, and no logo is no fault", async () => {
  const style = `<!DOCTYPE html><html><head><title>Mine</title><style>body { background: #00f }
    section { background: url("art/tile.svg") no-repeat }</style></head>
    <body><section></section><img src="{{ brand.logo }}"><img src="dot.png" style="position: absolute; right: 0"></body></html>`;
  const tile = '<svg xmlns="http://www.w3.org/2000/svg" width="50" height="50"><rect width="50" height="50"/></svg>';
  const files = { "art/tile.svg": Buffer.from(tile), "dot.png": await flat("#f00", 30, 30).png().toBuffer() };
  const { stills, problems } = await renderStills(videoWith({ style, files, captions: {} }), [0]);
  expect([extentOf(stills[0], isDark).count, extentOf(stills[0], isRed).count, problems]).toEqual([2500, 900, []]);
  expect(colorAt(stills[0], 500, 500)).toEqual([0, 0, 255]);
});

test.each([
  ["to { transform: translateX(100%) }", "", 100],
  ["from { transform: translateX(200%) scale(1) } to { transform: none }", "", 200],
  ["from { translate: 0 0 } to { translate: 100% 0 }", "", 100],
  ["from { translate: 100% 0 }", "", 100],
  ["to { translate: 600px 0 }", "translate: 200px 0", 400],
  ["to { left: 50% }", "position: absolute; left: 0", 270],
])("keyframes %s are halfway at half time, as in a browser", async (steps, own, left) => {
  const style = `<style>@keyframes a { ${steps} } div { width: 200px; height: 50px; background: #000; animation: a 2s linear; ${own} }</style><section><div></div></section>`;
  expect(extentOf(await stillOf({ style, captions: {}, duration: 2 }, 30), isDark)).toMatchObject({
    left,
    count: 10_000,
  });
});

test("a turned box has smooth edges, and a word within a line fades", async () => {
  const greys = async (body) => {
    const style = `<style>@keyframes a { from { opacity: 0 } } div { margin: 99px; height: 40px; background: #000; rotate: 6deg }</style><section>${body}</section>`;
    return extentOf(await stillOf({ style, captions: {} }, 7), (red) => red > 100 && red < 160).count;
  };
  expect(await greys("<div></div>")).toBeGreaterThan(100);
  expect(
    await greys('<p style="font-size: 200px"><span style="animation: a 0.5s linear">II</span></p>'),
  ).toBeGreaterThan(3000);
});

test("an animated heading has the size that it has at rest", async () => {
  const heightOf = async (css) => {
    const style = `<style>@keyframes a { to { opacity: 0.9 } } h1 { ${css} }</style><section style="font-size: 50px"><h1>H</h1></section>`;
    const { top, bottom } = extentOf(await stillOf({ style, captions: {} }), isDark);
    return bottom - top;
  };
  expect(await heightOf("animation: a 1s")).toBe(await heightOf(""));
});

describe("text", () => {
  /** Where each of the parts is drawn, from left to right, each found by its colour. */
  async function orderOf(locale, parts) {
    const colors = ["#f00", "#0f0", "#00f"];
    const spans = parts.map((part, at) => `<span style="color: ${colors[at]}">${part}</span>`).join("");
    const still = await stillOf({ style: `${PAGE}<p>${spans}</p>`, captions: {}, locale });
    const left = (at) =>
      extentOf(
        still,
        (...color) =>
          distance(
            color,
            [0, 1, 2].map((c) => (c === at ? 255 : 0)),
          ) < 40,
      ).left;
    return parts
      .map((part, at) => [left(at), part])
      .sort((a, b) => a[0] - b[0])
      .map(([, part]) => part);
  }

  test("19.50 in Egyptian Arabic has its whole part on the left", async () => {
    expect(await orderOf("ar-EG", ["\u200f١٩", "٫٥٠", " ج.م."])).toEqual([" ج.م.", "\u200f١٩", "٫٥٠"]);
  });

  test("a Latin caption in a Hebrew video looks as in an English one, and a Hebrew one as in a Hebrew one", async () => {
    for (const text of ["−30% (XL)!", "נעל (מידה 42) Air!"]) {
      const [english, hebrew] = await Promise.all(["en-US", "he-IL"].map((locale) => withText(text, { locale })));
      expect(english.data.equals(hebrew.data)).toBe(true);
    }
  });

  test("Thai breaks between words, and a long German word between syllables", () => {
    expect(typesetter("th-TH")("รองเท้าสำหรับผู้ชาย").split("\u200b")).toEqual(["รองเท้า", "สำหรับ", "ผู้ชาย"]);
    expect(typesetter("de-DE")("Frühlingsschlussverkauf für alle").replaceAll("\u00ad", "-")).toBe(
      "Frühlings-schluss-verkauf für alle",
    );
  });

  test("a variable brand font is drawn at the weight asked for", async () => {
    const file = "@fontsource-variable/noto-sans-hebrew/files/noto-sans-hebrew-latin-wght-normal.woff2";
    const fonts = [readFileSync(createRequire(import.meta.url).resolve(file))];
    const inks = [];
    for (const weight of [200, 500, 900]) {
      const style = `${PAGE}<p style="font-weight: ${weight}">Hello</p>`;
      inks.push(extentOf(await stillOf({ style, captions: {}, fonts }), isDark).count);
    }
    expect([inks[1] > inks[0] * 1.5, inks[2] > inks[1] * 1.3]).toEqual([true, true]);
  });

  test("an emoji that no font has is dropped, and an override cannot turn a price around", async () => {
    const [plain, ...others] = await Promise.all(
      ["Hot 19.50", "🔥 Hot 👩🏽‍🚀 19.50 🇩🇪", "Hot \u202e19.50", "Hot🔥19.50"].map((text) => withText(text)),
    );
    expect(others.map(({ data }) => data.equals(plain.data))).toEqual([true, true, true]);
  });

  test("a catalog's text stays text, and cannot be put into CSS", async () => {
    const text = '</p><div style="width:999px;height:999px;background:red">{{ 7 }}&amp;';
    const style = `${PAGE}<p style="font-size: 30px; width: 800px" title="{{ captions.a }}">{{ captions.a }}</p>`;
    const { stills, problems } = await renderStills(videoWith({ style, captions: { a: text } }), [0]);
    expect([extentOf(stills[0], isRed).count, problems]).toEqual([0, []]);
    const tinted = (a) =>
      stillOf({ style: '<section style="background: {{ captions.a }}"></section>', captions: { a } });
    expect(colorAt(await tinted("#ff0000"), 0, 0)).toEqual([255, 0, 0]);
    await expect(tinted("red; display: none")).rejects.toThrow(/cannot be printed into CSS/);
    await expect(tinted("Wool hat")).rejects.toThrow(/unsupported value in background: Wool hat/);
  });
});

describe("a caption is judged", () => {
  const legal = "Lowest price of the last 30 days before the offer";
  const judged = (css, body = "<p>{{ captions.legal }}</p>") =>
    problemsOf({
      style: `${PAGE}<style>p { font-size: 30px } ${css}</style><section>${body}</section>`,
      captions: { legal },
      duration: 2,
    });
  const IN_BOX = "<div><h3>{{ captions.legal }}</h3></div>";
  const BOX = "div { position: absolute; left: 100px; top: 100px; width: 300px; height: 60px; font-size: 30px }";

  test.each([
    [undefined, ""],
    [undefined, "p { text-transform: uppercase; rotate: 5deg; padding: 20px 30px; width: 400px }"],
    [
      undefined,
      "p { animation: in 0.5s 1s both } @keyframes in { from { opacity: 0; translate: -90px 0; scale: 0.3 } }",
    ],
    [undefined, "p { animation: in 0.5s 1s both } @keyframes in { from { translate: -2000px 0 } }"],
    [
      undefined,
      "",
      '<p>{% assign words = captions.legal | split: " " %}{% for word in words %}<b>{{ word }}</b> {% endfor %}</p>',
    ],
    [
      undefined,
      "",
      '<p>{{ captions.legal }}</p><h1 aria-hidden="true" style="white-space: nowrap">{{ captions.legal }}</h1>',
    ],
    [
      undefined,
      `${BOX} h3 { font-size: calc(60px * var(--fit)) } div { height: 130px }`,
      IN_BOX.replace("<div>", "<div data-fit>"),
    ],
    ["is shortened", "p { width: 300px; white-space: nowrap; overflow: hidden; text-overflow: ellipsis }"],
    ["is shortened", "p { width: 300px; line-clamp: 1 }"],
    ["is shortened", "", "<p>{{ captions.legal | truncate: 20 }}</p>"],
    ["is cut off", `${BOX} div { overflow: hidden }`, IN_BOX],
    ["is cut off", "p { left: 700px; white-space: nowrap }"],
    ["overflows its box", BOX, IN_BOX],
    ["overflows its box", "p { width: 300px; white-space: nowrap }"],
    ["is smaller than 22 px", "p { font-size: 18px }"],
    ["is smaller than 22 px", "p { scale: 0.5 }"],
    ["is smaller than 22 px", "p { width: 300px; white-space: nowrap; text-fit: shrink }"],
    [
      "is smaller than 22 px",
      `${BOX} h3 { font-size: calc(60px * var(--fit)) } div { height: 30px }`,
      IN_BOX.replace("<div>", "<div data-fit>"),
    ],
    ["leaves the safe zone", "p { top: 1020px }"],
    ["leaves the safe zone", "p { left: 0; padding-left: 280px; top: 0; padding-top: 1010px }"],
    ["is never visible", "p { animation: in 1s 5s both } @keyframes in { from { opacity: 0 } }"],
    ["is never visible", "p { display: none }"],
    ["is never visible", "p { visibility: hidden }"],
    ["is visible for only a moment", "p { animation: in 0.1s 1.85s both } @keyframes in { from { opacity: 0 } }"],
    ["is cut off", "p { height: 24px; overflow: hidden }"],
    ["is shortened", "", '<p>{{ captions.legal | truncate: 20, " [more]" }}</p>'],
    ["is shortened", "", "<p>{{ captions.legal }}</p></section><section><p>{{ captions.legal | truncate: 20 }}</p>"],
    [undefined, "", '<p>Now <span style="display: inline-block">{{ captions.legal }}</span></p>'],
    [undefined, "", '<p>{{ "Terms: " | append: captions.legal }}</p>'],
  ])("%s: %s %s", async (problem, css, body) => {
    expect(await judged(css, body)).toEqual(problem ? [`legal ${problem}`] : []);
  });

  test("item by item", async () => {
    const style = `${PAGE}<div style="margin: 100px; height: 170px; overflow: hidden; font-size: 70px">
      {% for line in captions.legal %}<div>{{ line }}</div>{% endfor %}</div>`;
    expect(await problemsOf({ style, captions: { legal: ["First", "Second", "APR 29%"] } })).toEqual([
      "legal is never visible",
    ]);
  });

  test("however early in a long scene it is seen", async () => {
    const style = `${PAGE}<style>p { animation: out 0.3s 2s both } @keyframes out { to { opacity: 0 } }</style><p>{{ captions.a }}</p>`;
    expect(await problemsOf({ style, captions: { a: "Hook" }, duration: 15 })).toEqual([]);
  });

  const SCRAMBLED = ["price has a number that is broken or out of order"];
  test.each([
    [[], "he-IL", '<p>{{ parts[0] }}<small>{{ parts[1] | prepend: "." }}</small></p>'],
    [[], "en-US", "<p>{{ parts[0] }}<sup>{{ parts[1] }}</sup></p>"],
    [SCRAMBLED, "he-IL", '<p style="display: flex"><b>{{ parts[0] }}</b><small>.{{ parts[1] }}</small></p>'],
    [SCRAMBLED, "en-US", '<p style="width: 200px; overflow-wrap: anywhere">{{ captions.price }}</p>'],
  ])("by the order of its digits: %s in %s %s", async (problems, locale, body) => {
    const style = `${PAGE}{% assign parts = captions.price | split: "." %}${body}`;
    expect(await problemsOf({ style, locale, captions: { price: "₪1,219.50" } })).toEqual(problems);
  });

  test("and so is a photo that the product lacks", async () => {
    expect(await problemsOf({ style: '<img src="{{ photos[1].src }}">', captions: {} })).toEqual([
      expect.stringMatching(/^image is missing/),
    ]);
  });
});

describe("a photo", () => {
  const DISC = '<circle cx="200" cy="150" r="60" fill="#f00"/>';
  const SHADOW = '<ellipse cx="200" cy="330" rx="90" ry="14" opacity="0.3"/>';
  const GRADIENT =
    '<linearGradient id="g"><stop stop-color="#258"/><stop offset="1" stop-color="#ad9"/></linearGradient>';
  const PHOTOS = {
    cutout: DISC + SHADOW,
    packshot: `<rect width="600" height="400" fill="#f4f4f0"/>${DISC}`,
    scene: `${GRADIENT}<rect width="600" height="400" fill="url(#g)"/>${DISC}`,
  };

  test.each(Object.keys(PHOTOS))("is told to be a %s, and its product stands in the box for it", async (kind) => {
    const style = `<section>{% if photos[0].kind == "${kind}" %}<div data-photo="{{ photos[0].src }}" style="height: 100%"></div>
      <div data-product style="position: absolute; left: 600px; top: 500px; width: 360px; height: 360px"></div>{% endif %}</section>`;
    const still = await stillOf({ style, captions: {}, photos: [await svg(600, 400, PHOTOS[kind]).png().toBuffer()] });
    const { left, top, right, bottom } = extentOf(still, isRed);
    expect([left >= 600, top >= 500, right <= 960, bottom <= 860, right - left > 270]).toEqual([
      true,
      true,
      true,
      true,
      true,
    ]);
    const corner = colorAt(still, 2, 2);
    if (kind === "scene") expect(corner[2] - corner[0]).toBeGreaterThan(50);
    else expect(corner).toEqual(kind === "packshot" ? [244, 244, 240] : [255, 255, 255]);
  });

  test("of a white product on white keeps all of it", async () => {
    const mug =
      '<rect width="600" height="400" fill="#fff"/><rect x="100" y="50" width="400" height="300" fill="#f0f0f0"/>';
    const photos = [await svg(600, 400, `${mug}<circle cx="300" cy="200" r="20"/>`).png().toBuffer()];
    const still = await stillOf({
      style: '<section style="background: #00f"><img src="{{ photos[0].src }}"></section>',
      captions: {},
      photos,
    });
    const { left, right, top, bottom } = extentOf(still, (red) => red > 235 && red < 245);
    expect([right - left >= 398, bottom - top >= 298]).toEqual([true, true]);
  });
});
