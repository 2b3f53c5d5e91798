import { startAtlas } from "./atlas.ts";

export type { Simulator } from "./simulator.ts";
export type * from "./types.ts";
export { startAtlas };

export const simulators = { atlas: startAtlas };
