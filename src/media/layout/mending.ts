import type { AtRule, Declaration, Root, Rule } from "postcss";
import { AMOUNT, type CssDeclaration } from "../styles/markup.ts";

/* Rewrites ordinary CSS that Takumi 2.17 would draw otherwise than a browser does. */

const FUNCTION = /[a-zA-Z]+\([^()]*\)/g;
const ENDS = [
  ["from", "0%"],
  ["to", "100%"],
];
const TURNS = /rotate|skew/;

function keyframesOf({ parent }: Declaration): AtRule | undefined {
  const rule = parent?.parent as AtRule | undefined;
  return rule?.name === "keyframes" ? rule : undefined;
}

/** The same functions and units, doing nothing. */
function identityOf(value: string): string {
  const neutral = (text: string) =>
    text.replace(AMOUNT, (_, _amount, unit) => (text.startsWith("scale") ? "1" : `0${unit}`));
  return value.match(FUNCTION)?.map(neutral).join(" ") ?? neutral(value);
}

/** Between a length and a percentage Takumi takes the percentage of the viewport, even where the length is 0. */
function matchZeros(steps: Declaration[]): void {
  const isPercentage = steps.map(({ value }) => [...value.matchAll(AMOUNT)].map(([, , unit]) => unit === "%"));
  for (const step of steps) {
    let place = -1;
    step.value = step.value.replace(AMOUNT, (whole, amount) => {
      place++;
      return Number(amount) === 0 && isPercentage.some((percentages) => percentages[place]) ? "0%" : whole;
    });
  }
}

/** Spells out `none`, and the functions that a shorter transform leaves out. */
function matchShapes(steps: Declaration[]): string {
  const longest = steps.reduce(
    (one, other) =>
      other.value !== "none" && other.value.split("(").length > one.split("(").length ? other.value : one,
    steps.find(({ value }) => value !== "none")?.value ?? "none",
  );
  const identity = identityOf(longest);
  for (const step of steps) {
    const rest = identity.match(FUNCTION)?.slice(step.value.match(FUNCTION)?.length ?? 0) ?? [];
    step.value = step.value === "none" ? identity : [step.value, ...rest].join(" ");
  }
  return identity;
}

/**
 * Where keyframes leave one end to the element, Takumi jumps for `translate` and misreads percentages. So that end is
 * written out, as a custom property that holds the element's own value. Gives those properties, by what they stand for.
 */
export function mendKeyframes(root: Root): Map<string, string[]> {
  const own = new Map<string, string[]>();
  const [inPercentages, inLengths] = [new Set<string>(), new Set<string>()];
  const defaults: string[] = [];
  root.walkAtRules("keyframes", (keyframes) => {
    const byProperty = new Map<string, Declaration[]>();
    keyframes.walkDecls((step) => void byProperty.set(step.prop, [...(byProperty.get(step.prop) ?? []), step]));
    for (const [prop, steps] of byProperty) {
      const hasPercentages = steps.some(({ value }) => value.includes("%"));
      (hasPercentages ? inPercentages : inLengths).add(prop);
      const isPlain = !steps.some(({ value }) => /(var|calc|matrix)\(/.test(value));
      if (isPlain && hasPercentages && !/color|background|shadow|filter/.test(prop)) matchZeros(steps);
      if (prop !== "translate" && !(prop === "transform" && hasPercentages && isPlain)) continue;
      const identity = isPlain ? matchShapes(steps) : "0 0";
      const name = `--own-${prop}-${defaults.length}`;
      defaults.push(`${name}: ${identity};`);
      own.set(prop, [...(own.get(prop) ?? []), name]);
      const given = steps.flatMap(({ parent }) => (parent as Rule).selectors);
      for (const [end] of ENDS.filter((names) => !names.some((each) => given.includes(each))))
        keyframes.append(`${end} { ${prop}: var(${name}) }`);
    }
  });
  root.walkDecls((declaration) => {
    const { prop, value } = declaration;
    if (keyframesOf(declaration)) return;
    if (
      /^0(px)?$/.test(value) &&
      /^(left|right|top|bottom|width)$/.test(prop) &&
      inPercentages.has(prop) &&
      !inLengths.has(prop)
    )
      declaration.value = "0%";
    for (const copy of ownValues(declaration, own)) declaration.cloneBefore(copy);
  });
  root.append(`@layer base { *, *::before, *::after { ${defaults.join(" ")} } }`);
  return own;
}

export function ownValues({ prop, value }: CssDeclaration, own: Map<string, string[]>): CssDeclaration[] {
  return value === "none" ? [] : (own.get(prop) ?? []).map((name) => ({ prop: name, value }));
}

export const SMOOTH_EDGES = "0.01px";

export function turns({ prop, value }: CssDeclaration): boolean {
  return prop === "rotate" || (prop === "transform" && TURNS.test(value));
}

/** Takumi smooths a turned box's edges only if it has round corners, so what turns gets some that cannot be seen. */
export function smoothTurnedEdges(root: Root): void {
  const [turning, selectors] = [new Set<string>(), new Set<string>()];
  root.walkDecls((step) => {
    const keyframes = keyframesOf(step);
    if (keyframes && turns(step)) turning.add(keyframes.params);
  });
  root.walkDecls((declaration) => {
    const { prop, value, parent } = declaration;
    const isAnimated = prop.startsWith("animation") && value.split(/[\s,]+/).some((name) => turning.has(name));
    if (keyframesOf(declaration) || parent?.type !== "rule" || !(isAnimated || turns(declaration))) return;
    for (const selector of (parent as Rule).selectors) selectors.add(selector);
  });
  const rules = [...selectors].map((selector) => `${selector} { border-radius: ${SMOOTH_EDGES} }`);
  root.append(`@layer base { ${rules.join(" ")} }`);
}
