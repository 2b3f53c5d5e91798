import { expect, test } from "vitest";
import { readText, readVerdict } from "../../src/lifecycle/replies.ts";

const read = (text, order = {}, reply = {}) =>
  readText({ text, ...reply }, { prompt: "Shorten: Hat", locale: "en", ...order });

test.each([
  ['  "Wool hat"\n', {}, "Wool hat"],
  ["The user wants it short.</think>Wool hat", {}, "Wool hat"],
  ["**Wool hat**", {}, "Wool hat"],
  ["<think>40 chars at most…</think>\n„Wollmütze“", {}, "Wollmütze"],
  ['"Big" and "warm"', {}, '"Big" and "warm"'],
  ["Wool\nhat\u0000", {}, "Wool hat"],
  ["{{ product.price }} <b>", {}, "{{ product.price }} <b>"],
  ["- Warm\n\n• Dry\r\n* Soft", { items: 3 }, ["Warm", "Dry", "Soft"]],
  ["1. Warm\n2) Dry", { items: 3 }, ["Warm", "Dry"]],
  ["👩‍🚀é", { max: 4 }, "👩‍🚀é"],
])("%j is taken as it is meant", (reply, order, text) => {
  expect(read(reply, order)).toEqual({ text, flaws: [] });
});

test.each([
  ["", {}, {}, /empty/],
  ["\u200b", {}, {}, /empty/],
  ["<think>Let me see", {}, { finish: "length" }, /empty.*cut off/],
  ["Wool h", {}, { finish: "length" }, /cut off/],
  ["Wool h", {}, { finish: "content_filter" }, /filter/],
  ["", {}, { refusal: "I cannot help" }, /declined: I cannot help/],
  ["A wool hat", { max: 9 }, {}, /10 characters, over the max of 9/],
  ["Warm\nVery very dry", { items: 2, max: 9 }, {}, /13 characters/],
  ["Here you are:\nWarm\nDry", { items: 2 }, {}, /3 items, not 2/],
  ["Warm", { items: 2, from: "de" }, {}, /1 items, not 2/],
  ["x".repeat(10_001), {}, {}, /over the max of 10000/],
])("%j goes to a person", (reply, order, fields, flaw) => {
  expect(read(reply, order, fields).flaws.join()).toMatch(flaw);
});

test.each([
  ["1.5 l, 1,200 W", "1,5 l, 1.200 W", []],
  ["1200 W", "1 200 W", []],
  ["2.50 m", "2.5 m", []],
  ["500 ml", "٥٠٠ مل", []],
  ["500 ml", "５００ml", []],
  ["Sizes 38,39,40", "38 to 40", []],
  ["Size 2 100% cotton", "100% cotton", []],
  ["Hat", "Hat for 9.99", ["9.99"]],
  ["Hat", "قبعة ٩", ["9"]],
  ["12.5 cm", "125 cm", ["125"]],
  ["19.90", "1990", ["1990"]],
  ["1299", "129", ["129"]],
  ["100 ml", "1 ml", ["1"]],
  ["12.5 cm", "12 cm", ["12"]],
  ["500 ml", "Only $500", ["500 $"]],
  ["Shoe size 40", "Only 40 EUR", ["40 EUR"]],
  ["40 cm lamp, ships free over $100", "Lamp, just €40", ["40 €"]],
  ["Gift card worth $25", "Geschenkkarte 25 €", ["25 €"]],
  ["Gift card worth $25", "Geschenkkarte über 25 $", []],
  ["Size 40", "Bara 40 kr.", ["40 KR"]],
  ["Perfume 50 ml", "50% off", ["50 %"]],
  ["100% cotton", "%100 pamuk", []],
  ["0.750 l bottle", "750 l bottle", ["750"]],
  ["0.750 l bottle", "0,75 l", []],
  ["Hat", "½ price", ["1, 2"]],
  ["Hat", "⁵⁰% off", ["50 %"]],
  ["5 sqm", "5 m²", []],
  ["Top 10 hat", "The top 10", []],
])("from %j, the reply %j invents %j", (prompt, reply, invented) => {
  expect(read(reply, { prompt }).flaws.flatMap((flaw) => flaw.split(": ")[1])).toEqual(invented);
});

test.each([
  ["PASS", undefined],
  ["**PASS**: the same mug", undefined],
  ["<think>FAIL?</think>PASS. Fine", undefined],
  ["FAIL – the logo is gone", /says FAIL: the logo is gone$/],
  ["PASSABLE", /neither/],
  ["PASS/FAIL", /neither/],
  ["PASS or FAIL? FAIL, the logo is gone", /neither/],
  ["I would say PASS", /neither/],
  ["", /neither.*empty/],
])("the verdict %j", (text, flaw) => {
  expect(readVerdict({ text }).flaws).toEqual(flaw ? [expect.stringMatching(flaw)] : []);
});
