import { startAtlas } from "./atlas.ts";
import { startFal } from "./fal.ts";
import { startKling } from "./kling.ts";
import { startOpenAi } from "./openai.ts";
import { startReplicate } from "./replicate.ts";
import { startRunway } from "./runway.ts";

export type * from "./types.ts";
export { startAtlas, startFal };

/** Those that make clips. */
export const simulators = {
  atlas: startAtlas,
  fal: startFal,
  replicate: startReplicate,
  runway: startRunway,
  kling: startKling,
};

export const allSimulators = { ...simulators, openai: startOpenAi };
