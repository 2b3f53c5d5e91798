import type { BrandColors, Ratio } from "../../plan/wanted.ts";
import { accentOn, contrast, css, INK, inkOn, parseColor, type Rgb, WHITE } from "../color.ts";
import { FRAME, safeZone } from "../frame.ts";

const DEFAULT_BRAND: Rgb = [36, 56, 200];
const YELLOW: Rgb = [255, 212, 59];

export function brandColorOf({ color }: BrandColors): Rgb {
  return color ? parseColor(color) : DEFAULT_BRAND;
}

/** The custom properties that are set for each video, apart from its fonts. */
export function rootVariables(colors: BrandColors, ratio: Ratio, rightToLeft: boolean): Record<string, string> {
  const brand = brandColorOf(colors);
  const accent = colors.accent ? parseColor(colors.accent) : contrast(brand, YELLOW) >= 2 ? YELLOW : INK;
  const background = colors.background ? parseColor(colors.background) : WHITE;
  const [zone, frame] = [safeZone(ratio, rightToLeft), FRAME[ratio]];
  return {
    "--brand": css(brand),
    "--on-brand": css(inkOn(brand)),
    "--accent": css(accent),
    "--on-accent": css(inkOn(accent)),
    "--background": css(background),
    "--on-background": css(inkOn(background)),
    "--brand-ink": css(accentOn(background, brand)),
    "--safe-top": `${zone.y}px`,
    "--safe-right": `${frame.width - zone.x - zone.width}px`,
    "--safe-bottom": `${frame.height - zone.y - zone.height}px`,
    "--safe-left": `${zone.x}px`,
    // `data-fit` and each scene set their own.
    "--fit": "1",
    "--scene-duration": "1s",
  };
}
