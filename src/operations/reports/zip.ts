import type { Readable } from "node:stream";
import { ZipFile } from "yazl";
import { hasEnded } from "../../imports/named.ts";
import type { Context } from "../../runtime/context.ts";
import { findExportable } from "./export.ts";
import { resultRow, resultsCsv, resultsOf, type VideoChoice, videoPathOf } from "./results.ts";

/** The finished videos and results.csv. One video is read at a time, as fast as the receiver takes it. */
export async function exportZip(context: Context, name: string, choice: VideoChoice): Promise<Readable> {
  const found = await findExportable(context, name, choice);
  const [rows, videos] = [[] as ReturnType<typeof resultRow>[], new Map<string, { key: string; bytes: number }>()];
  for await (const result of resultsOf(context, found, choice)) {
    const [path, { output }] = [videoPathOf(result), result.video];
    // An ended import's render may have been pruned since.
    const isThere = path && output && (!hasEnded(found) || (await context.storage.size(output.key)) !== undefined);
    if (isThere) videos.set(path, output);
    rows.push(resultRow(result, isThere ? path : ""));
  }

  const zip = new ZipFile();
  const stream = zip.outputStream as Readable;
  zip.on("error", (error) => stream.destroy(error));
  zip.addBuffer(Buffer.from(resultsCsv(rows)), "results.csv");
  let reading: Readable | undefined;
  stream.on("close", () => reading?.destroy());
  for (const [path, { key, bytes: size }] of videos) {
    zip.addReadStreamLazy(path, { compress: false, size }, (give) =>
      context.storage.open(key).then(
        (video) => {
          reading = video.on("error", (error) => stream.destroy(error));
          if (stream.destroyed) video.destroy();
          else give(null, video);
        },
        (error) => stream.destroy(error),
      ),
    );
  }
  zip.end();
  return stream;
}
