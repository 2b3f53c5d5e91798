import type { Node } from "@takumi-rs/core";
import type { Declarations } from "@takumi-rs/helpers";
import type { Cue } from "../../lifecycle/job.ts";
import type { Captions, Ratio } from "../../plan/wanted.ts";
import { css } from "../color.ts";
import { FPS, FRAME, safeZone } from "../frame.ts";
import type { Photo } from "../photos/photo.ts";
import { buildDocument, childrenOf, hasAttribute, nodesIn, type StyleDocument } from "../styles/document.ts";
import { BadStyle } from "../styles/style.ts";
import { declarationProblem, variablesIn } from "../styles/support.ts";
import { fillTemplate } from "../styles/template.ts";
import { frameCount, type Span, timelineOf } from "../styles/timeline.ts";
import { rootVariables } from "../styles/variables.ts";
import { isRightToLeft, typesetter } from "../text/typeset.ts";
import type { PreparedDesign } from "./design.ts";
import { fitTexts } from "./fit.ts";
import { type CaptionProblem, Legibility, type Reading } from "./legibility.ts";
import { describePhotos, LOGO_SRC, Pictures, photoSrc } from "./pictures.ts";
import { isFragment, itemsOf, SPOKEN } from "./printed-captions.ts";
import { pinFontSizes } from "./probes.ts";
import type { Sheet } from "./sheet.ts";
import { resolveStylesheet } from "./stylesheet.ts";
import { surveyOf } from "./survey.ts";

/** What one video says, and its shape. */
export interface Script {
  ratio: Ratio;
  /** Seconds. */
  duration: number;
  locale: string;
  captions: Captions;
  /** Seconds of its clip, if it has one. */
  footage?: number;
  /** Seconds in all. A voice may need more than `duration`, and the last scene then waits for it. */
  length?: number;
  subtitles?: Cue[];
}

export interface Scene extends Span {
  sheet: Sheet;
  hasFootage: boolean;
}

/** One video, laid out and judged. */
export interface Storyboard {
  frames: number;
  scenes: Scene[];
  /** What stays above the scenes. */
  layers?: Sheet;
  /** The page's own background. */
  ground: Sheet;
  pictures: Pictures;
  problems: CaptionProblem[];
  /** The frame that best shows the offer and the main photo. */
  posterFrame: number;
}

const LACKS_PHOTO = { caption: "image", problem: "is missing: the style shows more photos than the product has" };

function drawableCaptions(captions: Captions, { coverage }: PreparedDesign): Captions {
  const entries = Object.entries(captions).flatMap(([name, value]) => {
    const texts = [value].flat().map(coverage.withoutMissingEmoji).filter(Boolean);
    return texts.length > 0 ? [[name, Array.isArray(value) ? texts : texts[0]]] : [];
  });
  return Object.fromEntries(entries);
}

/** An import checks every text against the fonts but a model's, which does not exist yet. So all are checked again here. */
function missingLetters(
  captions: Captions,
  { subtitles = [] }: Script,
  { coverage }: PreparedDesign,
): CaptionProblem[] {
  const texts = { ...captions, subtitle: subtitles.map(({ text }) => coverage.withoutMissingEmoji(text)) };
  return Object.entries(texts).flatMap(([caption, text]) => {
    const missing = coverage.missing([text].flat().join("")).slice(0, 10);
    return missing.length > 0 ? { caption, problem: `has letters that no font has: ${missing.join(" ")}` } : [];
  });
}

function documentOf(design: PreparedDesign, script: Script, captions: Captions, photos: Photo[]): StyleDocument {
  const { logo, colors, template, coverage } = design;
  const scope = {
    captions,
    photos: describePhotos(photos, colors),
    // Empty, not nil: an <img> of a missing logo is left out, where one of a missing photo is a problem.
    brand: { logo: logo ? LOGO_SRC : "", logo_background: logo ? css(logo.background) : "" },
    locale: script.locale,
    aspect_ratio: script.ratio,
    duration: script.duration,
    footage: script.footage,
    subtitles: (script.subtitles ?? []).map((cue) => ({
      ...cue,
      text: SPOKEN + coverage.withoutMissingEmoji(cue.text),
    })),
  };
  const [typeset, items] = [typesetter(script.locale), itemsOf(captions)];
  return buildDocument(fillTemplate(template, scope), (text) =>
    text.includes(SPOKEN) ? typeset(text.replaceAll(SPOKEN, ""), false) : typeset(text, isFragment(text, items)),
  );
}

