import type { HtmlToTextOptions } from "html-to-text";
import { lazily } from "../../base/lazy.ts";
import { CATALOG_LIMITS } from "../limits.ts";

const blocks = (...selectors: string[]) => selectors.map((selector) => ({ selector, format: "block" }));
const skipped = (...selectors: string[]) => selectors.map((selector) => ({ selector, format: "skip" }));

const OPTIONS: HtmlToTextOptions = {
  wordwrap: false,
  preserveNewlines: true,
  // Shop descriptions are fragments: there is no <body> to search for.
  baseElements: { selectors: [] },
  limits: { maxDepth: 200, ellipsis: "" },
  formatters: {
    cell: (element, walk, builder) => {
      walk(element.children, builder);
      builder.addInline(" ");
    },
  },
  selectors: [
    ...blocks("h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "li", "blockquote", "table", "tr", "dt", "dd", "hr"),
    ...skipped("img", "script", "style", "title", "iframe", "noscript", "svg"),
    { selector: "a", format: "inline" },
    { selector: "td", format: "cell" },
    { selector: "th", format: "cell" },
  ],
};

const converter = lazily<typeof import("html-to-text")>("html-to-text");
let convert: ((html: string) => string) | undefined;

function htmlToText(html: string): string {
  convert ??= converter().compile(OPTIONS);
  return convert(html);
}

/** A closing tag, or one that needs none. `size <M>` and `a < b` are text. */
const TAG = /<(?:\/[a-z][a-z\d:]*\s*>|(?:br|p|li|ul|hr|img|div|span|meta)[\s/>]|!--)/i;
const ENTITY = /&(?:#\d+|#x[\da-f]+|[a-z][a-z\d]+);/i;

const ATTRIBUTES = String.raw`(?: [\w-]+="[^"<>]*")* ?\/?`;
const PLAIN_BLOCK = new RegExp(String.raw`<\/?(?:p|br|div|ul|ol|li|h[1-6])${ATTRIBUTES}>`, "g");
const PLAIN_INLINE = new RegExp(String.raw`<\/?(?:span|strong|em|[abiu]|meta|img)${ATTRIBUTES}>`, "g");
const PLAIN_ENTITIES: Record<string, string> = { "&amp;": "&", "&nbsp;": "\u00a0", "&quot;": '"', "&#39;": "'" };
const PLAIN_ENTITY = /&(?:amp|nbsp|quot|#39);/g;
const NOT_PLAIN = /<|&(?!amp;|nbsp;|quot;|#39;|\s)/;

/** What a shop's editor writes needs no parser, which would take longer over it than the rest of the reading. */
function plainHtmlToText(html: string): string | undefined {
  const text = html.replace(PLAIN_BLOCK, "\n").replace(PLAIN_INLINE, "");
  if (NOT_PLAIN.test(text)) return undefined;
  return text
    .replace(/[ \t\f\u200b]{2,}|\u200b/g, " ")
    .replace(PLAIN_ENTITY, (entity) => PLAIN_ENTITIES[entity] ?? entity);
}

export function withoutMarkup(cell: string): string {
  if (cell.includes("<") && TAG.test(cell)) {
    const kept = cell.length > CATALOG_LIMITS.tags ? cell.split("<", CATALOG_LIMITS.tags + 1).join("<") : cell;
    const html = kept.replaceAll("\\n", "\n");
    return plainHtmlToText(html) ?? htmlToText(html);
  }
  return cell.includes("&") && ENTITY.test(cell) ? htmlToText(cell.replaceAll("<", "&lt;")) : cell;
}
