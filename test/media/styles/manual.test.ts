import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { localPreparation } from "../../../src/operations/preparation/preparation.ts";
import { example } from "../support.ts";

const manual = readFileSync(new URL("../../../docs/styles.md", import.meta.url), "utf8");
const block = (language: string) => new RegExp(`\`\`\`${language}\\n(.*?)\`\`\``, "s").exec(manual)[1];

test.each([
  ["MUG-01", ""],
  ["LAMP-03", "    footage: { provider: sandbox, duration: 2 }\n"],
])("the manual's style draws the example product %s", async (product, footage) => {
  const submission = {
    catalog: { name: "catalog.csv", bytes: example("catalog.csv") },
    plan: block("yaml") + footage,
    readBrandFile: async (path) => (path === "offer.html" ? Buffer.from(block("html")) : example(path)),
    readImage: async (path) => example(path),
  };
  const { preview } = localPreparation({ http: undefined, providers: undefined, retryMs: 0 });
  expect(await preview(submission, { product })).toMatchObject({ shown: 3, findings: [] });
});
