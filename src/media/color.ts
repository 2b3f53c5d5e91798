export type Rgb = readonly [red: number, green: number, blue: number];

export const WHITE: Rgb = [255, 255, 255];
const BLACK: Rgb = [0, 0, 0];
export const INK: Rgb = [20, 22, 28];

/** WCAG's contrast for body text. */
const LEGIBLE = 4.5;

/** From `#rrggbb`, the one spelling that a parsed plan has. */
export function parseColor(hex: string): Rgb {
  const [red = 0, green = 0, blue = 0] = Buffer.from(hex.slice(1), "hex");
  return [red, green, blue];
}

export function css(color: Rgb): string {
  return `#${Buffer.from(color).toString("hex")}`;
}

export function mix(from: Rgb, to: Rgb, share: number): Rgb {
  const channel = (index: 0 | 1 | 2) => Math.round(from[index] + (to[index] - from[index]) * share);
  return [channel(0), channel(1), channel(2)];
}

function luminance([red, green, blue]: Rgb): number {
  const linear = (value: number) => (value <= 10 ? value / 3294.6 : ((value / 255 + 0.055) / 1.055) ** 2.4);
  return 0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue);
}

/** WCAG contrast ratio, from 1 to 21. */
export function contrast(one: Rgb, other: Rgb): number {
  const ratio = (luminance(one) + 0.05) / (luminance(other) + 0.05);
  return Math.max(ratio, 1 / ratio);
}

/** `color`, darkened or lightened only as far as it takes to read on `ground`. */
function legibleOn(ground: Rgb, color: Rgb): Rgb {
  const extreme = contrast(ground, WHITE) >= LEGIBLE ? WHITE : BLACK;
  for (let share = 0; share < 1; share += 0.05) {
    const shade = mix(color, extreme, share);
    if (contrast(ground, shade) >= LEGIBLE) return shade;
  }
  return extreme;
}

/** The brand colour as text on `ground`. One that would have to change beyond recognition gives way to plain ink. */
export function accentOn(ground: Rgb, brand: Rgb): Rgb {
  const shade = legibleOn(ground, brand);
  return contrast(shade, brand) < 1.8 ? shade : inkOn(ground);
}

/** White or near-black, whichever reads on `ground`. */
export function inkOn(ground: Rgb): Rgb {
  return contrast(ground, WHITE) >= LEGIBLE ? WHITE : legibleOn(ground, INK);
}