/** Makes the sheets of one document. Each keeps the others' top elements, hidden, so that `:nth-child` holds. */
export async function sheetMaker(design: PreparedDesign, document: StyleDocument, { ratio, locale }: Script) {
  const { engine, colors } = design;
  const frame = FRAME[ratio];
  const variables = { ...rootVariables(colors, ratio, isRightToLeft(locale)), ...engine.fontVariables };
  const parts = { css: document.css, nodes: document.top.flatMap(nodesIn) };
  const stylesheet = await resolveStylesheet(engine, parts, variables, frame);
  // What Liquid prints into CSS is known only now.
  const known = variablesIn(stylesheet.declarations, {});
  for (const declaration of stylesheet.declarations) {
    const problem = await declarationProblem(engine, declaration, known);
    if (problem) throw new BadStyle(problem);
  }

  const hidden = ({ tagName, className, id, attributes }: Node): Node => {
    const own = Object.entries(attributes ?? {}).filter(([name]) => !/^data-(photo|product|fit)$/.test(name));
    return {
      type: "container",
      tagName,
      className,
      id,
      attributes: Object.fromEntries(own),
      style: { display: "none" },
    };
  };
  return (shown: Node[]): Sheet => {
    const page = { display: "block", position: "relative", margin: 0, ...frame } as const;
    const style = shown.length > 0 ? { ...page, background: "none" } : page;
    const children = document.top.map((node) => (shown.includes(node) ? node : hidden(node)));
    const dir = isRightToLeft(locale) ? "rtl" : "ltr";
    const body: Node = { type: "container", tagName: "body", dir, style, children };
    // A right-to-left root would stand at the right of a viewport that is only a part of the frame.
    const html = { tagName: "html", dir: "ltr", lang: locale, attributes: { dir, lang: locale }, style } as const;
    const root: Node = { type: "container", ...html, children: [body] };
    return { engine, stylesheet, view: { ...frame, lang: locale }, root, printed: document.printed };
  };
}

/** Lays a video out. `scale` is that at which it will be drawn. Photos are put in their places later, scene by scene. */
export async function storyboardOf(
  design: PreparedDesign,
  script: Script,
  photos: Photo[],
  scale = 1,
): Promise<Storyboard> {
  const captions = drawableCaptions(script.captions, design);
  const document = documentOf(design, script, captions, photos);
  const sections = document.top.filter(({ tagName }) => tagName === "section");
  const others = document.top.filter((node) => !sections.includes(node));
  const spans = timelineOf(
    sections.map(({ attributes }) => attributes ?? {}),
    script.duration,
  );
  const sheetOf = await sheetMaker(design, document, script);
  const frames = frameCount(script.length ?? script.duration);

  const scenes = sections.map((section, index): Scene => {
    const span = { ...(spans[index] as Span), ...(index === sections.length - 1 && { end: frames }) };
    const length = { "--scene-duration": `${((span.end - span.start) / FPS).toFixed(3)}s` };
    section.style = { ...length, ...section.style } as Declarations;
    return { ...span, sheet: sheetOf([section]), hasFootage: hasAttribute(section, "data-footage") };
  });
  const layers = others.length > 0 ? sheetOf(others) : undefined;
  const ground = sheetOf([]);

  const pictures = new Pictures(design, photos, scale);
  const legibility = new Legibility(captions, safeZone(script.ratio, isRightToLeft(script.locale)), script.duration);
  const layOut = async (sheet: Sheet, length: number) => {
    await pictures.load(sheet);
    await fitTexts(sheet, await surveyOf(sheet));
    await pinFontSizes(sheet);
    return legibility.read(sheet, length);
  };
  await pictures.load(ground);
  const readings: Reading[][] = [];
  for (const { sheet, start, end } of scenes) readings.push(await layOut(sheet, end - start));
  if (layers) await layOut(layers, frames);

  const problems = [
    ...legibility.problems,
    ...(document.lacksPhoto ? [LACKS_PHOTO] : []),
    ...missingLetters(captions, script, design),
  ];
  return {
    frames,
    scenes,
    layers,
    ground,
    pictures,
    problems,
    posterFrame: posterFrameOf(scenes, readings) ?? frames - 1,
  };
}

function showsMainPhoto({ sheet, hasFootage }: Scene): boolean {
  const isMain = ({ attributes }: Node) => [attributes?.src, attributes?.["data-photo"]].includes(photoSrc(0));
  return hasFootage || childrenOf(sheet.root).flatMap(nodesIn).some(isMain);
}

/** The price counts most, then the main photo, then each other caption. Of equals, the last is the most settled. */
function posterFrameOf(scenes: Scene[], readings: Reading[][]): number | undefined {
  const candidates = scenes.flatMap((scene, index) =>
    (readings[index] ?? [])
      .map(({ frame, captions }) => ({
        frame: scene.start + frame,
        rank: [Number(captions.has("price")), Number(showsMainPhoto(scene)), captions.size],
      }))
      .filter(({ frame }) => frame < (scenes[index + 1]?.start ?? scene.end)),
  );
  const byRank = (a: number[], b: number[]) => a.map((value, at) => value - (b[at] ?? 0)).find(Boolean) ?? 0;
  return candidates.sort((a, b) => byRank(a.rank, b.rank)).at(-1)?.frame;
}
