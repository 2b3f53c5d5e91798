import type { Declarations, Node } from "@takumi-rs/helpers";
import type { AtRule, Declaration, Root, Rule } from "postcss";
import { oncePerKey } from "../../base/memoize.ts";
import type { Size } from "../frame.ts";
import { camelCase, kebabCase } from "../styles/document.ts";
import { parseCss } from "../styles/markup.ts";
import type { Engine } from "./engine.ts";

export interface CssDeclaration {
  prop: string;
  value: string;
}

/** Gives what stands in a declaration's place. */
export type Rewrite = (declaration: CssDeclaration) => CssDeclaration[];

export interface Stylesheet {
  css: string;
  /** All of them, also those of `style` attributes. */
  declarations: CssDeclaration[];
  /** The properties that some keyframe sets. */
  animated: Set<string>;
  /** The CSS with each declaration rewritten. It is worked out once for each function. */
  rewritten(rewrite: Rewrite): string;
  followedBy(css: string): Stylesheet;
}

/** In a layer, so that any rule of the style wins over it. */
const BASE = `@layer base {
  html { font-family: var(--font-text); font-synthesis-weight: none; color: var(--on-background) }
  html { background: var(--background) }
  body > section { position: absolute; left: 0; top: 0; width: 100%; height: 100%; box-sizing: border-box }
  [data-fit] { --fit: 1 }
  [data-photo] { position: relative; isolation: isolate }
  *, *::before, *::after { --own-translate: 0 0 }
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
    /url\([^)]*\)|"[^"]*"|'[^']*'|--[\w-]+|(\d*\.?\d+)[dsl]?v(w|h|min|max)\b/gi,
    (whole, amount?: string, unit?: string) =>
      amount ? `${(Number(amount) * units[unit?.toLowerCase() as "w"]) / 100}px` : whole,
  );
}

/** Takumi jumps where keyframes leave `translate` to the element at one end, so that end is written out. */
function completeTranslations(root: Root): void {
  const moving = new Map<AtRule, string[]>();
  root.walkDecls("translate", (declaration) => {
    if (declaration.value === "none") declaration.value = "0 0";
    const [step, keyframes] = [declaration.parent as Rule, declaration.parent?.parent as AtRule];
    if (keyframes.name === "keyframes") moving.set(keyframes, [...(moving.get(keyframes) ?? []), ...step.selectors]);
    else declaration.cloneBefore({ prop: "--own-translate" });
  });
  for (const [keyframes, steps] of moving) {
    const open = [
      ["from", "0%"],
      ["to", "100%"],
    ].filter((names) => !names.some((name) => steps.includes(name)));
    for (const [end] of open) keyframes.append(`${end} { translate: var(--own-translate) }`);
  }
}

/**
 * Joins a style's sheets, and settles all that depends on the viewport, here and in the nodes' own styles. A part of
 * the frame can then be drawn by itself, in a viewport of that part's size.
 */
export async function resolveStylesheet(
  engine: Engine,
  { sheets, nodes }: { sheets: Root[]; nodes: Node[] },
  variables: Record<string, string>,
  frame: Size,
): Promise<Stylesheet> {
  const given = Object.entries(variables).map(([name, value]) => `${name}: ${value};`);
  const root = parseCss(`${BASE} @layer base { html { ${given.join(" ")} } }`).append(...sheets.map((s) => s.nodes));
  const queries: AtRule[] = [];
  root.walkAtRules((rule) => {
    if (rule.name === "media") queries.push(rule);
    if (rule.name === "font-face") rule.remove();
  });
  for (const rule of queries) {
    if (await engine.matches(rule.params, frame)) rule.replaceWith(rule.nodes ?? []);
    else rule.remove();
  }

  completeTranslations(root);
  const declarations: CssDeclaration[] = [];
  const animated = new Set<string>();
  root.walkDecls((declaration) => {
    declaration.value = inPixels(declaration.value, frame);
    if (!declaration.prop.startsWith("--")) declaration.prop = declaration.prop.toLowerCase();
    declarations.push({ prop: declaration.prop, value: declaration.value });
  });
  root.walkAtRules("keyframes", (rule) => rule.walkDecls(({ prop }) => void animated.add(prop)));
  for (const node of nodes.filter(({ style }) => style)) {
    const own = inlineDeclarations(node).map(({ prop, value }) => ({ prop, value: inPixels(value, frame) }));
    node.style = inlineStyle(own);
    declarations.push(...own);
  }

  return stylesheetOf(root, { declarations, animated });
}

function stylesheetOf(root: Root, facts: Pick<Stylesheet, "declarations" | "animated">): Stylesheet {
  const made = new Map<Rewrite, string>();
  const rewrittenBy = (rewrite: Rewrite) => {
    const copy = root.clone();
    const all: Declaration[] = [];
    copy.walkDecls((declaration) => void all.push(declaration));
    for (const each of all) each.replaceWith(rewrite(each).map(({ prop, value }) => each.clone({ prop, value })));
    return copy.toString();
  };
  return {
    ...facts,
    css: root.toString(),
    rewritten(rewrite) {
      if (!made.has(rewrite)) made.set(rewrite, rewrittenBy(rewrite));
      return made.get(rewrite) as string;
    },
    followedBy: oncePerKey((css) => stylesheetOf(root.clone().append(css), facts)),
  };
}
