import { sha256 } from "../base/hash.ts";
import { builtInStyle, type Design, type Style } from "../media/styles/style.ts";
import { isBuiltIn, type Look } from "../plan/wanted.ts";
import { parseDocument, toDocument } from "./documents.ts";

/* A style is stored as a blob that names its files, which are blobs too. So one hash covers all of it. */

interface StoredStyle {
  html: string;
  /** SHA-256s. */
  files: Record<string, string>;
}

export type BlobReader = (sha256: string) => Promise<Buffer>;

export function styleBlob({ html, files }: Style): Buffer {
  const hashes = Object.entries(files).map(([name, bytes]) => [name, sha256(bytes)]);
  return toDocument("style", { html, files: Object.fromEntries(hashes) } satisfies StoredStyle);
}

export async function styleOf({ style: name, styleHash }: Look, read: BlobReader): Promise<Style> {
  if (styleHash === undefined) {
    if (isBuiltIn(name)) return builtInStyle(name);
    throw new Error(`The style ${name} was not stored with its import.`);
  }
  const { html, files } = parseDocument<StoredStyle>("style", await read(styleHash));
  const loaded = await Promise.all(Object.entries(files).map(async ([file, hash]) => [file, await read(hash)]));
  return { name, html, files: Object.fromEntries(loaded) };
}

/** The files behind a video's look. */
export async function designOf(look: Look, read: BlobReader): Promise<Design> {
  const { color, accent, background, logo, font = [] } = look;
  return {
    style: await styleOf(look, read),
    colors: { color, accent, background },
    logo: logo ? await read(logo) : undefined,
    fonts: await Promise.all([font].flat().map((hash) => read(hash))),
  };
}
