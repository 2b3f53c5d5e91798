import type { Product } from "../../catalog/product.ts";
import { purchaseId } from "../identity.ts";
import { ownLocale, sameLanguage, TRANSLATED_FIELDS } from "../locale.ts";
import { routesOf } from "../routes.ts";
import type { Plan, PlannedRoute, Template } from "../schema.ts";
import { clipSeconds } from "../templates.ts";
import type { BoundText } from "../texts/bound-text.ts";
import { asOneText, finishedCaptions, lateOf, promptSkeleton } from "../texts/late.ts";
import { BadRow } from "../texts/product-texts.ts";
import {
  type Inputs,
  isGate,
  type Late,
  type Orders,
  type PaidKind,
  type WantedPurchase,
  type WantedVideo,
} from "../wanted.ts";
import { type CaptionText, type LocalText, linesOf } from "./cuts.ts";
import type { Script } from "./scripts.ts";

/** A template and ratio at one of a product's prices. */
type Setting = Pick<Script, "template" | "cut" | "ratio" | "texts">;

function present(inputs: Record<string, string | undefined>): Inputs | undefined {
  const entries = Object.entries(inputs).filter(([, id]) => id);
  return entries.length > 0 ? (Object.fromEntries(entries) as Inputs) : undefined;
}

/** All that has to be bought for one product's videos. Equal requests get one id, so each is listed once. */
export class Purchases {
  readonly #plan: Plan;
  readonly #product: Product;
  readonly #image: string;
  readonly #all = new Map<string, WantedPurchase>();

  /** `image` is the SHA-256 of the main photo. */
  constructor(plan: Plan, product: Product, image: string) {
    this.#plan = plan;
    this.#product = product;
    this.#image = image;
  }

  /** Each comes after its inputs. */
  get all(): WantedPurchase[] {
    return [...this.#all.values()];
  }

  /** Adds what the video needs, and gives the parts of the video that follow from that. */
  addFor(script: Script): Pick<WantedVideo, "inputs" | "captions" | "late"> {
    const { template, cut, locale } = script;
    const photo = this.#photo(script);
    const photoCheck = this.#check(template, photo);
    const clip = this.#clip(script, present({ photo, "check.photo": photoCheck }));
    const lateCaptions = cut.captions.filter((caption) => caption.texts.some((text) => this.#isLate(text, locale)));
    const written = this.#textsFor(script, lateCaptions, locale);
    const late =
      lateCaptions.length > 0
        ? {
            ...this.#late(script, lateCaptions, locale, written),
            ...(cut.showsFormerPrice && { showsFormerPrice: true as const }),
          }
        : undefined;
    const inputs = present({
      clip,
      photo: template.captions && photo,
      voice: this.#voice(script),
      ...written,
      "check.photo": photoCheck,
      "check.clip": this.#check(template, clip),
    });
    const captions = written ? script.captions : finishedCaptions({ captions: script.captions, late }, {});
    return { ...(inputs && { inputs }), ...(template.captions && { captions }), ...(written && { late }) };
  }

  #add<K extends PaidKind>(kind: K, { name }: Template, route: PlannedRoute, spec: Orders[K], inputs?: Inputs): string {
    const routes = routesOf(route);
    const written = Object.keys(inputs ?? {}).filter((input) => input.includes(".") && !isGate(input));
    const skeleton = "late" in spec && spec.late && promptSkeleton(spec.late, written);
    const id = purchaseId(kind, route, skeleton ? { ...spec, late: skeleton } : spec, inputs);
    const purchase = { kind, id, product: this.#product.id, template: name, spec, ...(inputs && { inputs }), routes };
    if (!this.#all.has(id)) this.#all.set(id, purchase as WantedPurchase);
    return id;
  }

  #photo(script: Script): string | undefined {
    const { template, cut, texts, ratio } = script;
    if (!template.photo || !cut.photo) return undefined;
    const { inputs, ...order } = this.#order(script, "prompt", cut.photo, texts.prompt(cut.photo, ratio));
    return this.#add("image", template, template.photo, { ...order, image: this.#image }, inputs);
  }

  #clip(script: Script, photo: Inputs | undefined): string | undefined {
    const { template, cut, ratio, prompt } = script;
    if (!template.footage || !cut.prompt) return undefined;
    const { inputs, ...order } = this.#order(script, "prompt", cut.prompt, prompt);
    if (prompt && !order.prompt) throw new BadRow("prompt", "The footage's prompt is empty for this product.");
    const shot = { ...order, ratio, duration: clipSeconds(template), image: this.#image };
    return this.#add("clip", template, template.footage, shot, present({ ...photo, ...inputs }));
  }

  #voice(script: Script): string | undefined {
    const { template, cut, locale, texts, ratio } = script;
    if (!template.voice || !cut.voice) return undefined;
    // As a caption, so that the lowest of several prices is said to be that.
    const spoken = texts.captions({ captions: linesOf("voice", cut.voice), showsFormerPrice: true }, locale, ratio);
    const { inputs, ...order } = this.#order(script, "voice", cut.voice, asOneText(spoken.voice));
    const hasWords = inputs || /[\p{L}\p{N}]/u.test(order.prompt);
    return hasWords ? this.#add("speech", template, template.voice, { ...order, locale }, inputs) : undefined;
  }

  #check(template: Template, subject: string | undefined): string | undefined {
    const vision = this.#plan.review.product_check && this.#plan.models?.vision;
    return vision && subject ? this.#add("check", template, vision, { image: this.#image }, { subject }) : undefined;
  }

  /** A prompt, with what finishes it where it reads a model's text. */
  #order(setting: Setting, name: string, local: LocalText, prompt: string) {
    const { text, locale } = local;
    if (!this.#isLate(text, locale)) return { prompt, inputs: undefined };
    const lines = linesOf(name, local);
    const inputs = this.#textsFor(setting, lines, locale);
    const late = this.#late(setting, lines, locale, inputs);
    if (inputs) return { prompt, late, inputs };
    return { prompt: asOneText(finishedCaptions({ captions: {}, late }, {})?.[name]), inputs };
  }

  #late({ template, texts, ratio }: Setting, captions: CaptionText[], locale: string, inputs: Inputs = {}): Late {
    const copy = new Set(captions.flatMap((caption) => caption.texts.flatMap((text) => text.copy)));
    const emptyLists = [...copy].filter((name) => template.copy?.[name]?.items && !inputs[`copy.${name}`]);
    const late = lateOf(captions, { view: texts.view(locale), locale, ratio }, inputs);
    return emptyLists.length > 0 ? { ...late, emptyLists } : late;
  }

