import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import { type Document, isPair, isScalar, parseDocument, visit } from "yaml";
import { messageOf, Refusal } from "../base/errors.ts";

export const MAX_PLAN_BYTES = 256 * 1024;

const NUMERIC_FIELDS: unknown[] = ["duration", "limits", "params"];

export function decodePlan(bytes: Uint8Array): string {
  const text = legacyHookDecode(bytes, "utf-8");
  if (text.includes("\ufffd")) throw new Refusal("The plan is not UTF-8 text. Save it as UTF-8.");
  return text;
}

/** YAML, or JSON, which is YAML too, as plain data of a bounded size. */
export function readYaml(text: string): unknown {
  refuseIfLarge(text, "The plan");
  let data: unknown;
  let json: string;
  try {
    // The core schema, whatever the file declares: YAML 1.1 reads 9:16 as 556 and the locale `no` as false.
    const document = parseDocument(text, { schema: "core", merge: true, resolveKnownTags: false, logLevel: "error" });
    const [problem] = [...document.errors, ...document.warnings];
    if (problem) throw problem;
    keepSpellingOfNumbers(document);
    data = document.toJS();
    json = JSON.stringify(data);
  } catch (error) {
    const [cause] = messageOf(error).split(/:?\n/);
    const hint = /(:|-) +\{[{%]/.test(text) ? ". A text that starts with {{ or {% needs quotes around it" : "";
    throw new Refusal(`The plan cannot be read as YAML or JSON: ${cause}${hint}.`);
  }
  refuseIfLarge(json, "With its aliases written out, the plan");
  return data;
}

function refuseIfLarge(text: string, subject: string): void {
  if (Buffer.byteLength(text) > MAX_PLAN_BYTES) {
    throw new Refusal(`${subject} is larger than the limit of ${MAX_PLAN_BYTES / 1024} KiB.`);
  }
}

/** `version: 1.10` is not version 1.1, and a variant named 007 is not 7. */
function keepSpellingOfNumbers(document: Document): void {
  visit(document, {
    Scalar(_, node, ancestors) {
      if (typeof node.value !== "number" || node.source === String(node.value)) return;
      const keys = ancestors.filter(isPair).map(({ key }) => (isScalar(key) ? key.value : undefined));
      if (keys.includes("variants") || !keys.some((key) => NUMERIC_FIELDS.includes(key))) node.value = node.source;
    },
  });
}
