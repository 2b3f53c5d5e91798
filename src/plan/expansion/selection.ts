import { Refusal } from "../../base/errors.ts";
import type { Product } from "../../catalog/product.ts";
import { productIn } from "../locale.ts";
import type { Plan, Template } from "../schema.ts";
import { columnsRead } from "../texts/bound-text.ts";
import { type Compiled, compileCondition } from "../texts/liquid.ts";
import { isCampaign, NEVER, overlapOf, type Period, periodsOf, type Span, spanOf } from "../times.ts";

/** A template in a locale that a product gets, with its prices and the time for which it does. */
export interface Selected {
  period: Period;
  template: Template;
  locale: string;
  span: Span;
  /** Set where the template has times of its own. */
  campaignFrom?: number;
}

/** Changes when a plan may leave other products out. */
export function selectionKey({ where, templates, markets }: Plan): string | undefined {
  const own = templates.map((template) => [template.where, template.from, template.until]);
  return own.flat().some(Boolean) || markets ? JSON.stringify([where, own, markets]) : where;
}

/** Decides which templates a product gets in which locales, and when: by `where`, by its markets and by the campaigns' times. */
export class Selection {
  /** The other columns that a `where` reads. Undefined where one may read any. */
  readonly columns: string[] | undefined;
  readonly #locales: string[];
  readonly #now: number;
  readonly #where: Compiled<boolean> | undefined;
  readonly #templates: { template: Template; span: Span; where: Compiled<boolean> | undefined }[];
  readonly #takesAll: boolean;

  constructor(plan: Plan, now: number) {
    const compile = ({ where }: Plan | Template) => (where === undefined ? undefined : compileCondition(where));
    this.#locales = plan.locales;
    this.#now = now;
    this.#where = compile(plan);
    this.#templates = plan.templates.map((template) => ({
      template,
      span: spanOf(template, plan),
      where: compile(template),
    }));
    const conditions = [this.#where, ...this.#templates.map(({ where }) => where)].flatMap((where) => where ?? []);
    const columns = conditions.flatMap(columnsRead);
    this.columns = columns.every((name) => name !== null) ? columns : undefined;
    this.#takesAll = conditions.length === 0 && !plan.templates.some(isCampaign);
  }

  /** Throws a `Refusal` if a `where` names a column that the catalog lacks. */
  selects(product: Product): boolean {
    // Left to select nothing, a mistyped column would cancel all of the last import's unpaid work.
    const unknown = this.columns?.find((column) => !Object.hasOwn(product.columns, column));
    if (unknown) throw new Refusal(`The plan's \`where\` reads the column "${unknown}", which the catalog lacks.`);
    return (this.#takesAll && !product.excluded) || !this.of(product).next().done;
  }

  gives(product: Product, template: string): boolean {
    return [...this.of(product)].some((one) => one.template.name === template);
  }

  /** Differs between two rows that get different templates or locales. */
  signatureOf(product: Product): string {
    return this.#takesAll
      ? ""
      : [...this.of(product)].map(({ template, locale, span }) => [template.name, locale, span]).join();
  }

  *of(product: Product): Generator<Selected> {
    for (const period of periodsOf(product)) {
      const scopes = this.#locales.flatMap((locale) => {
        if (product.excluded?.includes(locale)) return [];
        // A condition is written in one language, so it reads the catalog's own texts.
        const { name, description, category, bullets = [] } = product;
        const scope = {
          locale,
          product: { ...productIn(period.product, locale), name, description, category, bullets },
        };
        return (this.#where?.run(scope) ?? true) ? scope : [];
      });
      for (const { template, span: own, where } of this.#templates) {
        const span = overlapOf(period.span, own);
        if (!span || !overlapOf(span, [this.#now, NEVER])) continue;
        const campaignFrom = isCampaign(template) ? own[0] : undefined;
        for (const scope of scopes)
          if (where?.run(scope) ?? true) yield { period, template, locale: scope.locale, span, campaignFrom };
      }
    }
  }
}
