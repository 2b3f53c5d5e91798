import type { MeasuredNode, Node } from "@takumi-rs/core";
import { childrenOf, hasAttribute, nodesIn } from "../styles/document.ts";
import type { Sheet } from "./sheet.ts";
import { inlineDeclarations, inlineStyle, type Rewrite } from "./stylesheet.ts";

/*
 * Takumi's `measure` gives boxes and text runs, but not their elements, opacity, padding or clipping. A probe is the
 * same tree with its CSS rewritten, so that Takumi's own cascade reports such a fact as a size or a transform. It has
 * the same boxes in the same order.
 */

/** What holds for a box at all times. */
export interface Traits {
  clips: boolean;
  /** It is not meant to stay within its parent. */
  isFloating: boolean;
  isPositioned: boolean;
  /** Its element, if that is an image or has one of `LOCATED`. */
  element?: Node;
  /** The printed texts whose runs it holds. */
  texts: Node[];
  /** Where its runs are measured from: its left and top padding and border. */
  contentOffset: { x: number; y: number };
  children: Traits[];
}

const LOCATED = ["data-product", "data-photo", "data-fit"];

const MOVES = /^(transform|translate|rotate|scale|offset)(-|$)/;
/** Primes, so that a product of them tells which hold. */
const [CLIPS, FLOATS, RELATIVE] = [2, 3, 5];
const POSITIONS: Record<string, number> = { absolute: FLOATS, fixed: FLOATS, relative: RELATIVE };
const [DEGREES_PER_ELEMENT, HEIGHT] = [0.1, 10_000];

const withoutAnimation: Rewrite = ({ prop, value }) => (/^animation(-|$)/.test(prop) ? [] : [{ prop, value }]);

const traitsAsScale: Rewrite = ({ prop, value }) => {
  if (prop.startsWith("overflow") && prop !== "overflow-wrap")
    return [{ prop: "scale", value: String(value === "visible" ? 1 : CLIPS) }];
  if (prop === "position")
    return [
      { prop, value },
      { prop: "transform", value: `scale(${POSITIONS[value] ?? 1})` },
    ];
  return MOVES.test(prop) || /line-clamp$|^max-lines$/.test(prop) ? [] : withoutAnimation({ prop, value });
};

/** Every box gets one size, so that what it has beyond that is its left and top padding and border. */
function uniformBoxes(width: number): string {
  const size = `box-sizing: content-box; width: ${width}px; height: ${HEIGHT}px; flex: none; aspect-ratio: auto;
    min-width: 0; min-height: 0; max-width: none; max-height: none; white-space: nowrap; text-overflow: clip;
    padding-right: 0; padding-bottom: 0; border-right-width: 0; border-bottom-width: 0;`;
  return `*, *::before, *::after { ${size.replaceAll(";", " !important;")} }`;
}

function rewriteTree(node: Node, rewrite: Rewrite, change: (copy: Node, original: Node) => void = () => {}): Node {
  const copy = { ...node, style: inlineStyle(inlineDeclarations(node).flatMap(rewrite)) };
  if (copy.type === "container") copy.children = childrenOf(node).map((child) => rewriteTree(child, rewrite, change));
  change(copy, node);
  return copy;
}

const scaleOf = ({ transform: [a, b] }: MeasuredNode) => Math.hypot(a, b);
const degreesOf = ({ transform: [a, b] }: MeasuredNode) => (Math.atan2(b, a) * 180) / Math.PI;

