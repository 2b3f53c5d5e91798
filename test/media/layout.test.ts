import sharp from "sharp";
import { describe, expect, test } from "vitest";
import { accentOn, INK, WHITE } from "../../src/media/color.ts";
import { FRAME, safeZone } from "../../src/media/frame.ts";
import { toPixels } from "../../src/media/photos/decode.ts";
import { drawCaptions } from "../../src/media/render/artwork.ts";
import { contactSheet, drawFrame } from "../../src/media/render/contact-sheet.ts";
import { svgFile, svgOf } from "../../src/media/render/drawing.ts";
import { RATIOS, STYLES } from "../../src/plan/wanted.ts";
import { example, extentOf, LONG, sceneWith, svg } from "./support.ts";

const logo = example("logo.png");
const ENDLESS = { ...LONG, headline: "W".repeat(5000), title: "ab ".repeat(5000), cta: "x".repeat(900) };

async function expectInSafeZone(scene, ground, zone = safeZone(scene.ratio)) {
  const { marks, stage } = await drawCaptions(scene, ground);
  const frame = { x: 0, y: 0, ...FRAME[scene.ratio] };
  const pixels = await toPixels(sharp(svgFile(frame, svgOf(marks), 0.5)).flatten({ background: "#f0f" }));
  const ink = extentOf(pixels, (red, green, blue) => red < 255 || green > 0 || blue < 255);
  expect(ink.count).toBeGreaterThan(1000);
  expect(ink.left * 2).toBeGreaterThanOrEqual(zone.x);
  expect(ink.top * 2).toBeGreaterThanOrEqual(zone.y);
  expect(ink.right * 2).toBeLessThanOrEqual(zone.x + zone.width);
  expect(ink.bottom * 2).toBeLessThanOrEqual(zone.y + zone.height);

  const overlaps = (one, other) =>
    one.x < other.x + other.width &&
    other.x < one.x + one.width &&
    one.y < other.y + other.height &&
    other.y < one.y + one.height;
  expect(marks.filter((mark) => overlaps(mark, stage))).toEqual([]);
  expect(stage.height).toBeGreaterThan(frame.height * 0.4);
}

test("9:16 clears Reels and TikTok, mirrored for right-to-left languages", async () => {
  expect(safeZone("9:16")).toEqual({ x: 65, y: 290, width: 1080 - 65 - 200, height: 1920 - 290 - 672 });
  const mirrored = { ...safeZone("9:16"), x: 200 };
  await expectInSafeZone(sceneWith({ ratio: "9:16", locale: "he-IL", captions: LONG }), [0, 0, 0], mirrored);
});

describe.each(STYLES)("%s", (style) => {
  test.each(RATIOS)("keeps long captions in the safe zone and off the product at %s", async (ratio) => {
    const scene = sceneWith({ style, ratio, logo, captions: LONG });
    await expectInSafeZone(scene, [240, 240, 240]);
    await expectInSafeZone(scene, undefined);
  });

  test("fits text without end", async () => {
    await expectInSafeZone(sceneWith({ style, ratio: "16:9", logo, captions: ENDLESS }), [240, 240, 240]);
  });
});

test.each([
  ["keeps a brand colour that reads", [11, 107, 90], WHITE, [11, 107, 90]],
  ["does not turn yellow into olive", [255, 201, 51], WHITE, INK],
  ["does not turn black into grey", [17, 17, 17], [38, 41, 48], WHITE],
])("a price %s", (_, brand, ground, color) => {
  expect(accentOn(ground, brand)).toEqual(color);
});

describe("the product is shown whole and unstretched", () => {
  const outline = (width, height, margin) =>
    `<rect x="${margin + 6}" y="${margin + 6}" width="${width - 12}" height="${height - 12}" fill="#555" stroke="#f0f" stroke-width="12"/>`;
  const busy = '<rect width="100%" height="100%" fill="#567"/><rect width="50%" height="50%" fill="#ca8"/>';

  test.each([
    ["tall, on white", "minimal", "16:9", 200, 800, '<rect width="100%" height="100%" fill="#fff"/>'],
    ["wide, transparent", "bold", "9:16", 900, 200, ""],
    ["tall, in a scene", "card", "1:1", 300, 700, busy],
    ["wide, in a scene", "bold", "4:5", 900, 300, busy],
  ])("%s", async (_, style, ratio, width, height, background) => {
    const photo = await svg(width + 40, height + 40, background + outline(width, height, 20))
      .png()
      .toBuffer();
    const frame = await drawFrame(sceneWith({ style, ratio, captions: LONG, source: { photos: [photo] } }));
    const { left, right, top, bottom, count } = extentOf(
      frame,
      (red, green, blue) => red > 190 && green < 60 && blue > 190,
    );
    const scale = (right - left) / width;
    expect((bottom - top) / height / scale).toBeCloseTo(1, 1);
    expect(count / scale ** 2 / (width * height - (width - 24) * (height - 24))).toBeGreaterThan(0.85);
    expect(Math.max(right - left, bottom - top)).toBeGreaterThan(400);
  });
});

test("a contact sheet grows by rows", async () => {
  const cell = { label: "<b>de-DE</b> & more", scene: sceneWith({ ratio: "16:9" }) };
  const one = await sharp(await contactSheet([cell])).metadata();
  const three = await sharp(await contactSheet([cell, cell, cell])).metadata();
  expect(one.format).toBe("jpeg");
  expect([three.width / one.width, three.height / one.height].map(Math.round)).toEqual([2, 2]);
});
