import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { figuresIn } from "../../src/plan/figures.ts";
import { formatMoney } from "../../src/plan/texts/money.ts";
import { captioned, expand, product } from "./fixtures.ts";

const MONEY = "{{ product.price | money }}";
const plain = (text) => text.replaceAll("\u00a0", " ");

function captionsOf(captions, fields, locale = "en-US") {
  const { videos } = expand(captioned(captions, { locales: [...new Set(["en-US", locale])] }), fields);
  return JSON.parse(plain(JSON.stringify(videos.at(-1).captions)));
}

describe("money", () => {
  test.each([
    ["fr-CH", "CHF", "1\u00a0299.50\u00a0CHF"],
    ["de-CH", "CHF", "CHF\u00a01’299.50"],
    ["fr-FR", "EUR", "1\u00a0299,50\u00a0€"],
  ])("is written alike by every Node in %s, since it is part of ids", (locale, currency, written) => {
    expect(formatMoney("1299.50", currency, locale)).toBe(written);
  });

  test.each([
    ["1299.9", "USD", "en-US", "$1,299.90"],
    ["1299.90", "EUR", "de-DE", "1.299,90 €"],
    ["1299.90", "TRY", "tr-TR", "₺1.299,90"],
    ["1299.90", "RUB", "ru-RU", "1 299,90 ₽"],
    ["1299.90", "EUR", "fr-FR", "1 299,90 €"],
    ["1299.90", "CHF", "de-CH", "CHF 1’299.90"],
    ["1200.00", "JPY", "en-US", "¥1,200"],
    ["1200.50", "JPY", "en-US", "¥1,200.50"],
    ["0.125", "USD", "en-US", "$0.125"],
    ["5", "USD", "xx-YY", "$5.00"],
    [1.005, "USD", "en-US", "$1.01"],
    [19.9 * 0.85, "USD", "en-US", "$16.92"],
  ])("%j %s in %s is %s", (amount, currency, locale, written) => {
    expect(plain(formatMoney(amount, currency, locale))).toBe(written);
  });

  test("keeps every digit of a shop's price", () => {
    const check = (cents) => {
      const price = String(cents).replace(/\d\d$/, ".$&");
      expect(formatMoney(price, "EUR", "de-DE").replace(/\D/g, "")).toBe(String(cents));
    };
    fc.assert(fc.property(fc.bigInt(100n, 10n ** 20n), check), { seed: 1 });
  });
});

describe("the former price", () => {
  test.each([
    [{ price: `Now ${MONEY}` }, "€119.90"],
    [{ price: "US$ {{ product.price }}" }, "US$ 119.90"],
    [{ price: "{{ product.price | times: 0.5 | money }}" }, undefined],
    [{ price: "Ask us" }, undefined],
    [{ price: `${MONEY}, was {{ product.compare_at_price | money }}` }, undefined],
    [{ price: MONEY, former_price: "" }, undefined],
    [{ price: MONEY, former_price: "RRP {{ product.compare_at_price | money }}" }, "RRP €119.90"],
  ])("under %j is %s", (captions, former) => {
    expect(captionsOf(captions, { compare_at_price: "119.90" }).former_price).toBe(former);
  });
});

describe("the lowest of several prices", () => {
  test.each([
    [MONEY, "en-US", "from €19.90"],
    [MONEY, "de-DE", "ab 19,90 €"],
    [MONEY, "tr-TR", "€19,90 ve üzeri"],
    [MONEY, "et-EE", "19,90 €+"],
    [`Now ${MONEY}!`, "en-US", "Now from €19.90!"],
    [`From ${MONEY}`, "en-US", "From €19.90"],
    ["Now €{{ product.price }}", "en-US", "Now from €19.90"],
    ["{{ product.price | times: 0.5 | money }}", "en-US", "from €9.95"],
    [`{% if product.price_varies %}As low as {% endif %}${MONEY}`, "en-US", "As low as €19.90"],
    [`{{ product.compare_at_price | money }} → ${MONEY}`, "de-DE", "119,90 € → ab 19,90 €"],
  ])("%s in %s reads %s", (price, locale, written) => {
    expect(captionsOf({ price }, { price_varies: true, compare_at_price: "119.90" }, locale).price).toBe(written);
  });

  test("is marked in any caption that shows it", () => {
    const captions = { headline: `Yours ${MONEY}`, cta: "{% if product.price < 20 %}Under 20{% endif %}" };
    expect(captionsOf(captions, { price_varies: true })).toEqual({ headline: "Yours from €19.90", cta: "Under 20" });
  });
});

describe("a locale's own price", () => {
  const inTurkey = (local) => ({ compare_at_price: "29.00", locales: { "tr-TR": local } });

  test("does not take the former price of another currency", () => {
    const fields = inTurkey({ price: "499.00", currency: "TRY" });
    expect(captionsOf({ price: MONEY }, fields, "tr-TR")).toEqual({ price: "₺499,00" });
  });

  test("is needed before its currency is used", () => {
    expect(captionsOf({ price: MONEY }, inTurkey({ currency: "TRY" }), "tr-TR").price).toBe("€19,90");
  });

  test("that cannot be read skips the locale, even under fallback", () => {
    const plan = captioned({ price: MONEY }, { locales: ["en-US", "tr-TR"], missing_translation: "fallback" });
    expect(expand(plan, inTurkey({ price: null }))).toMatchObject({
      videos: [{ locale: "en-US" }],
      findings: [],
    });
  });
});

test("a price's figure follows what a video in that locale shows, and nothing else", () => {
  const shownPrice = (priced, locale) => Object.values(figuresIn(priced, [`${locale} price`]))[0];
  const edits = [{}, { price: "9.90" }, { compare_at_price: "29.00" }, { price_varies: true }, { currency: "USD" }];
  expect(new Set(edits.map((edit) => shownPrice(product(edit), "de-DE"))).size).toBe(edits.length);
  const locales = { "de-DE": { price: "21.00" } };
  expect(shownPrice(product({ locales, price: "1.00", name: "x" }), "de-DE")).toBe(
    shownPrice(product({ locales }), "de-DE"),
  );
});
