import type { AtRule, Declaration, Root, Rule } from "postcss";
import { messageOf } from "../../base/errors.ts";
import type { Engine } from "../layout/engine.ts";
import { camelCase } from "./document.ts";
import { AMOUNT, type CssDeclaration, lineOf, unquoted } from "./markup.ts";
import { isDynamic, type StyleSource } from "./source.ts";
import type { StyleProblem } from "./style.ts";

/* Takumi silently drops the CSS that it does not know. This finds such CSS, by asking Takumi where it can. */

/** They would change no picture in a browser either. */
const HARMLESS =
  /^(cursor|text-rendering|backface-visibility|will-change|pointer-events|(-webkit-)?user-select|-(webkit|moz-osx)-font-smoothing)$/;
const AT_RULES = ["media", "keyframes", "font-face", "supports", "layer", "charset"];
const PSEUDO =
  /^(root|empty|not|is|where|lang|before|after|(first|last|only)-(child|of-type)|nth-(last-)?(child|of-type))$/;
/** They would jump halfway through, where a browser moves them. */
const NOT_ANIMATED = /^(clip-path|background-image|font-weight|mask(-.*)?|object-position|--.*)$/;
const GENERIC_FAMILIES = ["serif", "sans-serif", "system-ui", "inherit", "initial", "unset"];

/** Every value that a custom property is given. */
type Variables = Map<string, string[]>;

export function variablesIn(declarations: CssDeclaration[], given: Record<string, string>): Variables {
  const variables: Variables = new Map(Object.entries(given).map(([name, value]) => [name, [value]]));
  for (const { prop, value } of declarations) {
    if (prop.startsWith("--") && !variables.get(prop)?.includes(value))
      variables.set(prop, [...(variables.get(prop) ?? []), value]);
  }
  return variables;
}

const INNERMOST_VAR = /var\(\s*(--[\w-]+)\s*(?:,((?:[^()]|\((?:[^()]|\([^()]*\))*\))*))?\)/;
const MOST_SUBSTITUTIONS = 50;

/** The value with the first or the last of each variable's values. A variable that has none is returned by name. */
function substituted(value: string, variables: Variables, which: 0 | -1): string | { unset: string } {
  let text = value;
  for (let count = 0; count < MOST_SUBSTITUTIONS; count++) {
    const [found, name = "", fallback] = INNERMOST_VAR.exec(text) ?? [];
    if (!found) break;
    const inner = variables.get(name)?.at(which) ?? fallback;
    if (inner === undefined) return { unset: name };
    text = text.replace(found, () => inner);
  }
  return text;
}

