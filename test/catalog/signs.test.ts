import { expect, it } from "vitest";
import { readPrices } from "./read.ts";

const priceOf = (cell, currency?) => {
  const [{ price, currency: code }] = readPrices([cell], { currency }).products;
  return price && `${price} ${code}`;
};

it.each([
  ["1 299:-", "SEK", "1299.00 SEK"],
  ["1.299:-", "SEK", "1299.00 SEK"],
  ["19:90 kr", "SEK", "19.90 SEK"],
  ["Kr. 49,95", "DKK", "49.95 DKK"],
  ["199 kronor inkl. moms", "SEK", "199.00 SEK"],
  ["19,90 € inkl. MwSt.", "SEK", "19.90 EUR"],
  ["19,90 € inkl. 19 % MwSt., zzgl. Versand", "SEK", "19.90 EUR"],
  ["1,980円（税込）", "SEK", "1980.00 JPY"],
  ["£5 (incl. VAT)", "USD", "5.00 GBP"],
  ["£5", "EGP", "5.00 EGP"],
  ["12,50 € TTC", undefined, "12.50 EUR"],
  ["349,90 TL KDV dahil", undefined, "349.90 TRY"],
  ["1990 руб. с НДС", undefined, "1990.00 RUB"],
  ["١٩٫٥٠ ر.س.‏", undefined, "19.50 SAR"],
  ["25 ₾", undefined, "25.00 GEL"],
  ["Ksh 900", undefined, "900.00 KES"],
  ["R 199", "ZAR", "199.00 ZAR"],
  ["5 US dollars", undefined, "5.00 USD"],
])("%s, with %s in the plan, is %s", (cell, planned, price) => {
  expect(priceOf(cell, planned)).toBe(price);
});

it.each([
  "19,90 € zzgl. MwSt.",
  "£5 ex VAT",
  "£5 + VAT",
  "12 € HT",
  "1,980円（税抜）",
  "100 TL + KDV",
  "500 руб. без НДС",
])("%s is without tax, and gives no price", (cell) => {
  expect(readPrices([cell])).toMatchObject({
    products: [{ price: null }],
    findings: [{ reason: expect.stringContaining("without tax") }],
  });
});

it.each(["500 g", "10K", "5 € / kg", "ab 5 €", "5 €/Monat", "2 für 5 €", "5 - 9 €", "-5 €", "10万円"])(
  "%s is no price",
  (cell) => {
    expect(priceOf(cell, "EUR")).toBeNull();
  },
);

it("knows every sign that it has always known", () => {
  const SIGNS = {
    EUR: "€ euro euros евро avro",
    TRY: "₺ TL ytl türklirası",
    RUB: "₽ р руб рубль рублей RUR",
    UAH: "₴ грн",
    KZT: "₸ тг тенге",
    KRW: "₩ 원",
    VND: "₫ đ",
    CHF: "Fr. sfr",
    USD: "US$ $US usd$ usdollar",
    CAD: "C$ CA$ $CA",
    AUD: "A$ AU$",
    ...{ GBP: "£", PLN: "zł", CZK: "Kč", HUF: "Ft", RON: "lei", INR: "₹", IDR: "Rp", MYR: "RM", THB: "฿", PHP: "₱" },
    ...{
      ILS: "₪",
      NGN: "₦",
      AZN: "₼",
      JPY: "円",
      BRL: "R$",
      NZD: "NZ$",
      HKD: "HK$",
      SGD: "S$",
      MXN: "MX$",
      TWD: "NT$",
    },
    null: "$ dollar dollars kr ¥ ￥ Rs ₨",
  };
  const pairs = Object.entries(SIGNS).flatMap(([code, signs]) =>
    signs.split(" ").map((sign) => [sign, `5.00 ${code}`]),
  );
  expect(pairs.map(([sign]) => [sign, priceOf(`5 ${sign}`)])).toEqual(pairs);
  const dollars = "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP UYU DOP BRL JMD TTD BBD BSD BZD BMD FJD NAD XCD".split(
    " ",
  );
  expect(dollars.map((code) => priceOf("$5", code))).toEqual(dollars.map((code) => `5.00 ${code}`));
});
