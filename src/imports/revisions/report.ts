import { randomBytes } from "node:crypto";
import { byRow, note } from "../../catalog/findings.ts";
import { FINDING_ACTIONS, type Finding } from "../../catalog/product.ts";
import type { Report, Setup } from "../../evidence/import-files.ts";
import { addToBasket, type Import, type ImportSummary } from "../../lifecycle/catalogs/import.ts";
import type { KnownProduct } from "../../lifecycle/catalogs/known-products.ts";
import type { PaidKind } from "../../plan/wanted.ts";
import { ChangeList } from "./changes.ts";
import type { Intake } from "./intake.ts";

const FIRST_FINDINGS = 20;
const FIRST_CHANGES = 50;

export function summariseFindings(findings: Finding[]): Pick<ImportSummary, "findings" | "firstFindings"> {
  const counts: ImportSummary["findings"] = {};
  for (const { action } of findings) counts[action] = (counts[action] ?? 0) + 1;
  const gravestFirst = findings.toSorted(
    (a, b) => FINDING_ACTIONS.indexOf(a.action) - FINDING_ACTIONS.indexOf(b.action),
  );
  return { findings: counts, firstFindings: byRow(gravestFirst.slice(0, FIRST_FINDINGS)) };
}

function noteOnSharedPhotos(products: KnownProduct[]): Finding[] {
  const firsts = new Map<string, KnownProduct>();
  const sharing: string[] = [];
  for (const product of products) {
    const [main] = product.photos;
    const first = main && firsts.get(main.sha256);
    if (main && !first) firsts.set(main.sha256, product);
    else if (first && first.photos[0]?.image !== main.image) sharing.push(`${first.id} and ${product.id}`);
  }
  const others = sharing.length > 1 ? `, and so have ${sharing.length - 1} more` : "";
  return sharing
    .slice(0, 1)
    .map((pair) => note(null, "image", "", `${pair} have the same picture under different addresses${others}.`));
}

/**
 * An import's report, with the findings of every product that it names, changed or not. `named` gives those products
 * as they will stand, with their rows. After `accept`, `retry` or `release` it adds to the `earlier` report.
 */
export function reportOn(
  record: Import,
  setup: Setup,
  intake: Intake,
  named: [KnownProduct, number][],
  earlier?: Report,
): Report {
  const own = named.flatMap(([{ findings = [] }, row]) => findings.map((finding) => ({ ...finding, row })));
  const findings = byRow([...setup.findings, ...own, ...noteOnSharedPhotos(named.map(([known]) => known))]);
  const videos = named.reduce((sum, [{ videos, hold }]) => sum + (hold === "price" ? 0 : videos), 0);
  const was = earlier?.summary.diff ?? { new: 0, changed: 0, removed: 0 };
  const [added, changed] = [was.new + intake.diff.new, was.changed + intake.diff.changed];
  const diff = {
    new: added,
    changed,
    unchanged: Math.max(0, videos - added - changed),
    removed: was.removed + intake.diff.removed,
  };

  const changes = new ChangeList();
  changes.add((earlier?.changes ?? []).filter(({ product, held }) => !(held && intake.products.has(product))));
  changes.add(intake.changes.named);
  const unnamed = intake.changes.count - intake.changes.named.length;
  const { cost } = intake;
  const estimated = earlier ? Math.max(0, earlier.summary.estimated + cost.more) : record.partial ? cost.own : cost.all;
  const basket = structuredClone(earlier?.summary.basket ?? {});
  for (const [kind, { count, amount }] of Object.entries(intake.basket))
    addToBasket(basket, kind as PaidKind, count, amount);
  const heldRemovals = record.confirmed ? 0 : intake.heldRemovals + (earlier?.summary.heldRemovals ?? 0);
  const summary: ImportSummary = {
    ...{ chunks: record.chunks, report: randomBytes(6).toString("hex"), diff, estimated, basket, heldRemovals },
    ...summariseFindings(findings),
    changes: changes.count + unnamed,
    firstChanges: changes.named.slice(0, FIRST_CHANGES),
    hadDoubts: heldRemovals > 0 || named.some(([{ doubted }]) => doubted) || undefined,
  };
  return { summary, findings, changes: changes.named };
}
