import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { framesOf, stillsOf } from "../../../src/media/compose/film.ts";
import { prepareDesign } from "../../../src/media/layout/design.ts";
import { storyboardOf } from "../../../src/media/layout/storyboard.ts";
import { readPhoto } from "../../../src/media/photos/photo.ts";
import { example, SHORT, videoWith } from "../support.ts";

/* A video's frames are drawn in parts, blended and cached. Each must still be the picture that Takumi draws whole. */

const SCALE = 0.25;
const CELL = 6;

async function filmOf(changes) {
  const { design, script, photos } = videoWith(changes);
  const read = await Promise.all(photos.map((bytes) => readPhoto(bytes, 600)));
  const board = await storyboardOf(await prepareDesign(design), script, read, SCALE);
  const { width, height } = board.ground.view;
  return { board, canvas: { width: width * SCALE, height: height * SCALE, scale: SCALE } };
}

/** The largest difference in brightness of any small cell, in any frame, and where it is. */
async function worstDifference(changes) {
  const film = await filmOf(changes);
  const frames = [];
  for await (const frame of framesOf(film, false)) frames.push(frame.slice());
  const worst = { levels: 0, frame: 0, frames: frames.length };
  let index = 0;
  for await (const { data, width, height } of stillsOf(await filmOf(changes), [...frames.keys()])) {
    const sums = new Float32Array((width / CELL) * (height / CELL));
    for (let at = 0; at < width * height; at++) {
      const luma = 16 + 0.1826 * data[at * 4] + 0.6142 * data[at * 4 + 1] + 0.062 * data[at * 4 + 2];
      sums[Math.floor(at / width / CELL) * (width / CELL) + Math.floor((at % width) / CELL)] +=
        luma - frames[index][at];
    }
    const levels = Math.max(...sums.map(Math.abs)) / CELL ** 2;
    if (levels > worst.levels) Object.assign(worst, { levels, frame: index });
    index++;
  }
  return worst;
}

const KEYFRAMES = `<style>div, img { position: absolute } div { width: 200px; height: 200px; background: #000 }
  @keyframes move { to { translate: 700px 300px; rotate: 200deg } } @keyframes creep { to { translate: 12px 0 } }
  @keyframes fade { from { opacity: 0 } } @keyframes blush { to { background: #f00 } } @keyframes zoom { to { scale: 1.6 } }
  @keyframes widen { to { width: 900px } } @keyframes enter { from { translate: 0 -100% } }</style>`;
const MUG = '<img src="{{ photos[0].src }}" style="left: 200px; top: 200px; width: 600px; animation: zoom 1s">';

test.each([
  [
    "a quick box over a slow one",
    '<div style="top: 150px; animation: creep 1s"></div><div style="background: #0a0; animation: move 1s"></div>',
  ],
  ["a far shadow", '<div style="box-shadow: 300px 300px 0 #00f; animation: move 1s"></div>'],
  ["a shadow in em", '<div style="font-size: 100px; box-shadow: 3em 3em 0 #00f; animation: move 1s"></div>'],
  ["a colour", '<div style="animation: blush 1s"></div>'],
  ["a width", '<div style="animation: widen 1s"></div>'],
  [
    "a word within a line",
    '<p style="font-size: 200px">A <span style="animation: fade 0.3s 0.4s both">word</span></p>',
  ],
  [
    "a box within a line",
    '<p style="font-size: 200px">A <span style="display: inline-block; animation: move 1s">B</span></p>',
  ],
  [
    "an image within a line",
    '<p><img src="{{ photos[0].src }}" style="position: static; width: 200px; animation: move 1s"></p>',
  ],
  [
    "a slide by its own width",
    '<style>@keyframes own { to { transform: translateX(100%) } }</style><div style="animation: own 1s"></div>',
  ],
  ["a step", '<div style="animation: fade 0.45s steps(1) both"></div>'],
  [
    "a pseudo-element",
    '<style>p::after { content: "x"; position: absolute; font-size: 300px; animation: move 1s }</style><p></p>',
  ],
  [
    "an image between boxes",
    `<section><div style="left: 400px; top: 400px"></div>${MUG}<div style="left: 500px; top: 300px; animation: fade 1s linear"></div></section>`,
  ],
  ["an image over text that follows it", `<section>${MUG}<p style="margin: 300px; font-size: 300px">MM</p></section>`],
  ["an image under an earlier box", `<section><div style="left: 400px; top: 400px; z-index: 1"></div>${MUG}</section>`],
  ["a clipped image", `<section><div style="width: 500px; height: 500px; overflow: hidden">${MUG}</div></section>`],
  [
    "a scene that fades in",
    `<section data-duration="0.6" style="background: #0a0"></section><section data-overlap="0.5" style="background: #fff; animation: fade 0.5s linear">${MUG}</section>`,
  ],
  [
    "a scene that slides in",
    `<section data-duration="0.6" style="background: #0a0"></section><section data-overlap="0.5" style="background: #fff; animation: enter 0.5s">${MUG}</section><div></div>`,
  ],
  [
    "sizes in vw",
    '<div style="left: 50vw; width: 20vw; animation: move 1s"></div><style>@media (min-width: 1000px) { div { height: 50vh } }</style>',
  ],
])("%s", async (_, body) => {
  const worst = await worstDifference({ style: KEYFRAMES + body, captions: {}, duration: 1 });
  expect(worst).toMatchObject({ frames: 30, levels: expect.toSatisfy((levels) => levels < 24) });
});

test("the benchmark's busy ad", async () => {
  const style = readFileSync(new URL("../../../bench/busy-ad.html", import.meta.url), "utf8");
  const photos = ["lamp.jpg", "mug.png", "headphones.jpg"].map((name) => example(`images/${name}`));
  const captions = { ...SHORT, badge: "−20%", features: ["One", "Two"] };
  const worst = await worstDifference({ style, photos, captions, duration: 6, ratio: "9:16" });
  expect(worst).toMatchObject({ frames: 180, levels: expect.toSatisfy((levels) => levels < 30) });
});
