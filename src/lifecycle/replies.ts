import { CURRENCY_MARK } from "../base/currency-marks.ts";
import type { TextOrder } from "../plan/wanted.ts";
import type { Output } from "./job.ts";

/* What is taken from a model's reply, and why a person must see it first. */

export interface ChatReply {
  text: string;
  /** The server's word for why the model stopped. */
  finish?: string;
  refusal?: string;
}

type Reading = Required<Pick<Output, "text" | "flaws">>;

/** Characters, where the plan sets no `max`. */
export const LONGEST_TEXT = 10_000;
const LONGEST_REASON = 400;

const NUMBER = /\d+(?:[.,]\d+|[\s'’]\d{3}(?!\d))*/g;
const QUOTED = /^(?:\*\*([^*]*)\*\*|["“„«]([^"“”„«»]*)["”“»])$/u;

function asAsciiDigit(digit: string): string {
  // Unicode keeps each script's ten digits together, from zero up.
  let before = 0;
  while (/\p{Nd}/u.test(String.fromCodePoint((digit.codePointAt(0) as number) - before - 1))) before++;
  return String(before % 10);
}

/** One spelling for 1,299.50 and 1.299,5. */
function spellingOf(number: string): string {
  const [whole = "", ...rest] = number.replace(/(?<!^0)\D(?=\d{3}(?!\d))/g, "").split(/\D/);
  const value = [whole.replace(/^0+\B/, ""), ...rest].join(".");
  return rest.length === 1 ? value.replace(/\.?0+$/, "") : value;
}

interface Figure {
  written: string;
  /** The ways to read it: as one, or as several that stand side by side, such as sizes 38,39,40. */
  whole: string;
  parts: string[];
  /** The currency or the percent sign beside it. */
  unit: string | undefined;
}

const UNIT_BEFORE = new RegExp(`(?<!\\d\\s?)(${CURRENCY_MARK}|%)\\s?$`, "u");
const UNIT_AFTER = new RegExp(`^\\s?(${CURRENCY_MARK}|%)`, "u");

function numbersIn(text: string): Figure[] {
  const plain = text
    .replace(/(?<=\p{L})[²³]/gu, "")
    .normalize("NFKC")
    .replace(/\p{Nd}/gu, asAsciiDigit)
    .replace(/[\u066a-\u066c]/g, (sign) => "%.,".charAt(sign.charCodeAt(0) - 0x66a));
  return [...plain.matchAll(NUMBER)].map(({ 0: written, index }) => {
    const whole = spellingOf(written);
    const [before, after] = [
      plain.slice(Math.max(0, index - 12), index),
      plain.slice(index + written.length).slice(0, 12),
    ];
    const unit = (UNIT_BEFORE.exec(before) ?? UNIT_AFTER.exec(after))?.[1]?.toUpperCase().replace(".", "");
    return { written, whole, parts: written.split(whole.split(".").length > 2 ? /\D/ : /\s/).map(spellingOf), unit };
  });
}

/** The numbers that the request does not have. With a currency or a percent sign, it must have them with that. */
function inventedIn(text: string, request: string): Figure[] {
  const known = numbersIn(request);
  const isKnown = (value: string, unit: string | undefined) =>
    known.some((one) => [one.whole, ...one.parts].includes(value) && (!unit || unit === one.unit));
  return numbersIn(text).filter(
    ({ whole, parts, unit }) => !isKnown(whole, unit) && !parts.every((part) => isKnown(part, unit)),
  );
}

const asWritten = ({ written, unit }: Figure) => (unit ? `${written} ${unit}` : written);

function inventionsIn(text: string, request: string): string[] {
  const numbers = inventedIn(text, request);
  const signs = (text.match(/\p{Sc}/gu) ?? []).filter(
    (sign) => !request.includes(sign) && !numbers.some(({ unit }) => unit === sign),
  );
  return [...new Set([...numbers.map(asWritten), ...signs])];
}

/** Why a text may not be used, whoever wrote it. It outlasts the product's price, so it must not state one. */
export function priceProblemIn(text: string | string[], { prompt }: TextOrder): string | undefined {
  const price = inventedIn([text].flat().join("\n\n"), prompt).find(({ unit }) => unit && unit !== "%");
  return (
    price &&
    `It states a price, ${asWritten(price)}, which would stay when the shop's changes. Edit that out, and leave prices to the plan's captions.`
  );
}

export function printable(text: string): string {
  return text
    .replace(/[^\P{Cc}\s]|\p{Noncharacter_Code_Point}/gu, "")
    .normalize()
    .trim();
}

/** A model that thinks aloud may do so in its reply. */
function spokenIn({ text }: ChatReply): string {
  return printable(
    text.slice(text.includes("</think>") ? text.lastIndexOf("</think>") + 8 : 0).replace(/^\s*<think>[\s\S]*/, ""),
  );
}

/** The text on one line, or for a list its lines without their bullets. */
export function asOrdered(text: string, { items }: Pick<TextOrder, "items">): string | string[] {
  const tidy = (line: string) => line.replace(/[^\S\u00a0\u202f]+/g, " ").trim();
  if (!items) return tidy(text);
  const lines = text.split("\n").map(tidy).filter(Boolean);
  const isNumbered = lines.every((line, at) => new RegExp(`^${at + 1}[.)] `).test(line));
  return lines.map((line) => line.replace(isNumbered ? /^\d+. / : /^[-*•–] /, ""));
}

const isVisible = (line: string) => /[\p{L}\p{N}\p{P}\p{S}]/u.test(line);

export function readText(reply: ChatReply, order: TextOrder): Reading {
  const { prompt, from, items, max = LONGEST_TEXT } = order;
  const spoken = spokenIn(reply);
  const unquoted = (line: string) => (from && QUOTED.test(prompt) ? line : line.replace(QUOTED, "$1$2").trim());
  const lines = [asOrdered(spoken.slice(0, LONGEST_TEXT), order)].flat().map(unquoted).filter(isVisible);
  const longest = spoken.length > LONGEST_TEXT ? spoken.length : Math.max(0, ...lines.map((line) => [...line].length));
  const invented = inventionsIn(lines.join("\n\n"), prompt).slice(0, 10);
  const flaws = [
    reply.refusal && `the model declined: ${reply.refusal.slice(0, LONGEST_REASON)}`,
    !reply.refusal && lines.length === 0 && "the reply is empty",
    reply.finish === "length" && "the reply was cut off at the limit of tokens",
    reply.finish === "content_filter" && "the reply was cut off by the provider's filter",
    longest > max && `it has ${longest} characters, over the max of ${max}`,
    items &&
      lines.length > 0 &&
      (from ? lines.length !== items : lines.length > items) &&
      `it has ${lines.length} items, not ${items}`,
    invented.length > 0 && `it has a number or a currency that its request does not: ${invented.join(", ")}`,
  ];
  return {
    text: items ? lines : (lines[0] ?? ""),
    flaws: flaws.filter((flaw) => typeof flaw === "string" && flaw) as string[],
  };
}

export function readVerdict(reply: ChatReply): Reading {
  const text = asOrdered(spokenIn(reply) || (reply.refusal ?? ""), {}).slice(0, LONGEST_REASON) as string;
  const [, verdict, reason] = /^[*\s]*(PASS|FAIL)(?![\p{L}/])[\s*:.,—–-]*(.*)/u.exec(text) ?? [];
  if (verdict === "PASS" && !/\bFAIL\b/.test(text)) return { text, flaws: [] };
  const flaw =
    verdict === "FAIL"
      ? `the product check says FAIL: ${reason || "no reason was given"}`
      : `the reply is neither PASS nor FAIL: ${text || "it is empty"}`;
  return { text, flaws: [flaw] };
}
