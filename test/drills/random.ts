import { sha256 } from "../../src/base/hash.ts";

/** Numbers from 0 to 1 that the seed and the name decide. */
export function randomOf(seed: number, name: string) {
  let drawn = 0;
  return () => Number.parseInt(sha256(`${seed} ${name} ${drawn++}`).slice(0, 8), 16) / 2 ** 32;
}
