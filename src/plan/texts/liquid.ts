import Big from "big.js";
import {
  Context,
  defaultOperators,
  Liquid,
  Output,
  Tokenizer,
  TypeGuards,
  toValue,
  toValueSync,
  Value,
} from "liquidjs";
import { messageOf, Refusal } from "../../base/errors.ts";
import { guardSums, NO_NUMBER } from "../../base/sums.ts";
import type { ProductView } from "../locale.ts";
import { DECIMAL, formatMoney } from "./money.ts";
import { countCalls, countRanges, countSource, withinWorkLimit } from "./work-limit.ts";

export interface Scope {
  product: ProductView;
  locale: string;
  aspect_ratio?: string;
  variant?: Record<string, string | string[]>;
  copy?: Record<string, string | string[]>;
}

/** A variable as written: `product.name` is ["product", "name"]. A computed step is null. */
export type VariablePath = (string | null)[];

export interface Compiled<Result> {
  variables: VariablePath[];
  /** Names that it gives a value to. */
  assigned: string[];
  run(scope: Scope): Result;
  /** For a text that is one `{{ … }}` and nothing else: its items, where that gives a list. */
  items?(scope: Scope): string[] | undefined;
}

export class UnknownCurrency extends Error {}

// No loops and no files.
const TAGS = ["assign", "if", "unless", "case", "comment", "#", "raw", "echo", "liquid"];
// The clock and chance would buy a new clip on every import; *_exp filters hide variables from analysis.
const WITHHELD_FILTER = /^date|^sample$|_exp$/;
const MAX_RENDERED_LENGTH = 100_000;

function decimalOf(value: unknown): Big | undefined {
  const isDecimal = Number.isFinite(value) || (typeof value === "string" && DECIMAL.test(value));
  return isDecimal ? new Big(value as string | number) : undefined;
}

/** Prices and cells are text, and Liquid would put "9.00" above "10.00" and a missing price below both. */
function ordering(holds: (order: number) => boolean) {
  return (left: unknown, right: unknown) => {
    const [a, b] = [decimalOf(left), decimalOf(right)];
    if (a && b) return holds(a.cmp(b));
    if (left === NO_NUMBER || right === NO_NUMBER) return false;
    if (a || b || !left || !right || typeof left !== "string" || typeof right !== "string") return false;
    return holds(Number(left > right) - Number(left < right));
  };
}

function equal(left: unknown, right: unknown, context: Context): boolean {
  // Two texts stay texts: the id "007" is not "7".
  const [a, b] = typeof left === "number" || typeof right === "number" ? [decimalOf(left), decimalOf(right)] : [];
  if (a && b) return a.eq(b);
  const liquidEqual = defaultOperators["=="] as (left: unknown, right: unknown, context: Context) => boolean;
  return toValueSync(liquidEqual(left, right, context));
}

const RUNNING_LISTS = new WeakSet<object>();

/** The list for use amid other text, where Liquid would run its items together. */
export function withCommas(items: string[]): string[] {
  RUNNING_LISTS.add(items);
  return items;
}

const engine = new Liquid({
  outputEscape: (value) => (RUNNING_LISTS.has(value) ? value.join(", ") : value),
  strictFilters: true,
  strictVariables: true,
  lenientIf: true,
  // An empty cell is false: `if product.brand` means those that have one.
  jsTruthy: true,
  memoryLimit: 2_000_000,
  locale: "en",
  operators: {
    ...defaultOperators,
    "==": equal,
    "!=": (left: unknown, right: unknown, context: Context) => !equal(left, right, context),
    ">": ordering((order) => order > 0),
    ">=": ordering((order) => order >= 0),
    "<": ordering((order) => order < 0),
    "<=": ordering((order) => order <= 0),
  },
});

for (const tag of Object.keys(engine.tags).filter((name) => !TAGS.includes(name))) {
  engine.registerTag(tag, {
    parse() {
      throw new Error(`{% ${tag} %} is not available: a plan may use assign, if, unless and case`);
    },
    render() {},
  });
}
for (const filter of Object.keys(engine.filters).filter((name) => WITHHELD_FILTER.test(name))) {
  engine.unregisterFilter(filter);
}

