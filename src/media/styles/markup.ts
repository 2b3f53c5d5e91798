import { type ChildNode, type Element, isTag } from "domhandler";
import { parseDocument } from "htmlparser2";
import postcss, { CssSyntaxError, type Node, type Root } from "postcss";
import { BadStyle, STYLE_LIMITS } from "./style.ts";

/** They only wrap the scenes, in a style that was saved as a whole page. */
const WRAPPERS = ["html", "head", "body"];

interface Markup {
  /** What stands at the top level. */
  top: ChildNode[];
  /** Every element, in the file's order. */
  elements: Element[];
}

export function parseMarkup(html: string): Markup {
  const { children } = parseDocument(html, { withStartIndices: true });
  const elements: Element[] = [];
  const visit = (nodes: ChildNode[], depth: number) => {
    for (const node of nodes.filter(isTag)) {
      if (depth > STYLE_LIMITS.depth)
        throw new BadStyle(`its elements are nested more than ${STYLE_LIMITS.depth} deep, the limit`);
      if (elements.push(node) > STYLE_LIMITS.elements)
        throw new BadStyle(`it has more than ${STYLE_LIMITS.elements.toLocaleString("en-US")} elements, the limit`);
      visit(node.children, depth + 1);
    }
  };
  visit(children, 1);
  const unwrap = (node: ChildNode): ChildNode[] =>
    isTag(node) && WRAPPERS.includes(node.name) ? node.children.flatMap(unwrap) : [node];
  return { top: children.flatMap(unwrap), elements };
}

/** A stylesheet, or the declarations of a `style` attribute. `firstLine` is where it starts in the file. */
export function parseCss(css: string, firstLine?: number): Root {
  try {
    // With `prev`, postcss would open the file that a source map comment names.
    return postcss.parse(css, { map: { prev: false } });
  } catch (error) {
    if (!(error instanceof CssSyntaxError)) throw error;
    throw new BadStyle(`the CSS cannot be read (${error.reason})`, firstLine && firstLine + (error.line ?? 1) - 1);
  }
}

export interface CssDeclaration {
  prop: string;
  value: string;
}

/** A number in a CSS value, and its unit. */
export const AMOUNT = /(?<![\w.#-])(-?[\d.]+)([a-z%]*)/g;

/** The node's line in the style's file. `firstLine` is where its CSS starts. */
export function lineOf({ source }: Node, firstLine: number): number {
  return firstLine + (source?.start?.line ?? 1) - 1;
}

export function unquoted(value: string): string {
  return value.replace(/^["']|["']$/g, "");
}

const URL_FUNCTION = /url\(\s*(?:"([^"]*)"|'([^']*)'|([^\s()][^()]*))/gi;

export function urlsIn(value: string): string[] {
  return [...value.matchAll(URL_FUNCTION)].map(([, double, single, bare]) => double ?? single ?? bare?.trim() ?? "");
}

/** Whether a `src` or `url()` carries its content, or points into the same drawing. */
export function isSelfContained(reference: string): boolean {
  return /^(data:|#)/i.test(reference);
}
