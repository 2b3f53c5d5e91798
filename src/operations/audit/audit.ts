import type { z } from "zod";
import { NEEDS_REPAIR, needsRepair } from "../../ledger/installation/health.ts";
import { repair } from "../../maintenance/repair.ts";
import type { Context } from "../../runtime/context.ts";
import { deadLetterDrift } from "../../runtime/dead-letter.ts";
import type { auditRequest } from "../requests.ts";
import type { AuditView } from "../views.ts";
import type { Auditor } from "./auditor.ts";
import { auditLedger, mendUnreadableRecords } from "./replay.ts";
import { auditStorage } from "./storage.ts";

const MISMATCHES_SHOWN = 200;

/** Holds ledger, records, queues, storage and spend against each other. It may run beside workers. */
export async function audit(context: Context, by: string, request: z.output<typeof auditRequest>): Promise<AuditView> {
  if (request.repair) {
    await mendUnreadableRecords(context);
    await repair(context, by);
  }
  const view: AuditView = {
    ok: true,
    checked: { entries: 0, jobs: 0, assets: 0, charges: 0 },
    mismatch_count: 0,
    mismatches: [],
  };
  const auditor: Auditor = {
    checked: view.checked,
    mismatch(subject, problem) {
      view.ok = false;
      if (++view.mismatch_count <= MISMATCHES_SHOWN) view.mismatches.push({ subject, problem });
    },
  };
  if (await needsRepair(context.ledger)) auditor.mismatch("storage", NEEDS_REPAIR);
  const drifted = await deadLetterDrift(context);
  await auditLedger(context, auditor);
  await auditStorage(context, auditor, request.quick);
  // A letter follows its job by a moment, so only a difference that lasts counts.
  const stillDrifted = new Set(await deadLetterDrift(context));
  for (const id of drifted)
    if (stillDrifted.has(id))
      auditor.mismatch(id, "The dead-letter queue and the ledger disagree on whether it is dead.");
  return view;
}
