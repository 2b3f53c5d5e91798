import { PassThrough, Readable } from "node:stream";
import { expect, test } from "vitest";
import { sendStream } from "../../src/http/download.ts";

test("a file is closed when its client has left before the first byte", async () => {
  const [file, response] = [Readable.from(["video"]), new PassThrough().destroy()];
  await sendStream(file, response);
  expect(file.destroyed).toBe(true);
});
