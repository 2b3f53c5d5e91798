type ImageFormat = "jpeg" | "png" | "webp" | "avif" | "gif" | "tiff";

const USABLE: [ImageFormat, RegExp][] = [
  ["jpeg", /^\xff\xd8\xff/],
  ["png", /^\x89PNG/],
  ["webp", /^RIFF.{4}WEBP/s],
  ["avif", /^.{4}ftyp(.{4}){0,8}avi[fs]/s],
  ["gif", /^GIF8[79]a/],
  ["tiff", /^(II\*\0|MM\0\*)/],
];

const MISTAKES: [string, RegExp][] = [
  ["a web page, not an image", /<(!doctype html|html|head|body|script)\b/i],
  ["an SVG, which only a logo may be", /<svg\b/i],
  ["a web page or other text, not an image", /^(\xef\xbb\xbf)?\s*[<{]/],
  ["a HEIC, as iPhones take them. Convert it by exporting it as JPEG in Photos or Preview", /^.{4}ftyp(hei|hev|mif1)/s],
  ["a PDF, an unsupported format", /^%PDF/],
];

const head = (bytes: Buffer) => bytes.toString("latin1", 0, 512);

/** Goes by the first bytes, so that no other decoder in libvips ever sees untrusted bytes. */
export function formatOf(bytes: Buffer): ImageFormat | undefined {
  const start = head(bytes);
  return USABLE.find(([, signature]) => signature.test(start))?.[0];
}

export function isSvg(bytes: Buffer): boolean {
  // Editors put a declaration, comments and a doctype first.
  return /^\s*(?:<[?!][\s\S]*?)?<svg\b/.test(bytes.toString("utf8", 0, 4096));
}

/** What a file of no usable format is instead. */
export function describeOther(bytes: Buffer): string {
  const start = head(bytes);
  return MISTAKES.find(([, signature]) => signature.test(start))?.[0] ?? "in an unsupported format";
}

/** Whether the file ends where its format says it should. Cameras append data, so false is only a suspicion. */
export function endsProperly(bytes: Buffer): boolean {
  if (bytes.length < 16) return false;
  switch (formatOf(bytes)) {
    case "jpeg":
      return bytes.readUInt16BE(bytes.length - 2) === 0xffd9;
    case "png":
      return bytes.toString("latin1", bytes.length - 8, bytes.length - 4) === "IEND";
    case "webp":
      return bytes.readUInt32LE(4) + 8 <= bytes.length;
    case "gif":
      return bytes.at(-1) === 0x3b;
    case "avif": {
      let end = 0;
      while (end + 8 <= bytes.length && bytes.readUInt32BE(end) >= 8) end += bytes.readUInt32BE(end);
      return end === bytes.length;
    }
    // A TIFF's parts lie in any order.
    default:
      return false;
  }
}
