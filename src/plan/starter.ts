import { type Census, noCensus } from "../catalog/census.ts";
import type { Catalog } from "../catalog/product.ts";

const ENGLISH = {
  locale: "en-US",
  signs: /\b(the|and|with|for|your|of)\b/g,
  hooks: ["Take a closer look", "Your next favorite"],
  cta: "Shop now",
};

/** `signs` are words and letters that are common in one of these languages and rare in the others. */
const LANGUAGES = [
  ENGLISH,
  {
    locale: "de-DE",
    signs: /\b(und|mit|für|aus|der|das|preis|beschreibung|artikel\w*)\b|[äß]/g,
    hooks: ["Schau genauer hin", "Dein nächster Favorit"],
    cta: "Jetzt kaufen",
  },
  {
    locale: "fr-FR",
    signs: /\b(avec|pour|les|une|dans|votre)\b/g,
    hooks: ["À découvrir", "Votre prochain coup de cœur"],
    cta: "Acheter",
  },
  { locale: "ru-RU", signs: /[а-яё]+/g, hooks: ["Присмотритесь", "Вам понравится"], cta: "Купить" },
  {
    locale: "tr-TR",
    signs: /\b(ile|için|fiyat|stok)\b|[ğış]/g,
    hooks: ["Yakından bakın", "Yeni favoriniz"],
    cta: "Hemen al",
  },
];

function languageOf(census: Census, headers: string[]) {
  const texts = census.sample.map(({ name, description }) => `${name} ${description}`);
  const sample = [...headers, ...texts].join(" ").toLowerCase();
  const score = ({ signs }: typeof ENGLISH) => sample.match(signs)?.length ?? 0;
  return LANGUAGES.reduce((best, language) => (score(language) > score(best) ? language : best));
}

/** Prices are shown only where that needs no guess: a guessed currency would put a wrong price in every video. */
function pricingOf({ active, priced, currencies, withoutCurrency }: Census): {
  currencyLine: string;
  showsPrice: boolean;
} {
  if (active === 0) return { currencyLine: "currency: USD # where the file names none", showsPrice: true };
  if (priced * 2 < active) {
    return { currencyLine: "# currency: USD # most products have no price, so none is shown", showsPrice: false };
  }
  const [currency, ...others] = currencies;
  if (!currency) {
    const currencyLine = "# currency: USD # the file names none: set it, then uncomment the price caption below";
    return { currencyLine, showsPrice: false };
  }
  const isSettled = others.length === 0 && withoutCurrency === 0;
  return {
    currencyLine: `${isSettled ? "" : "# "}currency: ${currency} # where the file names none`,
    showsPrice: true,
  };
}

function whereLineOf({ soldOut, inStock }: Census, columns: Record<string, string>): string {
  const hasStock = ["stock", "availability", "sold_out", "orderable"].some((field) => columns[field]);
  if (!hasStock && soldOut === 0) return "# where: product.price > 10";
  // A shop that does not count its stock exports a zero for everything.
  return `${inStock > 0 ? "" : "# "}where: product.in_stock`;
}

function catalogName(name: string): string {
  const words = name.normalize().match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}_]*/gu) ?? ["catalog"];
  return [...words.join("-")].slice(0, 64).join("");
}

/** A commented plan that makes free videos of the catalog as it is. */
export function starterPlan(name: string, catalog?: Catalog): string {
  const [census, columns] = [catalog?.census ?? noCensus(), catalog?.layout?.columns ?? {}];
  const { locale, hooks, cta } = languageOf(census, Object.values(columns));
  const { currencyLine, showsPrice } = pricingOf(census);
  return `# A reelqueue plan. Texts are Liquid templates; docs/plans.md describes every field.
catalog: "${catalogName(name)}" # a later import under this name replaces the earlier one
${currencyLine}
locales: [${locale}] # the first is the file's own language; others read columns such as name_es-ES
aspect_ratios: ["9:16"] # also "1:1", "4:5" and "16:9"
${whereLineOf(census, columns)} # which products get videos
# platforms: [meta, google, tiktok] # have \`check\` say what these would refuse
# brand: { logo: logo.png, color: "#00bb55", music: bed.mp3 } # files sit beside this plan

# To buy AI footage, uncomment \`budget\` here and \`footage\` below.
# budget: 20 # US dollars that this catalog may spend in a calendar month

templates:
  - name: showcase
    duration: 6 # seconds
    style: story # \`reelqueue styles\` lists the others, and writes one out for you to edit
    variants: # a video each
      hook-a: { hook: ${hooks[0]} }
      # hook-b: { hook: ${hooks[1]} }
    captions:
      headline: "{{ variant.hook }}"
      title: "{{ product.name }}"
      ${showsPrice ? "" : "# "}price: "{{ product.price | money }}"
      cta: ${cta}
      # features: [First benefit, Second benefit] # also badge, rating and legal
    # Without footage, the product's photos are animated on this machine, free.
    # footage:
    #   provider: atlas # or fal, replicate, runway, kling; sandbox rehearses with no account
    #   model: bytedance/seedance-2.0-fast/image-to-video
    #   prompt: "Slow orbit around {{ product.name }} in soft studio light"
    #   duration: 4 # seconds; the video ends on the photo and the offer
    #   params: { resolution: 720p }
    #   price: 0.60 # US dollars a clip, where the provider gives no quote
`;
}
