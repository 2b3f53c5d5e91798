import type { Declarations, Node } from "@takumi-rs/helpers";
import type { AtRule, Declaration, Root } from "postcss";
import { oncePerKey } from "../../base/memoize.ts";
import type { Size } from "../frame.ts";
import { camelCase, kebabCase } from "../styles/document.ts";
import { type CssDeclaration, parseCss } from "../styles/markup.ts";
import type { Engine } from "./engine.ts";
import { mendKeyframes, ownValues, SMOOTH_EDGES, smoothTurnedEdges, turns } from "./mending.ts";

/** Gives what stands in a declaration's place. */
export type Rewrite = (declaration: CssDeclaration) => CssDeclaration[];

export interface Stylesheet {
  css: string;
  /** All of them, also those of `style` attributes. */
  declarations: CssDeclaration[];
  /** The properties that some keyframe sets. */
  animated: Set<string>;
  /** With each declaration rewritten. It is worked out once for each function. */
  changedBy(rewrite: Rewrite): Stylesheet;
  followedBy(css: string): Stylesheet;
  /** Whether keyframes give a place or a size as a percentage. */
  animatesPercentages: boolean;
}

/** In a layer, so that any rule of the style wins over it. */
const BASE = `@layer base {
  html { font-family: var(--font-text); font-synthesis-weight: none; color: var(--on-background) }
  html { background: var(--background) }
  body > section { position: absolute; left: 0; top: 0; width: 100%; height: 100%; box-sizing: border-box }
  [data-fit] { --fit: 1 }
  [data-photo] { position: relative; isolation: isolate }
}`;

export function inlineDeclarations({ style = {} }: Node): CssDeclaration[] {
  return Object.entries(style).map(([property, value]) => ({ prop: kebabCase(property), value: String(value) }));
}

export function inlineStyle(declarations: CssDeclaration[]): Declarations {
  return Object.fromEntries(declarations.map(({ prop, value }) => [camelCase(prop), value]));
}

/** The element with no animation, opaque, and where it is laid out. */
export function motionless(node: Node): Node {
  const own = inlineStyle(inlineDeclarations(node).filter(({ prop }) => !prop.startsWith("animation")));
  const still = {
    animationName: "no-such-keyframes",
    opacity: 1,
    transform: "none",
    translate: "0 0",
    scale: "1",
    rotate: "0deg",
  };
  return { ...node, style: { ...own, ...still } };
}

function inPixels(value: string, { width, height }: Size): string {
  const units = { w: width, h: height, min: Math.min(width, height), max: Math.max(width, height) };
  return value.replace(
    /url\([^)]*\)|"[^"]*"|'[^']*'|--[\w-]+|(?<![\d.])([\d.]+)[dsl]?v(w|h|min|max)\b/gi,
    (whole, amount?: string, unit?: string) =>
      amount ? `${(Number(amount) * units[unit?.toLowerCase() as "w"]) / 100}px` : whole,
  );
}

/**
 * Joins a style's CSS, and settles all that depends on the viewport, here and in the nodes' own styles. A part of
 * the frame can then be drawn by itself, in a viewport of that part's size.
 */
export async function resolveStylesheet(
  engine: Engine,
  { css, nodes }: { css: Root[]; nodes: Node[] },
  variables: Record<string, string>,
  frame: Size,
): Promise<Stylesheet> {
  const given = Object.entries(variables).map(([name, value]) => `${name}: ${value};`);
  const root = parseCss(`${BASE} @layer base { html { ${given.join(" ")} } }`).append(...css.map((each) => each.nodes));
  const queries: AtRule[] = [];
  root.walkAtRules((rule) => {
    if (rule.name === "media") queries.push(rule);
    if (rule.name === "font-face") rule.remove();
  });
  for (const rule of queries) {
    if (await engine.matches(rule.params, frame)) rule.replaceWith(rule.nodes ?? []);
    else rule.remove();
  }

  const ownNames = mendKeyframes(root);
  smoothTurnedEdges(root);
  const declarations: CssDeclaration[] = [];
  const animated = new Set<string>();
  let animatesPercentages = false;
  root.walkDecls((declaration) => {
    declaration.value = inPixels(declaration.value, frame);
    if (!declaration.prop.startsWith("--")) declaration.prop = declaration.prop.toLowerCase();
    declarations.push({ prop: declaration.prop, value: declaration.value });
  });
  root.walkAtRules("keyframes", (rule) =>
    rule.walkDecls(({ prop, value }) => {
      animated.add(prop);
      animatesPercentages ||= /^(left|right|top|bottom|width|height)$/.test(prop) && value.includes("%");
    }),
  );
  for (const node of nodes.filter(({ style }) => style)) {
    const own = inlineDeclarations(node).map(({ prop, value }) => ({ prop, value: inPixels(value, frame) }));
    node.style = inlineStyle([...own, ...own.flatMap((each) => ownValues(each, ownNames))]);
    if (own.some(turns)) node.preset = { ...node.preset, borderRadius: SMOOTH_EDGES };
    declarations.push(...own);
  }

  return stylesheetOf(root, { declarations, animated, animatesPercentages });
}

function stylesheetOf(
  root: Root,
  facts: Pick<Stylesheet, "declarations" | "animated" | "animatesPercentages">,
): Stylesheet {
  const made = new Map<Rewrite, Stylesheet>();
  const changedBy = (rewrite: Rewrite) => {
    const known = made.get(rewrite);
    if (known) return known;
    const copy = root.clone();
    const all: Declaration[] = [];
    copy.walkDecls((declaration) => void all.push(declaration));
    for (const each of all) each.replaceWith(rewrite(each).map(({ prop, value }) => each.clone({ prop, value })));
    const changed = stylesheetOf(copy, facts);
    made.set(rewrite, changed);
    return changed;
  };
  return {
    ...facts,
    css: root.toString(),
    changedBy,
    followedBy: oncePerKey((css) => stylesheetOf(root.clone().append(css), facts)),
  };
}
