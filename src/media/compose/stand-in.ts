import { type Box, FPS, FRAME, inset, safeZone, wholeOf } from "../frame.ts";
import type { PreparedDesign } from "../layout/design.ts";
import { photoSrc, productRoomIn } from "../layout/pictures.ts";
import type { Sheet } from "../layout/sheet.ts";
import { type Script, type Storyboard, sheetMaker } from "../layout/storyboard.ts";
import { surveyOf } from "../layout/survey.ts";
import { buildDocument } from "../styles/document.ts";
import { framesWithin, joined } from "../styles/timeline.ts";

/** Where the product stands if the style does not say: in the middle, and at 9:16 mostly above the apps' captions. */
function defaultRoom({ ratio }: Script): Box {
  const frame = FRAME[ratio];
  const zone = safeZone(ratio);
  return ratio === "9:16"
    ? { x: 90, y: zone.y + 200, width: frame.width - 180, height: zone.height }
    : inset(wholeOf(frame), 130);
}

/** What is behind the scenes with `data-footage` where there is no clip: the main photo, with a slow push in. */
export async function standInSheet(
  design: PreparedDesign,
  script: Script,
  board: Storyboard,
  label?: string,
): Promise<Sheet> {
  const scenes = board.scenes.filter(({ hasFootage }) => hasFootage);
  const seconds = framesWithin(joined(scenes)) / FPS;
  // The bar under a label keeps even a plain photo from being taken for a frozen clip.
  const html = `<style>
    [data-photo] { position: absolute; inset: 0; background: var(--background) }
    img { animation: push ${seconds}s linear both }
    p { position: absolute; left: 0; right: 0; bottom: 0; margin: 0; padding: 12px 0 24px; background: #111; color: #fff;
      font: 700 40px Inter; text-align: center; direction: ltr }
    i { position: absolute; left: 0; bottom: 0; width: 100%; height: 12px; background: #ffd43b; animation: run ${seconds}s linear both }
    @keyframes push { to { scale: 1.08 } }
    @keyframes run { from { translate: -100% 0 } }
  </style><div data-photo="${photoSrc(0)}"></div>${label ? `<p>${label}</p><i></i>` : ""}`;
  const document = buildDocument({ html, values: [] }, (text) => text);
  const sheet = (await sheetMaker(design, document, script))(document.top);
  // A labelled stand-in previews a clip, which would ignore the style's `data-product` box, so it ignores it too.
  const [first] = label ? [] : scenes;
  const room = first && productRoomIn(await (await surveyOf(first.sheet)).atRest());
  await board.pictures.place(sheet, room ?? defaultRoom(script));
  return sheet;
}
