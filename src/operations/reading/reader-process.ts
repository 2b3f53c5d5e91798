import { readSync } from "node:fs";
import { messageOf, Refusal } from "../../base/errors.ts";
import { FIRST_FILE } from "../../base/own-process.ts";
import type { PlainContent } from "../../catalog/files/packed.ts";
import type { Reply, Request } from "./reader.ts";
import { readInPacks } from "./readings.ts";

/* The entry of a reader process. It reads one file for the process that started it, which then ends it. */

const CHUNK_BYTES = 1 << 16;

const reply = (message: Reply) => new Promise((sent) => process.send?.(message, undefined, undefined, sent));

function contentAt(descriptor: number): PlainContent {
  return function* () {
    for (let position = 0; ; position += CHUNK_BYTES) {
      const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
      const length = readSync(descriptor, chunk, 0, CHUNK_BYTES, position);
      if (length === 0) return;
      yield chunk.subarray(0, length);
    }
  };
}

process.on("disconnect", () => process.exit());
process.once("message", async ({ name, hasTranslations, options }: Request) => {
  try {
    const translations = hasTranslations ? contentAt(FIRST_FILE + 1) : undefined;
    const whole = await readInPacks(name, contentAt(FIRST_FILE), { ...options, translations }, (packed) =>
      reply({ packed }),
    );
    await reply({ whole });
  } catch (error) {
    await reply({ failure: messageOf(error), isRefusal: error instanceof Refusal });
  }
});
