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
  const [whole = "", ...rest] = number.replace(/\D(?=\d{3}(?!\d))/g, "").split(/\D/);
  const value = [whole.replace(/^0+\B/, ""), ...rest].join(".");
  return rest.length === 1 ? value.replace(/\.?0+$/, "") : value;
}

/** Each number with the ways to read it: as one, or as several that stand side by side, such as sizes 38,39,40. */
function numbersIn(text: string): { written: string; whole: string; parts: string[] }[] {
  const plain = text
    .replace(/\p{Nd}/gu, asAsciiDigit)
    .replaceAll("\u066b", ".")
    .replaceAll("\u066c", ",");
  return (plain.match(NUMBER) ?? []).map((written) => {
    const whole = spellingOf(written);
    return { written, whole, parts: written.split(whole.split(".").length > 2 ? /\D/ : /\s/).map(spellingOf) };
  });
}

function inventionsIn(text: string, request: string): string[] {
  const known = new Set(numbersIn(request).flatMap(({ whole, parts }) => [whole, ...parts]));
  const numbers = numbersIn(text).filter(
    ({ whole, parts }) => !known.has(whole) && !parts.every((part) => known.has(part)),
  );
  const signs = /\p{Sc}/u.test(request) ? [] : (text.match(/\p{Sc}/gu) ?? []);
  return [...new Set([...numbers.map(({ written }) => written), ...signs])];
}

export function printable(text: string): string {
  return text
    .replace(/[^\P{Cc}\s]|\p{Noncharacter_Code_Point}/gu, "")
    .normalize()
    .trim();
}

/** A model that thinks aloud may do so in its reply. */
function spokenIn({ text }: ChatReply): string {
  return printable(text.replace(/^\s*<think>[\s\S]*?(?:<\/think>|$)/, ""));
}

/** The text on one line, or for a list its lines without their bullets. */
export function asOrdered(text: string, { items }: Pick<TextOrder, "items">): string | string[] {
  const tidy = (line: string) => line.replace(/[^\S\u00a0\u202f]+/g, " ").trim();
  if (!items) return tidy(text);
  const lines = text.split("\n").map(tidy).filter(Boolean);
  const isNumbered = lines.every((line, at) => new RegExp(`^${at + 1}[.)] `).test(line));
  return lines.map((line) => line.replace(isNumbered ? /^\d+. / : /^[-*•–] /, ""));
}

export function readText(reply: ChatReply, order: TextOrder): Reading {
  const { prompt, from, items, max = LONGEST_TEXT } = order;
  const spoken = spokenIn(reply);
  const unquoted = (line: string) => (from && QUOTED.test(prompt) ? line : line.replace(QUOTED, "$1$2").trim());
  const lines = [asOrdered(spoken.slice(0, LONGEST_TEXT), order)].flat().map(unquoted).filter(Boolean);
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
  if (verdict === "PASS") return { text, flaws: [] };
  const flaw = verdict
    ? `the product check says FAIL: ${reason || "no reason was given"}`
    : `the reply is neither PASS nor FAIL: ${text || "it is empty"}`;
  return { text, flaws: [flaw] };
}
