import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

export interface BundledFont {
  family: string;
  file: string;
  /** As CSS writes it, for a family that comes in parts. */
  unicodeRange?: string;
  generic?: "sans-serif" | "serif";
}

const require = createRequire(import.meta.url);

const own = (name: string) => fileURLToPath(new URL(`./fonts/${name}.ttf`, import.meta.url));

function variable(family: string, parts: string[], slants = ["normal"]): BundledFont[] {
  const id = family.toLowerCase().replaceAll(" ", "-");
  const ranges: Record<string, string> = require(`@fontsource-variable/${id}/unicode.json`);
  return parts.flatMap((part) =>
    slants.map((slant) => ({
      family,
      file: require.resolve(`@fontsource-variable/${id}/files/${id}-${part}-wght-${slant}.woff2`),
      unicodeRange: ranges[part],
    })),
  );
}

/** They fill the gaps of every other font, in this order. */
export const FALLBACK_FONTS: BundledFont[] = [
  { family: "Inter", file: own("Inter_500Medium"), generic: "sans-serif" },
  { family: "Inter", file: own("Inter_700Bold"), generic: "sans-serif" },
  ...variable("Noto Sans Arabic", ["arabic"]),
  ...variable("Noto Sans Hebrew", ["hebrew"]),
  ...variable("Noto Sans Thai", ["thai"]),
  ...variable("Noto Sans Devanagari", ["devanagari"]),
];

const SERIF = variable("Playfair Display", ["latin", "latin-ext", "cyrillic", "vietnamese"], ["normal", "italic"]);

/** They are drawn only where a style asks for them. */
export const DISPLAY_FONTS: BundledFont[] = [
  { family: "Montserrat", file: own("Montserrat_800ExtraBold") },
  ...SERIF.map((font) => ({ ...font, generic: "serif" as const })),
];

/** Whether the file starts as a TTF, OTF, WOFF or WOFF2 does. */
export function isFont(bytes: Buffer): boolean {
  return ["\0\x01\0\0", "true", "ttcf", "OTTO", "wOFF", "wOF2"].includes(bytes.toString("latin1", 0, 4));
}
