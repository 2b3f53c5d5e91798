import { type Element, isText } from "domhandler";
import { DomUtils } from "htmlparser2";
import type { Root } from "postcss";
import { isSelfContained, lineOf, parseCss, parseMarkup, urlsIn } from "./markup.ts";
import { BadStyle, STYLE_LIMITS, type StyleProblem } from "./style.ts";
import { parseTemplate, VARIABLES, variablesOf } from "./template.ts";

/* Reads a style as it is written, so that every branch of its Liquid is seen and every problem has a line. */

export interface StyleSource {
  /** The files that it names, each with the line of its first mention. */
  files: Map<string, number>;
  /** The captions that it reads; undefined where it may read any. */
  captions: Set<string> | undefined;
  css: { root: Root; firstLine: number }[];
  /** The style's own words. */
  texts: { text: string; line: number }[];
  problems: StyleProblem[];
}

/** What stands for `{{ … }}` and for `{% … %}`. CSS takes the second as a comment. */
const OUTPUT = "\ufdd2";
const TAG = "/*\ufdd3*/";

const FIELDS: Record<string, string[]> = {
  brand: ["logo", "logo_background"],
  photos: ["src", "kind", "background", "ink", "focus"],
};
const NO_PLAYERS = "a style runs no script and opens no page, video or sound; footage comes from data-footage";
const REFUSED_ELEMENTS: Record<string, string> = {
  ...Object.fromEntries(
    ["script", "iframe", "object", "embed", "video", "audio", "canvas"].map((n) => [n, NO_PLAYERS]),
  ),
  link: "put the CSS in a <style> element, and name fonts with @font-face",
};

/** Whether Liquid decides some of this CSS, so that it is known only for a given video. */
export function isDynamic(css: string): boolean {
  return /[\ufdd2\ufdd3]/.test(css);
}

function withoutLiquid(html: string): string {
  const liquid = /\{%-?\s*comment\s*-?%\}.*?endcomment\s*-?%\}|\{%.*?%\}|\{\{.*?\}\}/gs;
  return html.replace(liquid, (found) => (found.startsWith("{{") ? OUTPUT : TAG) + found.replace(/[^\n]/g, ""));
}

/** Throws a `BadStyle` where it cannot be read at all. */
export function readSource(html: string): StyleSource {
  if (Buffer.byteLength(html) > STYLE_LIMITS.bytes)
    throw new BadStyle(`it is over the limit of ${STYLE_LIMITS.bytes / 1024} KiB`);
  const source: StyleSource = { files: new Map(), captions: new Set(), css: [], texts: [], problems: [] };
  for (const { path, line } of variablesOf(parseTemplate(html))) noteVariable(source, path, line);

  const text = withoutLiquid(html);
  let [line, counted] = [1, 0];
  for (const element of parseMarkup(text).elements) {
    const start = Math.max(counted, element.startIndex ?? 0);
    line += text.slice(counted, start).split("\n").length - 1;
    counted = start;
    noteElement(source, element, line);
  }
  for (const { root, firstLine } of source.css) {
    root.walkDecls((declaration) => {
      const { prop, value, raws } = declaration;
      const line = lineOf(declaration, firstLine);
      if (prop === "content" && !isDynamic(value)) source.texts.push({ text: value, line });
      const names = urlsIn(raws.value?.raw ?? value).flatMap((url) => url.split(TAG));
      for (const name of names) noteFile(source, name.trim(), line);
    });
  }
  if (source.files.size > STYLE_LIMITS.files) throw new BadStyle(`it names more than ${STYLE_LIMITS.files} files`);
  return source;
}

function noteVariable(source: StyleSource, [root, second, third]: (string | null)[], line: number): void {
  const field = root === "photos" ? third : second;
  const known = FIELDS[root ?? ""];
  if (!root || !VARIABLES.includes(root)) {
    const message = `unknown variable ${root ?? "in brackets"}; a style sees ${VARIABLES.join(", ")}`;
    source.problems.push({ line, message });
  } else if (known && field && !known.includes(field)) {
    const message = `unknown field ${field} of ${root}, which has ${known.join(", ")}; colours are var(--brand) and the like`;
    source.problems.push({ line, message });
  } else if (root === "captions") {
    if (field) source.captions?.add(field);
    else source.captions = undefined;
  }
}

function noteElement(source: StyleSource, element: Element, line: number): void {
  const { src, style, href, "xlink:href": link, "data-photo": photo } = element.attribs;
  if (Object.hasOwn(REFUSED_ELEMENTS, element.name))
    return void source.problems.push({ line, message: `<${element.name}>: ${REFUSED_ELEMENTS[element.name]}` });
  for (const names of [src, photo]) for (const name of names?.split(TAG) ?? []) noteFile(source, name.trim(), line);
  const inSvg = element.name === "a" ? undefined : (href ?? link);
  if (inSvg && !isSelfContained(inSvg))
    source.problems.push({ line, message: `an SVG cannot show ${inSvg}; use an <img> with a file beside the style` });

  const words = ["style", "title"].includes(element.name) ? [] : element.children.filter(isText);
  for (const { data } of words) source.texts.push({ text: data.replaceAll(TAG, "").replaceAll(OUTPUT, ""), line });
  if (element.name === "style")
    source.css.push({ root: parseCss(DomUtils.textContent(element), line), firstLine: line });
  // Each branch of a tag may be a declaration of its own.
  const declarations = style?.includes(TAG) ? style.split(TAG).filter((part) => /^[^(]*:.*;\s*$/s.test(part)) : [style];
  for (const css of declarations) if (css) source.css.push({ root: parseCss(css, line), firstLine: line });
}

function noteFile({ files, problems }: StyleSource, name: string, line: number): void {
  if (name === "" || isSelfContained(name)) return;
  if (/^([a-z][a-z\d+.-]*:|[\\/])/i.test(name)) {
    const address = name.split(/[?\ufdd2]/)[0];
    problems.push({ line, message: `${address} is an address; a style may only name files in the plan's folder` });
  } else if (!isDynamic(name) && !files.has(name)) files.set(name, line);
}
