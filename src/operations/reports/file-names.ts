import { extname } from "node:path";
import type { Job, Output } from "../../lifecycle/job.ts";
import { describe, KINDS } from "../../lifecycle/kinds.ts";

/** The words of a text in any script, cut to whole characters. File systems allow a name 255 bytes. */
export function fileSafe(text: string, mostBytes = 40): string {
  const plain = text.normalize("NFKD").replace(/(?<=[a-z])\p{M}+/giu, "");
  const words = plain.normalize().match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu) ?? ["x"];
  const { read } = new TextEncoder().encodeInto(words.join("-"), new Uint8Array(mostBytes));
  return words.join("-").slice(0, read);
}

/** The ids keep apart names that differ only in what was dropped. The checksum renames an output that was made anew. */
export function fileNameOf(job: Job, output: Output, productName: string | undefined): string {
  const { variant, locale, ratio } = describe(job);
  const { isInput, noun } = KINDS[job.kind];
  const parts = [
    ...[job.product, productName].map((part) => part && fileSafe(part, 60)),
    ...[job.template, variant, locale].map((part) => part && fileSafe(part, 30)),
    ratio?.replace(":", "x"),
    isInput && noun,
    job.id.slice(2, 8) + output.sha256.slice(0, 6),
  ];
  return parts.filter(Boolean).join("_") + extname(output.key);
}
