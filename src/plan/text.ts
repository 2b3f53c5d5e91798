import { type Compiled, compileText, type Scope } from "./liquid.ts";
import { textFor } from "./locale.ts";
import type { Variant } from "./schema.ts";

/** A prompt or caption for one variant in one locale, with what it reads, also through the variant's values. */
export interface BoundText {
  /** Fields of the product. */
  fields: Set<string>;
  /** The file's other columns, by header. Null stands for one whose name is worked out. */
  columns: (string | null)[];
  readsRatio: boolean;
  /** The variant's values that it uses and that the locale lacks. The catalog's own stand in for them. */
  untranslated: string[];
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
  function bind(source: string, variant: Variant, locale: string): BoundText {
    const keys = propertiesRead(compile(source), "variant");
    const used = Object.entries(variant).filter(([key]) => keys.includes(key));
    const identity = JSON.stringify([source, used, locale]);
    const text = bound.get(identity) ?? withValues(compile(source), used, locale);
    bound.set(identity, text);
    return text;
  }

  function withValues(text: Compiled<string>, used: [string, Variant[string]][], locale: string): BoundText {
    const values = used.map(
      ([key, value]) => [key, compile(textFor(value, locale) ?? textFor(value, ownLocale) ?? "")] as const,
    );
    const parts = [text, ...values.map(([, value]) => value)];
    const withVariant = (scope: Scope) => ({
      ...scope,
      variant: Object.fromEntries(values.map(([key, value]) => [key, value.run(scope)])),
    });
    return {
      fields: new Set(parts.flatMap((part) => propertiesRead(part, "product"))),
      columns: parts.flatMap(columnsRead),
      readsRatio: parts.some((part) => readsVariable(part, "aspect_ratio")),
      untranslated: used.filter(([, value]) => textFor(value, locale) === undefined).map(([key]) => key),
      render: (scope) => text.run(withVariant(scope)).trim(),
      items: (scope) => text.items?.(withVariant(scope))?.map((item) => item.trim()),
    };
  }

  return { compile, bind };
}