export async function probeTraits({ engine, stylesheet, view, root, printed }: Sheet): Promise<Traits> {
  const [texts, elements]: [Node[], Node[]] = [[], []];
  const tree = rewriteTree(root, traitsAsScale, (copy, node) => {
    if (copy.type === "text" && printed.has(node)) copy.text = `\u2066#${texts.push(node) - 1}#\u2069`;
    if (node.type === "image" || LOCATED.some((name) => hasAttribute(node, name)))
      copy.style = { ...copy.style, rotate: `${elements.push(node) * DEGREES_PER_ELEMENT}deg` };
  });
  const css = [stylesheet.changedBy(traitsAsScale).css, uniformBoxes(view.width)];

  const traitsOf = (box: MeasuredNode, parent = box): Traits => {
    const factor = Math.round(scaleOf(box) / scaleOf(parent));
    const turn = (degreesOf(box) - degreesOf(parent) + 360) % 360;
    const numbers = box.runs
      .map(({ text }) => text)
      .join("")
      .matchAll(/#(\d+)#/g);
    return {
      clips: factor % CLIPS === 0,
      isFloating: factor % FLOATS === 0,
      isPositioned: factor % FLOATS === 0 || factor % RELATIVE === 0,
      element: elements[Math.round(turn / DEGREES_PER_ELEMENT) - 1],
      texts: [...numbers].flatMap(([, number]) => texts[Number(number)] ?? []),
      contentOffset: { x: Math.max(0, box.width - view.width), y: Math.max(0, box.height - HEIGHT) },
      children: box.children.map((child) => traitsOf(child, box)),
    };
  };
  return traitsOf(await engine.measure(tree, { ...view, css }));
}

export function measureAtRest({ engine, stylesheet, view, root }: Sheet): Promise<MeasuredNode> {
  return engine.measure(rewriteTree(root, withoutAnimation), {
    ...view,
    css: [stylesheet.changedBy(withoutAnimation).css],
  });
}

const ONE_EM_HIGH = `*::before, *::after { content: none !important }
  * { display: block !important; height: 1em !important; min-height: 0 !important; max-height: none !important;
    padding: 0 !important; border-width: 0 !important; list-style: none !important }`;

/** Takumi 2.17 applies a font size in em or % twice to an element that has an animation. So each is set in pixels. */
export async function pinFontSizes({ engine, stylesheet, view, root }: Sheet): Promise<void> {
  const elementsIn = (node: Node) => childrenOf(node).filter(({ tagName }) => tagName && tagName !== "br");
  const tree = rewriteTree(root, withoutAnimation, (copy) => {
    if (copy.type === "container") copy.children = elementsIn(copy);
  });
  const pin = (node: Node, box: MeasuredNode, inherited: number) => {
    if (box.height !== inherited) node.style = { ...node.style, fontSize: `${box.height}px` };
    const elements = elementsIn(node);
    if (elements.length !== box.children.length) return;
    for (const [index, child] of elements.entries()) pin(child, box.children[index] as MeasuredNode, box.height);
  };
  pin(
    root,
    await engine.measure(tree, { ...view, css: [stylesheet.changedBy(withoutAnimation).css, ONE_EM_HIGH] }),
    16,
  );
}

/** An inline element has no box to scale, so its opacity shows in the size of its letters. */
const opacityAsScale: Rewrite = ({ prop, value }) => {
  if (prop === "visibility") return [{ prop: "transform", value: `scale(${value === "hidden" ? 0 : 1})` }];
  if (prop !== "opacity") return MOVES.test(prop) || /^(font|font-size|text-fit)$/.test(prop) ? [] : [{ prop, value }];
  const share = Number(value);
  return [
    { prop: "scale", value },
    { prop: "font-size", value: Number.isNaN(share) ? `calc(50% + 50% * ${value})` : `${50 + 50 * share}%` },
  ];
};

/** Gives a function that measures the tree so that `opacityOf` each box is what it has at that time, with its parents'. */
export function opacityProbe({ engine, stylesheet, view, root }: Sheet): (timeMs: number) => Promise<MeasuredNode> {
  const tree = rewriteTree(root, opacityAsScale);
  const css = [
    stylesheet.changedBy(opacityAsScale).css,
    "html { font-size: 100px } * { white-space: nowrap !important }",
  ];
  let constant: Promise<MeasuredNode> | undefined;
  return (timeMs) => {
    if (stylesheet.animated.has("opacity") || stylesheet.animated.has("visibility"))
      return engine.measure(tree, { ...view, images: [], css, timeMs });
    constant ??= engine.measure(tree, { ...view, css });
    return constant;
  };
}

export const opacityOf = scaleOf;

const INLINE_BOX = /^inline-(block|flex|grid)$/;

const asPlainInline: Rewrite = ({ prop, value }) => [
  { prop, value: prop === "display" && INLINE_BOX.test(value) ? "inline" : value },
];

/** Takumi's `measure` tells nothing of what lies in a box within a line, nor of how that box moves. */
export function hasInlineBoxes({ stylesheet, root }: Sheet, located: Set<Node | undefined>): boolean {
  const isLost = (node: Node) => node.type === "image" && !located.has(node);
  return (
    stylesheet.declarations.some(({ prop, value }) => prop === "display" && INLINE_BOX.test(value)) ||
    nodesIn(root).some(isLost)
  );
}

/** The sheet with such boxes dissolved into their lines, where their text is measured at about the same place. */
export function withoutInlineBoxes(sheet: Sheet): Sheet {
  const visit = (node: Node): Node =>
    node.type === "container"
      ? {
          ...node,
          style: inlineStyle(inlineDeclarations(node).flatMap(asPlainInline)),
          children: childrenOf(node).map(visit),
        }
      : node;
  return { ...sheet, root: visit(sheet.root), stylesheet: sheet.stylesheet.changedBy(asPlainInline) };
}
