import { oncePerKey } from "../../base/memoize.ts";
import { textFor } from "../locale.ts";
import type { Variant } from "../schema.ts";
import type { Written } from "../wanted.ts";
import { type Compiled, compileText, holdsLiquid, type Scope, withCommas } from "./liquid.ts";

/** A prompt or caption for one variant in one locale, with what it reads, also through the variant's values. */
export interface BoundText {
  /** Its Liquid, and that of the variant's values which it uses. */
  source: string;
  values: Record<string, string>;
  /** The template's `copy` that it reads, by name. */
  copy: string[];
  /** Fields of the product. */
  fields: Set<string>;
  /** The file's other columns, by header. Null stands for one whose name is worked out. */
  columns: (string | null)[];
  readsRatio: boolean;
  /** The variant's values that it uses and that the locale lacks. The catalog's own are used instead. */
  untranslated: string[];
  /** Those of them that hold no Liquid, which a model could spoil. */
  translatable: string[];
  render(scope: Scope): string;
  /** Where the text is one `{{ … }}` that gives a list. */
  items(scope: Scope): string[] | undefined;
}

export function readsVariable(text: Compiled<unknown>, name: string): boolean {
  return text.variables.some(([root]) => root === name);
}

export function propertiesRead(text: Compiled<unknown>, name: string): string[] {
  return text.variables.flatMap(([root, property]) => (root === name && property ? [property] : []));
}

export function columnsRead(text: Compiled<unknown>): (string | null)[] {
  return text.variables.flatMap(([root, field, name = null]) =>
    root === "product" && field === "columns" ? [name] : [],
  );
}

/** What may follow a list: `bullets[2]`, `bullets.first`. */
export const LIST_INDEX = /^(?:-?\d+|first|last)$/;

/** `bullets[2]` of a product with fewer is empty, where Liquid would fail on it. */
function withEmptyEnd(items: string[]): string[] {
  const isBeyond = (key: string | symbol) => LIST_INDEX.test(String(key)) && !items.at(Number(key) || 0);
  return new Proxy(items, {
    get: (list, key) => (isBeyond(key) ? "" : Reflect.get(list, key)),
    getOwnPropertyDescriptor: (list, key) =>
      isBeyond(key) ? { value: "", configurable: true } : Reflect.getOwnPropertyDescriptor(list, key),
  });
}

/** Binds the texts of one plan, parsing each source once. */
export function createBinder(ownLocale: string) {
  const compile = oncePerKey(compileText);
  const bound = new Map<string, BoundText>();

  /** Variants that agree on the values it uses get the same object, so a product renders it once for them all. */
  function bind(source: string, variant: Variant, locale: string, written: Written = {}): BoundText {
    const keys = propertiesRead(compile(source), "variant");
    const used = Object.entries(variant).filter(([key]) => keys.includes(key));
    const identity = JSON.stringify([source, used, locale, written]);
    const text = bound.get(identity) ?? withValues(source, used, locale, written);
    bound.set(identity, text);
    return text;
  }

  function withValues(source: string, used: [string, Variant[string]][], locale: string, written: Written): BoundText {
    const text = compile(source);
    const sources = used.map(
      ([key, value]) => [key, textFor(value, locale) ?? textFor(value, ownLocale) ?? ""] as const,
    );
    const values = sources.map(([key, value]) => [key, compile(value)] as const);
    const parts = [text, ...values.map(([, value]) => value)];
    const fields = new Set(parts.flatMap((part) => propertiesRead(part, "product")));
    const copy = [...new Set(propertiesRead(text, "copy"))];
    const untranslated = used.filter(([, value]) => textFor(value, locale) === undefined).map(([key]) => key);

    /** The scope with the variant's values and the copy that the text reads. */
    function fullScope(given: Scope, listOf: (items: string[]) => string[]): Scope {
      const { product } = given;
      const scope = fields.has("bullets")
        ? { ...given, product: { ...product, bullets: listOf(product.bullets) } }
        : given;
      const copyNamed = (name: string) => {
        const value = written[`copy.${name}`] ?? "";
        return Array.isArray(value) ? listOf(value) : value;
      };
      return {
        ...scope,
        variant: Object.fromEntries(values.map(([key, value]) => [key, written[`variant.${key}`] ?? value.run(scope)])),
        copy: Object.fromEntries(copy.map((name) => [name, copyNamed(name)])),
      };
    }
    return {
      source,
      values: Object.fromEntries(sources),
      copy,
      fields,
      columns: parts.flatMap(columnsRead),
      readsRatio: parts.some((part) => readsVariable(part, "aspect_ratio")),
      untranslated,
      translatable: sources.flatMap(([key, value]) => (untranslated.includes(key) && !holdsLiquid(value) ? key : [])),
      render: (scope) => text.run(fullScope(scope, (items) => withCommas(withEmptyEnd(items)))).trim(),
      items: (scope) => text.items?.(fullScope(scope, withEmptyEnd))?.map((item) => item.trim()),
    };
  }

  return { compile, bind };
}