/** Why Takumi would drop this declaration, if it would. */
export async function declarationProblem(
  engine: Engine,
  { prop, value }: CssDeclaration,
  variables: Variables,
): Promise<string | undefined> {
  if (prop.startsWith("--") || HARMLESS.test(prop) || isDynamic(prop)) return undefined;
  const property = camelCase(prop);
  // Takumi refuses a nonsense value only for a property that it knows.
  if ((await engine.refusalOf(property, "] ]")) === undefined)
    return `unknown property ${prop}${prop.startsWith("transition") ? "; use an animation with @keyframes" : ", or one that cannot be drawn"}`;
  if (prop === "hyphens" && value === "auto") return "hyphens: auto is not supported; long words are hyphenated anyway";

  let refusal: string | undefined;
  for (const which of [0, -1] as const) {
    const whole = substituted(value, variables, which);
    if (typeof whole !== "string") return `${prop} reads ${whole.unset}, which is never set`;
    refusal = isDynamic(whole) ? undefined : await engine.refusalOf(property, whole);
    if (refusal === undefined) return undefined;
  }
  const [unknown] = /\b(clamp|min|max)\(/.exec(value) ?? [];
  if (unknown) return `unsupported value in ${prop}: ${unknown}) is not supported; use @media or data-fit`;
  const expected = /expected (a value of .{1,160}?)(; also|$)/.exec(messageOf(refusal))?.[1];
  return `unsupported value in ${prop}: ${value.slice(0, 80)}${expected ? ` (it takes ${expected})` : ""}`;
}

async function atRuleProblem(engine: Engine, rule: AtRule): Promise<string | undefined> {
  const { name, params } = rule;
  if (name === "keyframes") return unevenTransforms(rule);
  if (name === "import") return `@import ${params} is an address; put its CSS into the style`;
  if (!AT_RULES.includes(name)) return `@${name} is not supported`;
  if (name !== "media" || isDynamic(params)) return undefined;
  // A query that is not understood is false, and so is its opposite.
  for (const [feature] of params.matchAll(/\([^()]*\)/g)) {
    if (!(await engine.matches(`${feature}, not all and ${feature}`, { width: 1, height: 1 })))
      return `@media ${feature} is not supported`;
  }
  return undefined;
}

/** Takumi would take the percentage of the viewport, and not of the element. */
function mixedUnits(keyframes: AtRule): string | undefined {
  const kinds = new Map<string, Set<boolean>>();
  keyframes.walkDecls(/^(transform|translate)$/, ({ prop, value }) => {
    const amounts = [...(isDynamic(value) ? "" : value).matchAll(AMOUNT)];
    for (const [place, [, amount, unit]] of amounts.entries()) {
      if (Number(amount) !== 0)
        kinds.set(prop + place, (kinds.get(prop + place) ?? new Set<boolean>()).add(unit === "%"));
    }
  });
  const isMixed = [...kinds.values()].some(({ size }) => size > 1);
  return isMixed
    ? `@keyframes ${keyframes.params} moves between a length and a percentage; use one or the other`
    : undefined;
}

/** A browser blends any two transforms. Takumi blends only those with the same functions in the same order. */
function unevenTransforms(keyframes: AtRule): string | undefined {
  const lists: string[] = [];
  keyframes.walkDecls("transform", ({ value }) => {
    const functions = [...value.matchAll(/\b(translate|scale|rotate|skew|matrix)[XY]?\(/g)];
    if (!isDynamic(value)) lists.push(functions.map(([, name]) => `${name} `).join(""));
  });
  const longest = lists.reduce((one, other) => (other.length > one.length ? other : one), "");
  if (lists.every((list) => longest.startsWith(list))) return mixedUnits(keyframes);
  return `@keyframes ${keyframes.params} would jump; give each transform the same functions in the same order`;
}

async function selectorProblem(engine: Engine, { selector, parent }: Rule): Promise<string | undefined> {
  const pseudos = selector.replace(/\[.*?\]|\\./g, "").matchAll(/::?([\w-]+)/g);
  const unknown = [...pseudos].find(([, name = ""]) => !PSEUDO.test(name));
  if (unknown) return `the selector ${unknown[0]} is not supported`;
  const standsAlone = parent?.type === "root" || (parent as AtRule).name === "media";
  if (!standsAlone || isDynamic(selector) || (await engine.parses(selector))) return undefined;
  return `the selector ${selector} cannot be read`;
}

const isWithin = (declaration: Declaration, name: string) =>
  [declaration.parent, declaration.parent?.parent].some((up) => up?.type === "atrule" && (up as AtRule).name === name);

const asWritten = ({ prop, value, raws }: Declaration) => {
  const raw = `${raws.between}${raws.value?.raw}`;
  return { prop, value: isDynamic(raw) ? raw : value };
};

const ANIMATION_WORDS =
  /^(none|linear|ease(-in)?(-out)?|step-(start|end)|infinite|normal|reverse|alternate(-reverse)?|forwards|backwards|both|running|paused|inherit|initial|unset)$/;

function missingKeyframes({ prop, value }: CssDeclaration, keyframes: Set<string>) {
  if (!/^animation(-name)?$/.test(prop) || isDynamic(value) || [...keyframes].some(isDynamic)) return undefined;
  const words = value.replace(/[\w-]+\([^)]*\)+/g, "").split(/[\s,]+/);
  const name = words.find(
    (word) => /^[a-z_][\w-]*$/i.test(word) && !ANIMATION_WORDS.test(word) && !keyframes.has(word),
  );
  return name && `there is no @keyframes ${name}`;
}

function unknownFamily(engine: Engine, { prop, value }: Declaration): string | undefined {
  const list = prop === "font" ? /\d(?:px|r?em|v\w+|%)(?:\s*\/\s*\S+)?\s+(.*)/s.exec(value)?.[1] : value;
  if (!/^font(-family)?$/.test(prop) || !list || list.includes("(") || isDynamic(list)) return undefined;
  const family = unquoted((list.split(",")[0] ?? "").trim());
  const known = [...engine.families, ...GENERIC_FAMILIES].some((name) => name.toLowerCase() === family.toLowerCase());
  return known ? undefined : `the font ${family} is not bundled, in brand.font or in a @font-face, so another is drawn`;
}

function collect<Item>(roots: Root[], walk: (root: Root, add: (item: Item) => void) => unknown): Item[] {
  const items: Item[] = [];
  for (const root of roots) walk(root, (item) => void items.push(item));
  return items;
}

/** What would not be drawn as it is written. A note does not stop the style. */
export async function unsupportedCss(engine: Engine, { css }: StyleSource, given: Record<string, string>) {
  const roots = css.map(({ root }) => root);
  const firstLines = new Map(css.map(({ root, firstLine }) => [root, firstLine]));
  const declarations = collect<Declaration>(roots, (root, add) => root.walkDecls(add));
  const atRules = collect<AtRule>(roots, (root, add) => root.walkAtRules(add));
  const variables = variablesIn(declarations.map(asWritten), given);
  const keyframes = new Set(atRules.filter(({ name }) => name === "keyframes").map(({ params }) => params));

  const found = { problems: [] as StyleProblem[], notes: [] as StyleProblem[] };
  const report = (list: StyleProblem[], node: AtRule | Rule | Declaration, message: string | undefined) => {
    if (message) list.push({ line: lineOf(node, firstLines.get(node.root()) ?? 1), message });
  };
  for (const rule of atRules) report(found.problems, rule, await atRuleProblem(engine, rule));
  for (const rule of collect<Rule>(roots, (root, add) => root.walkRules(add)))
    report(found.problems, rule, await selectorProblem(engine, rule));
  for (const declaration of declarations.filter((each) => !isWithin(each, "font-face"))) {
    const written = asWritten(declaration);
    const jumps = isWithin(declaration, "keyframes") && NOT_ANIMATED.test(written.prop);
    const problem =
      (await declarationProblem(engine, written, variables)) ??
      (jumps ? `${written.prop} cannot be animated; animate transform or opacity` : undefined) ??
      missingKeyframes(written, keyframes);
    report(found.problems, declaration, problem);
    report(found.notes, declaration, unknownFamily(engine, declaration));
  }
  return found;
}