guardSums(engine, { strict: true });

engine.registerFilter("money", function (input: unknown) {
  const amount = toValue(input);
  if (amount === null || amount === undefined || amount === "") return "";
  if (amount === NO_NUMBER) return NO_NUMBER;
  if (!decimalOf(amount)) throw new Error(`money needs a number, not "${String(amount).slice(0, 40)}"`);
  const { product, locale } = this.context.environments as Scope;
  if (product.currency === null) throw new UnknownCurrency("the price has no currency");
  return formatMoney(amount as string | number, product.currency, locale);
});

countCalls(engine);

function evaluateWithinLimit<Result>(source: string, scope: Scope, evaluate: (context: Context) => Result): Result {
  return withinWorkLimit(scope.product, 1, () => {
    const context = new Context(scope, engine.options, { sync: true }, { liquid: engine });
    countSource(source);
    countRanges(context.memoryLimit);
    return evaluate(context);
  });
}

function namesUsedBy(source: string): Pick<Compiled<unknown>, "variables" | "assigned"> {
  const { globals, locals } = engine.parseAndAnalyzeSync(source);
  const variables = Object.values(globals)
    .flat()
    .map(({ segments }) => segments.map((step) => (typeof step === "object" ? null : String(step))));
  return { variables, assigned: Object.keys(locals) };
}

export function holdsLiquid(source: string): boolean {
  return /\{[{%]/.test(source);
}

/** Throws where the source is not Liquid that a plan may use. */
export function compileText(source: string): Compiled<string> {
  if (!holdsLiquid(source)) {
    const text = source.normalize();
    return { variables: [], assigned: [], run: () => text };
  }
  const parsed = engine.parse(source);
  const run = (scope: Scope) => {
    const text: string = evaluateWithinLimit(source, scope, (context) => engine.renderSync(parsed, context));
    if (text.length > MAX_RENDERED_LENGTH) throw new Error(`the text is over ${MAX_RENDERED_LENGTH} characters`);
    // One spelling for each text, since it is part of an id.
    return text.normalize();
  };
  const [only, ...others] = engine.parse(source.trim());
  const items = (scope: Scope) => {
    const value = evaluateWithinLimit(source, scope, (context) =>
      toValue(toValueSync((only as Output).value.value(context))),
    );
    return Array.isArray(value) ? value.map((item) => String(item ?? "").normalize()) : undefined;
  };
  const names = namesUsedBy(source);
  const readsList = names.variables.some(([root, field]) => root === "copy" || field === "bullets");
  const mayBeList =
    only instanceof Output &&
    others.length === 0 &&
    (readsList || only.value.filters.some(({ name }) => name === "split"));
  return { ...names, run, ...(mayBeList && { items }) };
}

/** Throws where the source is not one whole condition. */
export function compileCondition(source: string): Compiled<boolean> {
  const tokenizer = new Tokenizer(source, engine.options.operators);
  const { postfix } = tokenizer.readExpression();
  const joins = postfix.filter((token) => TypeGuards.isOperatorToken(token) && token.operator !== "not").length;
  const operands = postfix.filter((token) => !TypeGuards.isOperatorToken(token)).length;
  // Liquid stops quietly at what it cannot read, so `product.price = 10` would select everything.
  if (tokenizer.remaining().trim() !== "" || operands !== joins + 1) {
    throw new Error('must be a condition without braces, such as product.price > 10 and product.brand == "Acme"');
  }
  if (postfix.some(TypeGuards.isRangeToken)) throw new Error("cannot hold a range; compare with >= and <=");
  const value = new Value(source, engine);
  return {
    ...namesUsedBy(`{% if ${source} %}{% endif %}`),
    run(scope) {
      try {
        return evaluateWithinLimit(source, scope, (context) =>
          Boolean(toValue(toValueSync(value.value(context, true)))),
        );
      } catch (error) {
        throw new Refusal(`The plan's \`where\` cannot be judged for ${scope.product.id}: ${messageOf(error)}.`);
      }
    },
  };
}
