import { describe, expect, test } from "vitest";
import { safeZone } from "../../../src/media/frame.ts";
import { inspectStyle, renderStills } from "../../../src/media/render/render.ts";
import { readSource } from "../../../src/media/styles/source.ts";
import { builtInStyle } from "../../../src/media/styles/style.ts";
import { BUILT_IN_STYLES, RATIOS } from "../../../src/plan/wanted.ts";
import { example, extentOf, isRed, problemsOf, SHORT, svg, videoWith } from "../support.ts";

const GERMAN = {
  headline: "Endlich Frühlingsschlussverkauf für Unternehmungslustige",
  title: "Wasserabweisende Hochleistungslaufjacke mit Reißverschlusstaschen, elfenbeinweiß",
  price: "ab 1.158,80 €",
  former_price: "1.284,00 €",
  cta: "Jetzt versandkostenfrei bestellen",
  badge: "−30 %",
  features: ["Feuchtigkeitsregulierendes Funktionsmaterial", "Zwei Seitentaschen", "Maschinenwäsche bei 30 °C"],
  rating: "★ 4,8 (311 Bewertungen)",
  legal: "Niedrigster Gesamtpreis der letzten 30 Tage: 1.284,00 €. Inkl. MwSt., zzgl. Versandkosten.",
};
const ARABIC = {
  headline: "اكتشف تشكيلة الربيع الجديدة لهذا الموسم",
  title: "حذاء الجري Freerun للرجال (مقاس 42) خفيف الوزن ومريح",
  price: "‏١٩٫٥٠ ج.م.‏",
  former_price: "‏١٬٢٣٤٫٠٠ ج.م.‏",
  cta: "تسوق الآن",
  badge: "خصم ٣٠٪",
  features: ["خامة تسمح بمرور الهواء", "ضمان لمدة عامين"],
  legal: "أقل سعر خلال آخر ٣٠ يومًا. يسري العرض حتى نفاد الكمية.",
};
const logo = example("logo.png");

/** A red disc, off centre in a wide scene. */
const scene = await svg(
  900,
  600,
  `<linearGradient id="g" x2="0" y2="1"><stop stop-color="#9cf"/><stop offset="1" stop-color="#353"/></linearGradient>
   <rect width="900" height="600" fill="url(#g)"/><circle cx="680" cy="250" r="150" fill="#f00"/>`,
)
  .png()
  .toBuffer();

describe.each(BUILT_IN_STYLES)("%s", (style) => {
  // The styles share their structure, so each takes its part of the cases. After changing one, run with EVERY_CASE=1.
  const share = (cases, parts, turn = 0) =>
    cases.filter((_, at) => process.env.EVERY_CASE || (at + turn + BUILT_IN_STYLES.indexOf(style)) % parts === 0);

  test("uses only what a user's style may, and draws the nine captions", async () => {
    const { design, script } = videoWith({ style, duration: 6 });
    expect(await inspectStyle(design, [script])).toMatchObject({ problems: [], notes: [] });
    const { captions, problems } = readSource(builtInStyle(style).html);
    expect([[...captions].sort(), problems]).toEqual([Object.keys(GERMAN).sort(), []]);
  });

  test.each(RATIOS)("fits long German and Arabic texts at %s, from photos and over footage", async (ratio) => {
    const cases = [
      { locale: "de-DE", captions: GERMAN, duration: 6 },
      { locale: "de-DE", captions: GERMAN, duration: 1, footage: 1 },
      { locale: "ar-EG", captions: ARABIC, duration: 3, footage: 2 },
    ];
    const found = await Promise.all(
      share(cases, 3, RATIOS.indexOf(ratio)).map((each) => problemsOf({ style, ratio, logo, ...each })),
    );
    expect(found.flat()).toEqual([]);
  });

  test("works from 1 to 60 s, and with any one caption or none", async () => {
    const alone = Object.entries(GERMAN).map(([name, text]) => ({
      captions: { [name]: text },
      duration: name === "features" ? 5.5 : 2,
    }));
    const lengths = [style === "story" ? 60 : 8.4, 1, 5.49].map((duration) => ({
      duration,
      footage: duration > 8 ? 4 : undefined,
    }));
    const found = await Promise.all(
      [...share([...alone, { captions: {}, duration: 6 }], 5), ...share(lengths, 3)].map((each) =>
        problemsOf({ style, ...each }),
      ),
    );
    expect(found.flat()).toEqual([]);
  });

  test.each(share(RATIOS, 4))(
    "shows the whole product, uncovered, in its first and last frame at %s",
    async (ratio) => {
      const video = videoWith({
        style,
        ratio,
        logo,
        duration: 3,
        captions: GERMAN,
        locale: "de-DE",
        photos: [scene],
        scale: 0.25,
      });
      for (const still of (await renderStills(video, [0, 89])).stills) {
        const { left, right, top, bottom, count } = extentOf(still, isRed);
        const [width, height] = [right - left, bottom - top];
        expect(width / height).toBeCloseTo(1, 1);
        expect(count / (width * height)).toBeGreaterThan(0.76);
        expect(height).toBeGreaterThan(80);
        const zone = safeZone(ratio);
        expect((top + bottom) * 2).toBeLessThan(zone.y + zone.height);
      }
    },
  );

  test("has the hook in its first frame and the price in its last", async () => {
    const ends = async (captions) =>
      (await renderStills(videoWith({ style, duration: 3, captions, scale: 0.2 }), [0, 89])).stills;
    const [[first, last], [otherFirst, otherLast]] = await Promise.all([
      ends(SHORT),
      ends({ ...SHORT, headline: "Back in stock", price: "€17.40" }),
    ]);
    expect([first.data.equals(otherFirst.data), last.data.equals(otherLast.data)]).toEqual([false, false]);
  });
});

test.each(["story", "sale", "editorial"])(
  "%s changes visibly within every two seconds, also with one photo",
  async (style) => {
    const frames = [0, 60, 120, 180, 240, 300, 359];
    const { stills } = await renderStills(videoWith({ style, duration: 12, scale: 0.1 }), frames);
    for (const [at, { data }] of stills.slice(1).entries()) {
      const changed = data.filter((level, place) => Math.abs(level - stills[at].data[place]) > 24).length;
      expect(changed / data.length).toBeGreaterThan(0.015);
    }
  },
);
