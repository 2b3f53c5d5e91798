import { posix } from "node:path";
import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import { Refusal } from "../../base/errors.ts";
import { sha256 } from "../../base/hash.ts";
import { type BlobReader, styleBlob } from "../../evidence/designs.ts";
import { outlineStyle } from "../../media/render/render.ts";
import { readSource, type StyleSource } from "../../media/styles/source.ts";
import { builtInStyle, type Style, styleRefusal, styleText } from "../../media/styles/style.ts";
import { type AssetHashes, brandsOf } from "../../plan/brand.ts";
import type { Plan, Template } from "../../plan/plan.ts";
import { type BrandFiles, isBuiltIn } from "../../plan/wanted.ts";
import type { Submission } from "./submission.ts";

/** The files that a plan names, and those that its styles name. */
export interface Assets {
  hashes: AssetHashes;
  /** What an import stores, by SHA-256. */
  blobs: Map<string, Buffer>;
  read: BlobReader;
  /** What was read from beside the plan, by its path from there. */
  files: Map<string, Buffer>;
}

/** They all travel to the renderer with each video. */
const MOST_STYLE_FILE_BYTES = 50_000_000;

type ReadFile = (path: string) => Promise<Buffer>;

export function naming<Result>(field: string, path: string, work: Promise<Result>): Promise<Result> {
  return work.catch((error) => {
    throw error instanceof Refusal ? new Refusal(`${field} (${path}): ${error.message}`) : error;
  });
}

/** The path from the plan's folder of a file that a style names. */
export function pathBeside(style: string, file: string): string {
  return posix.join(posix.dirname(style.replaceAll("\\", "/")), file.replaceAll("%20", " "));
}

async function readStyleFile(
  name: string,
  read: ReadFile,
): Promise<{ style: Style; source: Pick<StyleSource, "captions"> }> {
  const html = styleText(legacyHookDecode(await naming("style", name, read(name)), "utf-8"));
  if (html.includes("\ufffd")) throw new Refusal(`The style ${name} is not UTF-8 text. Save it as UTF-8.`);
  const source = await outlineStyle({ name, html });
  const files: [string, Buffer][] = [];
  const problems = [...source.problems];
  for (const [file, line] of source.files) {
    const path = pathBeside(name, file);
    try {
      if (path.startsWith("../")) throw new Refusal("It lies outside the plan's folder.");
      files.push([file, await read(path)]);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      problems.push({ line, message: `${file} is missing. ${error.message}` });
    }
  }
  if (files.reduce((sum, [, bytes]) => sum + bytes.length, 0) > MOST_STYLE_FILE_BYTES)
    problems.push({ message: `its files are over the limit of ${MOST_STYLE_FILE_BYTES / 1e6} MB together` });
  if (problems.length > 0) throw styleRefusal(name, problems);
  return { style: { name, html, files: Object.fromEntries(files) }, source };
}

/** A caption that no scene draws is most likely misspelt. An empty one only turns an automatic caption off. */
function undrawnCaptions({ style, captions = {} }: Template, drawn: Set<string> | undefined, index: number): string[] {
  const names = Object.keys(captions).filter((name) => drawn && !drawn.has(name) && captions[name] !== "");
  const instead = drawn?.size ? `; it draws ${[...drawn].sort().join(", ")}` : "";
  return names.map((name) => `templates[${index}].captions.${name}: the style ${style} never draws it${instead}`);
}

/** Reads them without drawing anything. `checkAssets` says whether they can be used. */
export async function readAssets(plan: Plan, submission: Pick<Submission, "readBrandFile">): Promise<Assets> {
  const [blobs, files] = [new Map<string, Buffer>(), new Map<string, Buffer>()];
  const keep = (bytes: Buffer) => {
    const hash = sha256(bytes);
    blobs.set(hash, bytes);
    return hash;
  };
  const readFile: ReadFile = async (path) => {
    const bytes = files.get(path) ?? (await submission.readBrandFile(path));
    files.set(path, bytes);
    return bytes;
  };
  const filesOfBrands: [template: string | undefined, BrandFiles][] = [];
  for (const { path: at, template, brand } of brandsOf(plan)) {
    const hashOf = async (field: string, path: string) => keep(await naming(`${at}.${field}`, path, readFile(path)));
    const fonts = await Promise.all([brand.font ?? []].flat().map((path) => hashOf("font", path)));
    const [logo, music] = [
      brand.logo && (await hashOf("logo", brand.logo)),
      brand.music && (await hashOf("music", brand.music)),
    ];
    filesOfBrands.push([template, { logo, font: fonts.length > 1 ? fonts : fonts[0], music }]);
  }
  const [[, brand = {}] = [], ...own] = filesOfBrands;

  const styles = new Map<string, { hash: string; source: Pick<StyleSource, "captions"> }>();
  for (const name of new Set(plan.templates.flatMap(({ style, captions }) => (captions ? style : [])))) {
    const own = isBuiltIn(name) && builtInStyle(name);
    const { style, source } = own ? { style: own, source: readSource(own.html) } : await readStyleFile(name, readFile);
    for (const bytes of Object.values(style.files)) keep(bytes);
    styles.set(name, { hash: keep(styleBlob(style)), source });
  }
  const undrawn = plan.templates.flatMap((each, at) =>
    undrawnCaptions(each, styles.get(each.style)?.source.captions, at),
  );
  if (undrawn.length > 0) throw new Refusal(`The plan is not valid:\n  ${undrawn.join("\n  ")}`);

  const hashes = {
    brand,
    brands: own.length > 0 ? Object.fromEntries(own) : undefined,
    styles: Object.fromEntries([...styles].map(([name, { hash }]) => [name, hash])),
  };
  return { hashes, blobs, files, read: async (hash) => blobs.get(hash) as Buffer };
}
