import type { Captions, Ratio, Style } from "../../plan/wanted.ts";

/** Everything that decides how a video looks and sounds. */
export interface Scene {
  ratio: Ratio;
  /** Seconds. */
  duration: number;
  locale: string;
  captions: Captions;
  style: Style;
  color?: string;
  logo?: Buffer;
  fontFile?: string;
  musicFile?: string;
  source: { photos: Buffer[] } | { clipFile: string };
}
