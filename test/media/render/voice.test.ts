import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { probeVideo } from "../../../src/media/inspect/probe.ts";
import { markAsGenerated } from "../../../src/media/render/provenance.ts";
import { renderStills, renderVideo, scriptOf } from "../../../src/media/render/render.ts";
import { listenTo, loudnessOf } from "../../../src/media/sound/listen.ts";
import { subtitlesOf } from "../../../src/media/sound/subtitles.ts";
import { builtInStyle } from "../../../src/media/styles/style.ts";
import { BUILT_IN_STYLES } from "../../../src/plan/wanted.ts";
import { voiceOf } from "../../simulators/outputs.ts";
import { photoOf } from "../../support/inputs.ts";
import { requireTool } from "../../support/tools.ts";

const folder = mkdtempSync(join(tmpdir(), "reelqueue-voice-"));
afterAll(() => rmSync(folder, { recursive: true }));

function fileOf(name, bytes) {
  writeFileSync(join(folder, name), bytes);
  return join(folder, name);
}

const designOf = (style) => ({ style: builtInStyle(style), colors: {}, fonts: [] });
const VIDEO = { ratio: "1:1", duration: 1, locale: "en", captions: { price: "€19.90" }, inputs: { voice: "a-1" } };
const photos = [await photoOf("white")];

describe("subtitles", () => {
  const textsOf = (text, locale = "en") => subtitlesOf(text, locale, [{ start: 0, end: 9 }]).map((cue) => cue.text);

  test.each([
    ["A really lovely warm hat EUR 19.90 today only here", "EUR 19.90"],
    ["Our lovely woollen hats 199 kr today for all of you", "199 kr"],
  ])("keep a currency in letters with its amount: %s", (text, amount) => {
    expect(textsOf(text)).toContainEqual(expect.stringContaining(amount));
  });

  test("are spread over what can be heard, and wait through a pause", async () => {
    const { audible, duration } = await listenTo(
      fileOf(
        "pauses.wav",
        voiceOf(
          [
            [0.5, 1.5],
            [2.5, 3.5],
          ],
          4,
        ),
      ),
    );
    expect(duration).toBe(4);
    expect(subtitlesOf("Warm hats. Cold days.", "en", audible)).toEqual([
      { text: "Warm hats.", start: 0.5, end: 1.9 },
      { text: "Cold days.", start: 2.5, end: 3.9 },
    ]);
  });

  test("take the provider's times and never its words, unless the times cannot be true", () => {
    const timings = [
      { text: "Warm hatz", start: 0.2, end: 0.6 },
      { text: "Cold dayz", start: 2, end: 3 },
    ];
    const startsOf = (times) =>
      subtitlesOf("Warm hats. Cold days.", "en", [{ start: 0, end: 3 }], times).map(({ start }) => start);
    expect(startsOf(timings)).toEqual([0.2, 2]);
    expect(startsOf(timings.map((one) => ({ ...one, start: one.start * 1000 })))).toEqual([0, 1.5]);
  });

  test.each(["1 299,00 €", "R$ 1.299,00", "1 299 SEK", "$1,299.00"])("never part %s", (price) => {
    for (let letters = 1; letters < 28; letters++) {
      const lines = textsOf(`${"a".repeat(letters)} only ${price} for one more day`);
      expect(lines.filter((line) => line.includes(price))).toHaveLength(1);
    }
  });

  test("break a text that has no spaces between its words", () => {
    const text = "この帽子はとても暖かくて軽いので冬の散歩にぴったりです";
    const lines = textsOf(text, "ja");
    expect([lines.join(""), lines.every(({ length }) => length <= 14)]).toEqual([text, true]);
  });

  test.each(BUILT_IN_STYLES)("are shown by %s at their times, and are not taken for a caption", async (style) => {
    const script = scriptOf(VIDEO, { duration: 3, cues: [{ text: "€19", start: 1.5, end: 2 }] });
    const draw = (own) => renderStills({ design: designOf(style), script: own, photos, scale: 0.2 }, [45, 60, 75]);
    const late = { ...script, subtitles: [{ text: "€19", start: 9, end: 10 }] };
    const [{ stills, problems }, without] = [await draw(script), await draw(late)];
    expect([problems, stills.map(({ data }, at) => data.equals(without.stills[at].data))]).toEqual([
      [],
      [true, false, true],
    ]);
  });

  test("and a model's text go to a person where no font has their letters", async () => {
    const script = scriptOf(
      { ...VIDEO, captions: { title: "𓀀" } },
      { duration: 1, cues: [{ text: "𓀁", start: 0, end: 1 }] },
    );
    const { problems } = await renderStills({ design: designOf("bold"), script, photos, scale: 0.1 }, [0]);
    expect(problems.filter(({ problem }) => problem.includes("no font")).map(({ caption }) => caption)).toEqual([
      "title",
      "subtitle",
    ]);
  });
});

describe.each([0.02, 0.9])("a voice at %s of full scale", (level) => {
  test("is whole and evenly loud, over music that ducks", async () => {
    const voiceFile = fileOf(`voice-${level}.wav`, voiceOf([[1.5, 3]], 3, { level, hertz: 1000 }));
    const musicFile = fileOf(`music-${level}.wav`, voiceOf([[0, 1]], 1, { level: 0.92 - level, hertz: 100 }));
    const script = scriptOf(VIDEO, { duration: 3, cues: [{ text: "Hats", start: 1.5, end: 3 }] });
    const file = join(folder, `${level}.mp4`);
    await renderVideo({ design: designOf("minimal"), script, photos, voiceFile, musicFile, scale: 0.1 }, file);
    expect((await probeVideo(file)).duration).toBeCloseTo(3.7, 1);

    const heard = (filter, from, to) =>
      loudnessOf(["-ss", `${from}`, "-t", `${to - from}`, "-i", file], `${filter},${filter},${filter}`, 9);
    expect(Math.abs((await heard("highpass=500", 1.8, 3.3)) + 16)).toBeLessThan(2.5);
    expect(Math.abs((await heard("highpass=500", 2.7, 3.3)) + 16)).toBeLessThan(3.5);
    expect((await heard("lowpass=250", 0.3, 1.1)) - (await heard("lowpass=250", 1.85, 2.65))).toBeCloseTo(12, 0);
  });
});

test("exiftool reads a video's mark, and the video is otherwise as it was", async () => {
  const file = join(folder, "marked.mp4");
  await renderVideo(
    { design: designOf("minimal"), script: scriptOf({ ...VIDEO, inputs: {} }), photos, scale: 0.1 },
    file,
  );
  const before = await probeVideo(readFileSync(file));
  await markAsGenerated(file);
  const read = execFileSync(requireTool("exiftool"), ["-s3", "-XMP-iptcExt:DigitalSourceType", "-validate", file]);
  expect(read.toString()).toBe(
    "http://cv.iptc.org/newscodes/digitalsourcetype/compositeWithTrainedAlgorithmicMedia\nOK\n",
  );
  expect(await probeVideo(file)).toEqual(before);
});