  #isLate(text: BoundText, locale: string): boolean {
    return text.copy.length > 0 || this.#untranslated(text, locale).length > 0;
  }

  #textsFor(setting: Setting, captions: CaptionText[], locale: string): Inputs | undefined {
    const route = this.#plan.models?.text as PlannedRoute;
    const from = ownLocale(this.#plan);
    const inputs: Record<string, string | undefined> = {};
    for (const text of captions.flatMap(({ texts }) => texts)) {
      for (const name of text.copy) inputs[`copy.${name}`] = this.#copy(setting, name, locale);
      for (const [name, own] of this.#untranslated(text, locale)) {
        const items = typeof own === "string" ? undefined : own.length;
        const order = { prompt: [own].flat().join("\n"), locale, from, ...(items && { items }) };
        inputs[name] = this.#add("text", setting.template, route, order);
      }
    }
    return present(inputs);
  }

  /** Undefined where all that the prompt reads of the product is empty: a model could only make something up. */
  #copy({ template, cut, texts, ratio }: Setting, name: string, locale: string): string | undefined {
    const local = cut.copy.get(`${locale} ${name}`) as LocalText;
    const { max, items } = template.copy?.[name] ?? {};
    const view = texts.view(locale);
    const cells = local.text.columns.map((header) => (header === null ? "any" : view.columns[header]));
    const fields = [...local.text.fields].flatMap((field) => (field === "columns" ? cells : view[field as "name"]));
    if (local.text.fields.size > 0 && fields.every((value) => !value && typeof value !== "boolean")) return undefined;
    const prompt = texts.prompt(local, ratio);
    if (!prompt) throw new BadRow(`copy.${name}`, `The prompt of copy.${name} is empty for this product.`);
    const order = { prompt, locale, ...(max && { max }), ...(items && { items }) };
    return this.#add("text", template, this.#plan.models?.text as PlannedRoute, order);
  }

  /** What the text reads and neither the shop nor the plan has for the locale, by the name of its input. */
  #untranslated(text: BoundText, locale: string): [name: string, own: string | string[]][] {
    const [plan, product] = [this.#plan, this.#product];
    if (plan.missing_translation !== "translate" || sameLanguage(locale, ownLocale(plan))) return [];
    const local = product.locales[locale];
    const fields = TRANSLATED_FIELDS.filter((field) => text.fields.has(field) && !local?.[field]);
    const headers = text.columns
      .filter((header) => header !== null)
      .filter((header) => local?.columns?.[header] === "");
    const lacking = new Map<string, string | string[] | undefined>();
    for (const field of fields) lacking.set(`product.${field}`, product[field]);
    if (text.fields.has("bullets") && !local?.description) lacking.set("product.bullets", product.bullets);
    for (const header of headers) lacking.set(`product.columns.${header}`, product.columns[header]);
    for (const key of text.translatable) lacking.set(`variant.${key}`, text.values[key]);
    return [...lacking].flatMap(([name, own = ""]) => (/\p{L}/u.test(String(own)) ? [[name, own]] : []));
  }
}

/** The purchases that the videos are made from, directly or not, in the order of `purchases`. */
export function purchasesBehind(videos: Pick<WantedVideo, "inputs">[], purchases: WantedPurchase[]): WantedPurchase[] {
  const needed = new Set(videos.flatMap(({ inputs = {} }) => Object.values(inputs)));
  if (needed.size === 0) return [];
  // Backwards, since each purchase comes after its inputs.
  for (const { id, inputs = {} } of purchases.toReversed())
    if (needed.has(id)) for (const input of Object.values(inputs)) needed.add(input);
  return purchases.filter(({ id }) => needed.has(id));
}
