import { textFor } from "../locale.ts";
import type { Variant } from "../schema.ts";
import type { Written } from "../wanted.ts";
import { type Compiled, compileText, type Scope, withCommas } from "./liquid.ts";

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
  /** The variant's values that it uses and that the locale lacks. The catalog's own stand in for them. */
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

/** `bullets[2]` of a product with fewer is empty, where Liquid would fail on it. */
function withEmptyEnd(items: string[]): string[] {
  const isBeyond = (key: string | symbol) => /^(?:-?\d+|first|last)$/.test(String(key)) && !items.at(Number(key) || 0);
  return new Proxy(items, {
    get: (list, key) => (isBeyond(key) ? "" : Reflect.get(list, key)),
    getOwnPropertyDescriptor: (list, key) =>
      isBeyond(key) ? { value: "", configurable: true } : Reflect.getOwnPropertyDescriptor(list, key),
  });
}

/** Binds the texts of one plan, parsing each source once. */
export function createBinder(ownLocale: string) {
  const parsed = new Map<string, Compiled<string>>();
  const bound = new Map<string, BoundText>();

  function compile(source: string): Compiled<string> {
    const text = parsed.get(source) ?? compileText(source);
    parsed.set(source, text);
    return text;
  }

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

    function whole(given: Scope, listOf: (items: string[]) => string[]): Scope {
      const { product } = given;
      const scope = fields.has("bullets")
        ? { ...given, product: { ...product, bullets: listOf(product.bullets) } }
        : given;
      const copyNamed = (name: string, one = written[`copy.${name}`] ?? "") => [
        name,
        Array.isArray(one) ? listOf(one) : one,
      ];
      return {
        ...scope,
        variant: Object.fromEntries(values.map(([key, value]) => [key, written[`variant.${key}`] ?? value.run(scope)])),
        copy: Object.fromEntries(copy.map((name) => copyNamed(name))),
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
      translatable: sources.flatMap(([key, value]) => (untranslated.includes(key) && !/\{[{%]/.test(value) ? key : [])),
      render: (scope) => text.run(whole(scope, (items) => withCommas(withEmptyEnd(items)))).trim(),
      items: (scope) => text.items?.(whole(scope, withEmptyEnd))?.map((item) => item.trim()),
    };
  }

  return { compile, bind };
}
