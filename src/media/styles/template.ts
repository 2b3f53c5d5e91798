import { type Context, type Emitter, ForTag, Liquid, LiquidError, type Template, toValue } from "liquidjs";
import { messageOf } from "../../base/errors.ts";
import { guardSums, NO_NUMBER } from "../../base/sums.ts";
import { BadStyle, STYLE_LIMITS } from "./style.ts";

/* A style's Liquid. What it prints never passes the HTML or CSS parser: a placeholder does, and is swapped afterwards. */

export const VARIABLES = ["captions", "photos", "brand", "locale", "aspect_ratio", "duration", "footage", "subtitles"];

/** Between two of Unicode's noncharacters, the place of a value in `values`. */
export const PLACEHOLDER = /\ufdd0(\d+)\ufdd1/g;

export interface Filled {
  html: string;
  /** Undefined stands for nil. */
  values: (string | undefined)[];
}

// `echo`, `cycle` and `capture` would print around the placeholders, and the others open files.
const TAGS = ["assign", "if", "unless", "case", "for", "break", "continue", "comment", "#", "raw", "liquid"];
// The clock and chance would draw one id in several ways; *_exp filters loop uncounted.
const WITHHELD_FILTER = /^date|^sample$|_exp$|^raw$/;

interface Run {
  values: Filled["values"];
  characters: number;
  turns: number;
}

const RUN = Symbol("run");
const runOf = (context: Context) => (context.globals as { [RUN]: Run })[RUN];

const TOO_LONG = `it grows past ${STYLE_LIMITS.filledCharacters.toLocaleString("en-US")} characters, the limit`;

const engine = new Liquid({
  strictFilters: true,
  jsTruthy: true,
  memoryLimit: 5 * STYLE_LIMITS.filledCharacters,
  locale: "en",
  outputEscape(this: { context: Context }, printed: unknown) {
    const value = toValue(printed);
    if (typeof value === "number" || typeof value === "boolean") return String(value);
    const run = runOf(this.context);
    const text = Array.isArray(value) ? value.join(" · ") : (value ?? undefined);
    if (text !== undefined && typeof text !== "string") throw new Error("this prints a whole group; name one field");
    if (text?.includes(NO_NUMBER)) throw new Error("this prints a sum with no result, as when it divides by zero");
    run.characters += text?.length ?? 0;
    if (run.characters > STYLE_LIMITS.filledCharacters) throw new Error(TOO_LONG);
    return `\ufdd0${run.values.push(text) - 1}\ufdd1`;
  },
});

guardSums(engine);

class CountedFor extends ForTag {
  constructor(...parts: ConstructorParameters<typeof ForTag>) {
    super(...parts);
    const countTurn = (context: Context, emitter: Emitter) => {
      if (++runOf(context).turns > STYLE_LIMITS.loopTurns)
        throw new Error(`its loops take more than ${STYLE_LIMITS.loopTurns.toLocaleString("en-US")} turns, the limit`);
      if (emitter.buffer.length > STYLE_LIMITS.filledCharacters) throw new Error(TOO_LONG);
    };
    this.templates.unshift({ token: this.token, render: countTurn });
  }
}

engine.registerTag("for", CountedFor);
for (const tag of Object.keys(engine.tags).filter((name) => !TAGS.includes(name))) {
  engine.registerTag(tag, {
    parse() {
      throw new Error(`{% ${tag} %} is not available: a style may use assign, if, unless, case and for`);
    },
    render() {},
  });
}
for (const filter of Object.keys(engine.filters).filter((name) => WITHHELD_FILTER.test(name))) {
  engine.unregisterFilter(filter);
}

function badLiquid(error: unknown): BadStyle {
  const message = messageOf(error)
    .replace(/, line:\d+, col:\d+$/, "")
    .replace(/^memory alloc limit exceeded/, "a loop's range or a text is past the limit")
    .replace(/^Maximum call stack size exceeded/, "its Liquid tags are nested too deep");
  return new BadStyle(message, LiquidError.is(error) ? error.token.getPosition()[0] : undefined);
}

export function parseTemplate(html: string): Template[] {
  try {
    return engine.parse(html);
  } catch (error) {
    throw badLiquid(error);
  }
}

/** The variables that a template reads. `captions.title` is ["captions", "title"]; a computed step is null. */
export function variablesOf(template: Template[]): { path: (string | null)[]; line: number }[] {
  try {
    const { globals, locals } = engine.analyzeSync(template, { partials: false });
    return Object.entries(globals)
      .flatMap(([name, uses]) => (name in locals && !VARIABLES.includes(name) ? [] : uses))
      .map(({ segments, location }) => ({
        path: segments.map((step) => (typeof step === "object" ? null : String(step))),
        line: location.row,
      }));
  } catch (error) {
    throw badLiquid(error);
  }
}

export function fillTemplate(template: Template[], scope: object): Filled {
  const run: Run = { values: [], characters: 0, turns: 0 };
  try {
    return { html: engine.renderSync(template, scope, { globals: { [RUN]: run } }), values: run.values };
  } catch (error) {
    throw badLiquid(error);
  }
}
